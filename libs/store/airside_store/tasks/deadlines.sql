-- name: any_live_task$
select true from tasks where live limit 1;

-- name: release_due!
with unaccepted as (
    update tasks set passed_over_by = machine_id, machine_id = null, offered_until = null
    where id = any (array(select id from tasks where offered_until < now() for no key update skip locked))
)
update tasks set not_before = null, after_task_id = null
where id = any (array(select id from tasks where not_before < now() for no key update skip locked));

-- name: unacknowledged
select t.id, t.workspace_id, t.attempt from tasks t
where t.status = 'dispatched' and not t.unresponsive
  and coalesce((select claimed_at from attempts where task_id = t.id and number = t.attempt), t.created_at)
      < now() - make_interval(secs => :seconds);

-- name: mark_unresponsive$
update tasks set unresponsive = true where id = :id and status = 'dispatched' and attempt = :attempt and not unresponsive
returning true;

-- name: abandoned
-- A machine that said goodbye or was revoked has no lease, and is not waited for.
select t.id, t.workspace_id, m.name as machine, a.movable, m.lease_id is null as left
from machines m
join tasks t on t.machine_id = m.id and t.status <> 'queued'
join attempts a on a.task_id = t.id and a.number = t.attempt
where not m.online and t.id = coalesce(:id, t.id)
  and (m.lease_id is null or (select seconds from machine_silences where id = m.id)
                             > case when a.movable then :movable::float8 else :pinned::float8 end)
limit 500;

-- name: mark_stranded!
-- Waiting behind busy slots is not being stranded, and the task of an autopilot simply waits.
with queues as materialized (
    select h.agent_id, h.home_id, h.cleared_by,
           (select 1 from placements p where p.agent_id = h.agent_id and allows_home(h.home_id, p.home_id) limit 1) is null
               as offline
    from queue_heads(:workspace_id) h
), rescued as (
    update tasks set stranded_at = null, failure = case when failure ->> 'code' <> 'runtime_offline' then failure end
    where id = any (array(
        select id from tasks t
        where stranded_at is not null and workspace_id = :workspace_id
          and (agent_id, home_id, cleared_by) not in (select agent_id, home_id, cleared_by from queues where offline)
        for no key update skip locked))
)
update tasks set stranded_at = now()
where id = any (array(
    select t.id from queues q, lateral (
        select id from waiting_tasks w
        where w.workspace_id = :workspace_id and (w.agent_id, w.home_id, w.cleared_by) = (q.agent_id, q.home_id, q.cleared_by)
          and w.stranded_at is null and w.trigger <> 'autopilot'
        for no key update skip locked) t
    where q.offline));

-- name: stranded
select t.id, waiting_for(t), t.stranded_at < now() - make_interval(secs => :give_up) as too_long
from tasks t
where t.stranded_at < now() - make_interval(secs => :tell) and t.workspace_id = :workspace_id
  and (select since from uptime) < now() - make_interval(secs => :tell)
  and (t.failure ->> 'code' is distinct from 'runtime_offline' or t.stranded_at < now() - make_interval(secs => :give_up))
limit 500;

-- name: tell_stranded$
update tasks set failure = :failure where id = :id and failure ->> 'code' is distinct from 'runtime_offline' returning true;
