-- name: find^
select * from path_resources where repo_id = :repo_id and id = :id;

-- name: in_home^
select * from repo_paths where repo_id = :repo_id and home_id = :home_id;

-- name: write$
-- Gives nothing if the row is as it should be.
insert into repo_paths as p (repo_id, home_id, path, member_id, file)
values (:repo_id, :home_id, :path, :member_id, :file)
on conflict (repo_id, home_id) do update
set path = excluded.path, file = case when :has_read then excluded.file else p.file end
where p.path <> excluded.path or :has_read and p.file is distinct from excluded.file
returning true;

-- name: move
-- Moves every folder's repository from one of the old paths, unless the new path is listed already.
with here as (
    select p.*, r.name from repos r join repo_paths p on p.repo_id = r.id and p.home_id = :home_id
    where r.workspace_id = :workspace_id and not r.removed
), old as (
    select path from here
    where path = any (:old_paths::text[]) and member_id = :member_id and lower(name) = lower(coalesce(:name, name))
      and not exists (select from here where path = :path)
    order by created_at limit 1
)
update repo_paths p set path = :path
from here h, old
where (p.repo_id, p.home_id) = (h.repo_id, h.home_id) and h.path = old.path and h.member_id = :member_id
returning p.repo_id;

-- name: in_use$
select exists (select from tasks t, lateral (select repo_id from session_repos where session_id = t.session_id offset 0) x
               where t.workspace_id = :workspace_id and t.live and t.status <> 'queued' and t.home_id = :home_id
                 and x.repo_id = :repo_id);

-- name: withdraw!
delete from repo_paths where repo_id = :repo_id and home_id = :home_id;
