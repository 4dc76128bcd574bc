-- name: page
select resource, lower(name) as cursor from repo_resources
where workspace_id = :workspace_id and not removed and lower(name) > coalesce(:cursor, '')
order by lower(name) limit :limit;

-- name: find^
select r.*, exists (
    select from machines m where m.home_id = r.home_id and m.token_hash is not null and not m.shared
) as on_private_machine
from repo_resources r
where workspace_id = :workspace_id and not removed and (lower(name) = lower(:name) or id = :id);

-- name: by_source$
select id from repos
where workspace_id = :workspace_id and not removed and (url = :url or (path = :path and home_id = :home_id));

-- name: free_name$
select candidate
from generate_series(1, 1000) n, concat(:name::text, '-' || nullif(n, 1)) candidate
where not exists (select from repos where workspace_id = :workspace_id and not removed and lower(name) = lower(candidate))
order by n limit 1;

-- name: add$
insert into repos (workspace_id, name, owner_id, setup_by, url, path, home_id)
values (:workspace_id, :name, :member_id, :member_id, :url, :path, :home_id) returning id;

-- name: update!
-- It also notes who changed what the setup does, if that changes.
update repos r
set (name, folder, setup, checks, run, copy_ignored, checkpoints, setup_by, setup_at) = (
    select n.name, n.folder, n.setup, n.checks, n.run, n.copy_ignored, n.checkpoints,
           case when differs then :member_id else r.setup_by end, case when differs then now() else r.setup_at end
    from jsonb_populate_record(r, :changes) n,
         lateral (select :new_secrets or (n.folder, n.setup, n.copy_ignored)
                                         is distinct from (r.folder, r.setup, r.copy_ignored) as differs) d)
where id = :id;

-- name: in_use$
select exists (select from tasks t, lateral (select repo_id from session_repos where session_id = t.session_id offset 0) x
               where t.workspace_id = :workspace_id and t.live and x.repo_id = :id);

-- name: remove!
with unlinked as (delete from issue_repos where repo_id = :id),
     forgotten as (delete from setup_secrets where repo_id = :id)
update repos set removed = true where id = :id;
