-- name: any_due$
select min(next_at) <= now() from autopilots where next_at is not null;

-- name: lock_due$
select array(select id from autopilots where next_at <= now() order by next_at limit :most for no key update skip locked);

-- name: lock$
select true from autopilots where id = :id for no key update;

-- name: load
-- Read after the lock is taken, so that it sees the run of whoever held that before.
-- Batches take the issue counters of workspaces last, and all in the same order.
select a.*, now(), coalesce(a.agent_id, (select leader_id from squads where id = a.squad_id)) as leader_id,
       (select role from member_resources where id = a.owner_id and active) as role,
       last.live as is_active, last.status = 'queued' and last.attempt = 0 as is_waiting
from autopilots a
left join lateral (
    select * from autopilot_run_states where autopilot_id = a.id and outcome is null order by id desc limit 1) last on true
where a.id = any (:ids::uuid[])
order by a.mode desc, a.workspace_id;

-- name: advance!
update autopilots a set next_at = r.next_at
from jsonb_to_recordset(:runs) r (autopilot_id uuid, next_at timestamptz) where a.id = r.autopilot_id;

-- name: record$
with recorded as (
    insert into autopilot_runs (autopilot_id, trigger, slot, missed, delivery, issue_id, session_id, outcome, reason)
    select autopilot_id, trigger, slot, missed, delivery, issue_id, session_id, outcome, reason
    from jsonb_populate_recordset(null::autopilot_runs, :runs)
    returning id
)
select max(id) from recorded;

-- name: webhook^
select id, workspace_id, sealed_secret from autopilots where id = :id and sealed_secret is not null;

-- name: delivered$
select id from autopilot_runs where autopilot_id = :id and delivery = :delivery;

-- name: show$
select resource from autopilot_run_resources where id = :id;
