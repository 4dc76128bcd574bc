-- name: page
-- With the outbox, so that a change is there as soon as it is committed. An id is the same in either table.
select cursor, json_build_object(
    'id', cursor, 'at', at, 'actor', (select resource from actors where id = e.actor_id), 'type', type,
    'subject_id', subject_id, 'field', change.key, 'from', change.value -> 'from', 'to', change.value -> 'to',
    'data', data - 'changes'
) as resource
from (select at, type, actor_id, subject_id, private_to, data from events
      where issue_id = :issue_id and type <> 'activity.created'
      union all
      select at, type, actor_id, subject_id, private_to, data from outbox where issue_id = :issue_id) e
left join jsonb_each(data -> 'changes') change on true,
concat_ws('-', to_char(at, 'YYYYMMDDHH24MISSUS'), type, change.key, subject_id) cursor
where private_to is null and cursor > coalesce(:cursor, '')
  and (change.key is not null or type not like '%.updated') and type ~ '^(issue|task|attachment)\.'
order by cursor limit :limit;
