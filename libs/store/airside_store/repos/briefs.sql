-- name: of_session
-- The session's repositories, each with the branch to deliver and the one to start from.
select r.*, i.base_branch, coalesce(i.snapshot, 0) as snapshot,
    (select name from branches where session_id = s.id and repo_id = r.id and name <> '') as branch,
    (select name from branches where session_id = s.predecessor_id and repo_id = r.id and unmerged) as start_from,
    coalesce(s.part = 'reviewer' and s.agent_id is distinct from i.delegate_id, false) as skips_checks
from sessions s
join session_repos x on x.session_id = s.id
join repos r on r.id = x.repo_id
left join issues i on i.id = s.issue_id
where s.id = :session_id
order by r.name;
