-- name: is_latest$
select s.task_id = t.id from tasks t join sessions s on s.id = t.session_id where t.id = :id;

-- name: session_is_busy$
select exists (select from tasks where session_id = :session_id and live);

-- name: prompt_again!
with member_acted as (update issues set automatic_wakes = 0 where id = :issue_id and :type = 'member')
update prompts set state = 'pending', sponsor_id = :member_id, cleared_by = :member_id, question_seq = null
where session_id = :session_id and task_id = :id;

-- name: could_run_it$
select exists (select from tasks t join placements p on p.agent_id = t.agent_id and allows_home(t.home_id, p.home_id)
               where t.id = :id and p.owner_id = :actor_id);

-- name: clear!
with prompts_cleared as (
    update prompts set cleared_by = :actor_id where session_id = :session_id and (state = 'pending' or task_id = :id)
)
update tasks set cleared_by = :actor_id where id = :id;
