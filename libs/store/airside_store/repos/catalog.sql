-- name: page
select resource, lower(name) as cursor from repo_resources
where workspace_id = :workspace_id and not removed and lower(name) > coalesce(:cursor, '')
order by lower(name) limit :limit;

-- name: find^
select r.*, exists (
    select from path_resources where repo_id = r.id and private and member_id <> :actor_id
) as on_private_machine
from repo_resources r
where workspace_id = :workspace_id and not removed and (lower(name) = lower(:name) or id = :id);

-- name: lock!
select pg_advisory_xact_lock(hashtext('repos'), hashtext(:workspace_id::uuid::text));

-- name: update!
-- It also notes who changed what the setup does, if that changes.
update repos r
set (name, remote, folder, setup, checks, run, copy_ignored, checkpoints, network, allowed_hosts, setup_by, setup_at) = (
    select n.name, n.remote, n.folder, n.setup, n.checks, n.run, n.copy_ignored, n.checkpoints, n.network, n.allowed_hosts,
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
