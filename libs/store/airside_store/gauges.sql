-- name: queues
with live as (
    select agent_id, home_id, created_at,
           case when status <> 'queued' or machine_id is not null then 'running'
                when hold is null and not_before is null then 'waiting' else 'held' end as state
    from tasks where live and not hosted
), by_agent as (
    select agent_id, count(*) filter (where state = 'waiting') as waiting, count(*) filter (where state = 'held') as held,
           count(*) filter (where state = 'running') as running,
           count(*) filter (where state <> 'held' and home_id = '') as movable,
           min(created_at) filter (where state = 'waiting') as oldest
    from live group by agent_id
)
select w.slug as workspace, array_to_string(a.labels, ',') as needs,
       sum(waiting)::int as waiting, sum(held)::int as held, sum(running)::int as running,
       coalesce(sum(least(movable, a.slots)) filter (where a.machine_id is null), 0)::int as wanted,
       coalesce(extract(epoch from now() - min(oldest)), 0)::float8 as oldest
from by_agent join agents a on a.id = agent_id join workspaces w on w.id = a.workspace_id
group by 1, 2;

-- name: totals^
select count(*) filter (where online and not draining) as online,
       count(*) filter (where online and draining) as draining,
       count(*) filter (where not online and lease_id is not null) as lost,
       count(*) filter (where not online and lease_id is null) as stopped,
       coalesce(sum(slots) filter (where online and not draining), 0) as slots,
       (select count(*) from tasks where machine_id is not null) as busy,
       (select count(*) from outbox) as outbox,
       (select coalesce(extract(epoch from now() - min(at)), 0)::float8 from outbox) as outbox_age,
       (select count(*) from deliveries where due_at < now()) as deliveries,
       (select head from event_log) as head
from machines where token_hash is not null;

-- name: consumer_lags
select name, (select head from event_log) - c.position as events,
       coalesce((select extract(epoch from now() - at) from events where position > c.position
                 order by position limit 1), 0)::float8 as seconds
from consumers c;

-- name: task_changes
select e.type, e.data ->> 'code' as code,
       case when e.type = 'task.dispatched' then (
           select extract(epoch from claimed_at - t.created_at)::float8
           from attempts a, lateral (select created_at from tasks where id = a.task_id offset 0) t
           where task_id = e.subject_id and number = 1 and claimed_at <= e.at
             and not exists (select from attempts where task_id = e.subject_id and number = 2 and claimed_at <= e.at)
       ) end as waited,
       case when e.type in ('task.completed', 'task.failed', 'task.cancelled') then (
           select sum(cost_ticks)::float8 / 1e10 from attempts where task_id = e.subject_id
       ) end as dollars
from events e
where position > :after and position <= :head
  and type in ('task.dispatched', 'task.retrying', 'task.completed', 'task.failed', 'task.cancelled');

-- name: trace_of$
select traceparent from tasks where id = :id;
