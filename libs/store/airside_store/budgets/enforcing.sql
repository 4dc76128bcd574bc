-- name: standings
-- An attempt counts on the day that it was claimed, so one that outlasts a period answers to that period too.
select b.*, p.starts, s.*
from tasks t
join budgets b on b.workspace_id = t.workspace_id and covers(b, t)
cross join lateral (
    select period_start(b, utc_day(now()))
    union
    select period_start(b, utc_day(claimed_at)) from attempts
    where task_id = t.id and number = t.attempt and t.status <> 'queued') p (starts)
cross join lateral spending(b, t.id, p.starts) s
where t.id = :id and s.percent >= :least::int
order by b.id, p.starts;

-- name: warn$
-- Whom to tell, unless they have been told.
with first_time as (
    insert into budget_warnings values (:id, :occasion, :percent) on conflict do nothing returning budget_id
)
select array(
    select b.owner_id
    union select owner_id from agents where id = b.agent_id
    union select lead_id from projects where id = b.project_id and lead_id is not null
    union select :sponsor_id::uuid
    union select id from members where workspace_id = b.workspace_id and role = 'owner' and b.per <> 'task')
from first_time join budgets b on b.id = budget_id;

-- name: hold$
update tasks set hold = :hold, machine_id = null, offered_until = null, stranded_at = null
where id = :id and status = 'queued' and hold is distinct from :hold and (hold is null or hold like :like)
returning true;

-- name: place^
select id as task_id, attempt, hosted, machine_id, (select lease_id from machines where id = t.machine_id) as lease_id
from tasks t where id = :id;

-- name: out_of_step
with used_up as materialized (
    select b from budgets b
    where per <> 'task' and (spending(b, null, period_start(b, utc_day(now())))).percent >= 100
)
(select t.id, t.workspace_id from used_up u
 join tasks t on t.workspace_id = (u.b).workspace_id and t.live and t.status <> 'queued' and covers(u.b, t) limit 500)
union
(select id, workspace_id from tasks t
 where hold is not null and hold like :like and not exists (select from used_up u where covers(u.b, t)) limit 500);
