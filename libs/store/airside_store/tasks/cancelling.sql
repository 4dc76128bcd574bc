-- name: cancel^
update tasks
set status = 'cancelled', outcome = :outcome, finished_at = clock_timestamp(), machine_id = null, offered_until = null,
    hold = null, not_before = null, after_task_id = null, stranded_at = null, failure = null
where id = :id and finished_at is null
returning id as task_id, attempt, hosted, :machine_id::uuid as machine_id,
          (select lease_id from machines where id = :machine_id) as lease_id;

-- name: live_task_of$
select id from tasks where session_id = :session_id and live;

-- name: busy_on_issue$
select array(
    select t.id from sessions s join tasks t on t.id = s.task_id
    where s.issue_id = :issue_id and s.agent_id = coalesce(:agent_id, s.agent_id)
      and (t.live or s.question_seq is not null or (t.status = 'failed' and not t.dismissed)
           or exists (select from prompts where session_id = s.id and state = 'pending'))
    order by s.id);

-- name: busy_for_agent$
select array(
    select id from tasks where workspace_id = :workspace_id and live and agent_id = :agent_id
    union
    select task_id from sessions where agent_id = :agent_id and question_seq is not null);

-- name: busy_for_member$
select array(select id from tasks where workspace_id = :workspace_id and live and sponsor_id = :sponsor_id);

-- name: dismiss!
update tasks set dismissed = true where id = :id and status = 'failed';

-- name: withdraw_prompts!
update prompts set state = 'withdrawn' where session_id = :session_id and state = 'pending';
