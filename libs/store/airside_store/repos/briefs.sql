-- name: of_session
-- The session's repositories, each with the branch to deliver and the one to start from.
select r.*, (select path from repo_paths where repo_id = r.id order by home_id = :home_id desc, created_at limit 1) as path,
    i.base_branch, coalesce(i.snapshot, 0) as snapshot,
    (select 1 from setup_secrets where repo_id = r.id limit 1) is not null as has_secrets,
    (select name from branches where session_id = s.id and repo_id = r.id and name <> '') as branch,
    (select name from branches where session_id = (select source_of(s.id)) and repo_id = r.id and unmerged) as start_from,
    (select head from chat_handovers
     where issue_id = s.issue_id and session_id = (select source_of(s.id)) and repo_id = r.id) as start_commit,
    coalesce(s.part = 'reviewer' and s.agent_id is distinct from i.delegate_id, false) as skips_checks
from sessions s
join session_repos x on x.session_id = s.id
join repos r on r.id = x.repo_id
left join issues i on i.id = s.issue_id
where s.id = :session_id
order by r.name;

-- name: of_machine
-- Those with a path in its home, and those by URL that its owner added.
select r.*, p.path, (select 1 from setup_secrets where repo_id = r.id limit 1) is not null as has_secrets
from machines m
join repos r on r.workspace_id = m.workspace_id and not r.removed
left join repo_paths p on p.repo_id = r.id and p.home_id = m.home_id
where m.id = :machine_id and m.workspace_id = :workspace_id
  and (p.path is not null or r.url is not null and r.owner_id = m.owner_id)
order by r.name;

-- name: sealed_for$
-- A private machine gets its owner's secrets. The repository's own go to shared machines, and to the machines of the
-- members who may change them.
select s.sealed
from machines m, repos r, setup_secrets s
where m.id = :machine_id and r.id = :repo_id and s.repo_id = r.id
  and (s.member_id = m.owner_id and not m.shared
       or s.member_id = r.owner_id and (
           m.shared or (select role from members where id = m.owner_id) <> 'member'
                       and not exists (select from path_resources where repo_id = r.id and private and member_id <> m.owner_id)))
order by s.member_id = r.owner_id limit 1;
