-- name: end_attempt^
with followers as (update tasks set after_task_id = null, not_before = null where after_task_id = :id)
update attempts set ended_at = coalesce(ended_at, clock_timestamp()) where task_id = :id and number = :attempt
returning response;

-- name: deliver!
-- Only to the repositories of the workspace, whatever the daemon says.
with delivered as (
    insert into branches (session_id, repo_id, name, task_id, attempt, base, head, unmerged, check_commands, check_folder)
    select :session_id, r.id, d.branch, :id, :attempt, d.base, d.head, d.changed, d.checks, d.folder
    from jsonb_to_recordset(:deliveries)
         d (repo_id uuid, branch text, base text, head text, changed boolean, checks text[], folder text)
    join repos r on r.id = d.repo_id and r.workspace_id = :workspace_id
    on conflict (session_id, repo_id) do update
    set (name, task_id, attempt, base, head, unmerged, check_commands, check_folder, amended) =
        (excluded.name, excluded.task_id, excluded.attempt, excluded.base, excluded.head, excluded.unmerged,
         excluded.check_commands, excluded.check_folder, false)
    returning name, unmerged
), handed_over as (
    update sessions set predecessor_id = null where id = :session_id and predecessor_id is not null
)
update tasks set branch = (select name from delivered order by unmerged desc, name limit 1) where id = :id;

-- name: end!
update tasks
set status = :status, outcome = :outcome, failure = :failure, finished_at = clock_timestamp(), machine_id = null,
    offered_until = null, hold = null, not_before = null, after_task_id = null, stranded_at = null
where id = :id and finished_at is null;

-- name: authority^
-- The role of the task's sponsor, and how its latest attempt ran.
select (select role from members where id = t.sponsor_id), a.voice, coalesce(a.asks, false) as asks
from tasks t left join attempts a on a.task_id = t.id and a.number = t.attempt where t.id = :id;

-- name: asking_thread$
-- A response goes in the thread that asked for it, if a mention or a reply did.
select coalesce(c.parent_id, c.id) from prompts p join comments c on c.id = p.comment_id
where p.session_id = :session_id and p.task_id = :id and p.state = 'delivered'
  and (p.kind = 'mention' or c.parent_id is not null)
order by p.id desc limit 1;

-- name: fail_attempt!
update attempts set failure = :failure where task_id = :id and number = :attempt;

-- name: requeue!
update tasks
set status = 'queued', machine_id = null, offered_until = null, failure = :failure, failures = failures + :failures,
    not_before = greatest(now() + make_interval(secs => :seconds), :until::timestamptz)
where id = :id and status in ('dispatched', 'running');
