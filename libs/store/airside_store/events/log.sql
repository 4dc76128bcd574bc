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
    'actor', (select resource from actors where id = e.actor_id),
    'issue_key', coalesce((select key from issues where id = e.issue_id), e.data ->> 'key'),
    'subject_id', e.subject_id, 'data', e.data,
    'issue', case when e.type like 'issue.%' then resource_of('issue', e.issue_id) end,
    'comment', case when e.type like 'comment.%' then resource_of('comment', e.subject_id) end,
    'task', case when e.type like 'task.%' then resource_of('task', e.subject_id) end,
    'session', case when e.type <> 'activity.created' then resource_of('session', s.session_id) end,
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

-- name: has_work$
-- Moves the cursor to the head if nothing wanted lies before it, which may be repeated and so need not wait for the
-- disk. True if there is something to consume.
with state as (
    select position, head, (
        select true from events where position > c.position and type like any (:types::text[]) limit 1) as has_work
    from consumers c, event_log where name = :name
), skipped as (
    update consumers c set position = head from state s
    where name = (select name from consumers where name = :name for update skip locked)
      and c.position = s.position and s.position < head and has_work is null
    returning set_config('synchronous_commit', 'off', true)
)
select has_work from state;

-- name: advance^
-- No row if another replica is at it.
update consumers c set position = least(previous.position + :most, (select head from event_log))
from (select name, position from consumers where name = :name for update skip locked) previous
where c.name = previous.name
returning previous.position as after, c.position as last;

-- name: between
select * from events where position > :after and position <= :last and type like any (:types::text[]) order by position;
