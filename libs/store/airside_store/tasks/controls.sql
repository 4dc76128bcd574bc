-- name: is_latest$
select s.task_id = t.id from tasks t join sessions s on s.id = t.session_id where t.id = :id;

-- name: session_is_busy$
select exists (select from tasks where session_id = :session_id and live);

-- name: prompt_again!
-- Retrying is no approval: another's words stay unapproved, and the owner's do not run again at another's wish.
with member_acted as (update issues set automatic_wakes = 0 where id = :issue_id and :type = 'member')
update prompts set state = 'pending', sponsor_id = :member_id, question_seq = null,
    cleared_by = case when cleared_by = :member_id then cleared_by else :workspace_id end
where session_id = :session_id and task_id = :id;
