-- name: machine_of^
-- A daemon names its own home, so only one of the same owner is believed.
select m.id, m.name, m.online, m.lease_id, m.shared, m.owner_id, (select name from actors where id = m.owner_id) as owner
from sessions s
join machines last on last.id = s.machine_id
join machines m on m.home_id = s.home_id and m.owner_id = last.owner_id and m.token_hash is not null
where s.id = :session_id
order by m.online desc, m.id = last.id desc limit 1;

-- name: path_for$
-- Where the repository is in the home that has the session's work.
select p.path from sessions s join repo_paths p on p.repo_id = :repo_id and p.home_id = s.home_id
where s.id = :session_id;

-- name: record^
with branch as (
    update branches set unmerged = unmerged and head <> coalesce(:head, head)
    where session_id = :session_id and repo_id = :repo_id and head is not null
    returning *
), merge as (
    insert into merges (session_id, repo_id, head, target, commit, merged_by)
    select session_id, repo_id, coalesce(:head, head), :target, :commit, :actor_id from branch
    on conflict do nothing returning *
)
select (select name from repos where id = :repo_id) as repo, branch.name as branch, merge.target, merge.commit
from merge, branch;

-- name: has_more$
select exists (select from branches where session_id = :session_id and unmerged)
    or exists (select from tasks where session_id = :session_id and live);

-- name: facts^
select a.name, coalesce(u.email, 'airside@airside.invalid') as email,
       exists (select from tasks where session_id = :session_id and live) as at_work
from members m join actors a using (id) join users u on u.id = m.user_id
where m.id = :actor_id;
