-- name: sequence$
select sequence_events(:most);

-- name: bounds^
select head, pruned from event_log;

-- name: read
select e.position, e.type, e.issue_id, e.subject_id, s.session_id,
       case when e.private_to is not null then jsonb_build_array(e.private_to)
            when e.type = 'notice' then coalesce(nullif(e.data -> 'to', 'null'), '[]') end as audience,
       e.type in ('member.removed', 'task.completed', 'task.failed', 'task.cancelled', 'task.retrying')
           or (e.type = 'member.updated' and e.data -> 'role' is not null) as changes_rights,
       json_build_object(
    'cursor', e.position::text, 'type', e.type, 'at', e.at,
    'actor', (select resource from actor_resources where id = e.actor_id),
    'issue_key', coalesce((select key from issues where id = e.issue_id), e.data ->> 'key'),
    'subject_id', e.subject_id, 'data', e.data,
    'issue', case when e.type like 'issue.%' then (select resource from issue_resources where id = e.issue_id) end,
    'comment', case when e.type like 'comment.%' then (select resource from comment_resources where id = e.subject_id) end,
    'task', case when e.type like 'task.%' then (select resource from task_resources where id = e.subject_id) end,
    'session', case when e.type <> 'activity.created' then (select resource from session_resources where id = s.session_id) end,
    'activities', case when e.type = 'activity.created' then array_to_json(array(
        select resource from activity_resources
        where session_id = e.subject_id and seq between (e.data ->> 'first')::int and (e.data ->> 'last')::int
        order by seq)) end
) as resource
from events e, lateral (
    select case when e.type like 'task.%' then (select session_id from tasks where id = e.subject_id)
                when e.type like 'session.%' or e.type = 'activity.created' then e.subject_id end as session_id
    offset 0) s
where e.workspace_id = :workspace_id and e.position > :after and (:only::bigint[] is null or e.position = any (:only))
order by e.position limit :limit;

-- name: active_workspaces^
select head, array(select distinct workspace_id from events where position > :after) as ids from event_log;

-- name: register!
insert into consumers select :name, head from event_log on conflict do nothing;

-- name: is_behind$
select position < (select head from event_log) from consumers where name = :name;

-- name: advance^
-- No row if another replica is at it.
update consumers c set position = least(previous.position + :most, (select head from event_log))
from (select name, position from consumers where name = :name for update skip locked) previous
where c.name = previous.name
returning previous.position as after, c.position as last;

-- name: between
select * from events where position > :after and position <= :last and type like any (:types::text[]) order by position;
