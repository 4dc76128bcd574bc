-- name: advance$
-- Gives how many reports were stored before. A batch that would leave a gap moves nothing.
update attempts a
set reported = case when :first <= a.reported + 1 then greatest(a.reported, :last) else a.reported end
from attempts previous
where a.task_id = :id and a.number = :attempt and a.machine_id = :machine_id
  and previous.task_id = a.task_id and previous.number = a.number
returning previous.reported;

-- name: start!
update tasks set status = 'running', unresponsive = false, started_at = coalesce(started_at, clock_timestamp())
where id = :id and status = 'dispatched' and attempt = :attempt;

-- name: respond!
update attempts set response = :body where task_id = :id and number = :attempt;

-- name: keep_texts!
with kept as (insert into raw_output (task_id, attempt, text) select :id, :attempt, :raw::text where :raw <> '')
update attempts set given = concat_ws(E'\n\n', nullif(given, ''), :given::text)
where task_id = :id and number = :attempt and :given <> '';

-- name: set_usage!
update attempts
set input_tokens = :input_tokens, output_tokens = :output_tokens, cache_read_tokens = :cache_read_tokens,
    cache_write_tokens = :cache_write_tokens, cost_ticks = :cost_ticks, model = :model
where task_id = :id and number = :attempt;

-- name: add_check!
insert into checks (task_id, attempt, repo_id, round, command, exit_code, seconds, output)
values (:id, :attempt, :repo_id, :round, :command, :exit_code, :seconds, :output);

-- name: set_plan!
update sessions set plan = :plan where id = :session_id;

-- name: prepared!
update sessions
set machine_id = :machine_id, home_id = :home_id, worktree = :worktree,
    resume_id = case when home_id = :home_id then resume_id end
where id = :session_id;

-- name: set_resume_id!
update sessions s set resume_id = :resume_id, resume_runtime = (select runtime from agents where id = s.agent_id)
where id = :session_id;

-- name: delivered$
with delivered as (
    update prompts set state = 'delivered', task_id = :id
    where id = any (:prompt_ids::bigint[]) and session_id = :session_id and state = 'pending' and task_id = :id
    returning comment_id
)
select array(select comment_id from delivered where comment_id is not null);
