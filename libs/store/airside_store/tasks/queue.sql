-- name: lock^
select *, (select 1 from budgets where workspace_id = t.workspace_id limit 1) is not null as has_budgets
from lock_task(:id) t;

-- name: latest_pending^
select p.id, s.issue_id, s.taken_over_by, (select app_id from agents where id = s.agent_id) is not null as hosted
from prompts p join sessions s on s.id = p.session_id
where p.session_id = :session_id and p.state = 'pending'
order by p.id desc limit 1;

-- name: enqueue^
-- It waits for a cancelled task of this session, or of the delegate before, that is still saving its work.
with task as (
    insert into tasks (workspace_id, session_id, issue_id, agent_id, sponsor_id, cleared_by, trigger, priority, rank,
                       home_id, hold, after_task_id, not_before, traceparent, hosted, status, attempt)
    select s.workspace_id, s.id, s.issue_id, s.agent_id, p.sponsor_id, p.cleared_by,
           case when p.kind in ('assignment', 'mention', 'chat', 'autopilot') then p.kind
                when s.issue_id is null then coalesce((select trigger from tasks where id = s.task_id), 'chat')
                else 'comment' end,
           chosen.priority, clock_timestamp() - head_start(chosen.priority), home_of(s.id), :hold, saving.id,
           case when saving.id is not null then now() + make_interval(secs => :handover) end, :traceparent,
           :hosted, case when :hosted then 'dispatched' else 'queued' end, :hosted::boolean::int
    from sessions s
    join prompts p on p.id = :prompt_id
    cross join lateral (
        select coalesce(:priority, (select priority from issues where id = s.issue_id), 'medium') as priority) chosen
    left join lateral (
        select t.id from tasks t
        join attempts a on a.task_id = t.id and a.number = t.attempt and a.ended_at is null
        where t.session_id in (s.id, s.predecessor_id) and not :hosted
          and (t.status = 'cancelled' or t.failure ->> 'code' = 'budget_exceeded')
          and (select online from machines where id = a.machine_id)
        order by t.created_at desc limit 1) saving on true
    where s.id = :session_id
    returning *
), joined as (
    update prompts set task_id = (select id from task) where session_id = :session_id and state = 'pending'
), overtaken as (
    update tasks set dismissed = true where id = (select task_id from sessions where id = :session_id) and status = 'failed'
), session as (
    update sessions set task_id = (select id from task) where id = :session_id returning private_to
)
select *, id as task_id from task, session;

-- name: release
update tasks t set hold = null from sessions s
where t.session_id = :session_id and s.id = t.session_id and t.live and t.hold = :hold
returning t.*, s.private_to;

-- name: move_to_repos
update tasks set home_id = home_of(session_id), machine_id = null, offered_until = null
where issue_id = :issue_id and status = 'queued'
returning session_id, hold, exists (select from issue_repos where issue_id = :issue_id) as has_repos;

-- name: follow_paths!
-- Works out again where the queued tasks of a repository can run, and takes back the offers of those that move.
update tasks t set home_id = moved.home_id, machine_id = null, offered_until = null
from (select id, home_of(session_id) as home_id from tasks q
      where workspace_id = :workspace_id and live and status = 'queued' and home_id <> ''
        and (select 1 from session_repos where session_id = q.session_id and repo_id = :repo_id limit 1) = 1
      offset 0) moved
where t.id = moved.id and t.status = 'queued' and t.home_id <> moved.home_id;

-- name: rerank!
update tasks set priority = :priority, rank = created_at - head_start(:priority) where issue_id = :issue_id and finished_at is null;
