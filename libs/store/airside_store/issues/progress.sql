-- name: write^
-- An issue that returns to the backlog starts again when it leaves.
update issues
set status = :status, category = :category, updated_at = now(),
    awaiting_start = awaiting_start or (:category = 'backlog' and delegate_id is not null),
    automatic_wakes = case when :type = 'member' then 0 else automatic_wakes end
where id = :id
returning *;

-- name: lock^
select *, :finishing and has_awaited_sub_issues(id, delegate_id) as waits from issues where id = :id for no key update;

-- name: await_sub_issues!
update issues set awaits_sub_issues = :waits where id = :id;

-- name: may_have_changes$
-- A branch is unmerged, or a task in a repository has yet to say what it changed.
select exists (select from sessions s join branches b on b.session_id = s.id where s.issue_id = :id and b.unmerged)
    or exists (select from tasks t join issue_repos using (issue_id)
               where t.issue_id = :id and t.finished_at is null and t.attempt > 0);

-- name: close_when_clean!
update tasks set closes_as = :status where id = :task_id and issue_id = :id;

-- name: hold_status!
update tasks set moves_status = false where issue_id = :id and finished_at is null and started_at is not null;

-- name: waiting_on$
select array(select i.id from blockers b join issues i on i.id = b.issue_id
             where b.blocker_id = :id and i.awaiting_start order by i.number);
