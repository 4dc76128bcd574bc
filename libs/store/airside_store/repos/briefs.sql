-- name: of_session
-- The session's repositories, each with the branch to deliver and the one to start from.
select r.*, i.base_branch, coalesce(i.snapshot, 0) as snapshot,
    (select 1 from setup_secrets where repo_id = r.id limit 1) is not null as has_secrets,
    (select name from branches where session_id = s.id and repo_id = r.id and name <> '') as branch,
    (select name from branches where session_id = (select source_of(s.id)) and repo_id = r.id and unmerged) as start_from,
    coalesce(s.part = 'reviewer' and s.agent_id is distinct from i.delegate_id, false) as skips_checks
from sessions s
join session_repos x on x.session_id = s.id
join repos r on r.id = x.repo_id
left join issues i on i.id = s.issue_id
where s.id = :session_id
order by r.name;

-- name: of_machine
-- Those with a path in its home, and those by URL that its owner added. A private machine runs only its owner's setup.
select r.*, (select 1 from setup_secrets where repo_id = r.id limit 1) is not null as has_secrets
from machines m
join repos r on r.workspace_id = m.workspace_id and not r.removed
where m.id = :machine_id and m.workspace_id = :workspace_id
  and (r.home_id = m.home_id or r.url is not null and r.owner_id = m.owner_id)
  and (m.shared or r.setup_by = m.owner_id)
order by r.name;

-- name: sealed_for$
-- As with an agent's variables, a shared machine gets the repository's secrets, and a private one only its owner's.
select s.sealed
from machines m, repos r, setup_secrets s
where m.id = :machine_id and r.id = :repo_id
  and s.repo_id = r.id and s.member_id = case when m.shared then r.owner_id else m.owner_id end;
