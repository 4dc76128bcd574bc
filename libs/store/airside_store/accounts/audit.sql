-- name: page
select json_build_object(
    'id', position::text, 'type', type, 'at', at, 'data', data, 'subject_id', subject_id,
    'actor', (select resource from actors where id = e.actor_id),
    'subject', coalesce(data ->> 'name', (select name from actors where id = e.subject_id),
                        (select name from machines where id = e.subject_id), (select name from repos where id = e.subject_id))
) as resource, position as cursor
from events e
where workspace_id = :workspace_id and is_audited(type) and starts_with(type, :type)
  and actor_id = coalesce(:actor, actor_id) and position < coalesce(:cursor::text::bigint, 9223372036854775807)
order by position desc limit :limit;
