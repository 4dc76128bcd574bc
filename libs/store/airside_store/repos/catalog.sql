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
update repos r
set (name, remote, folder, setup, checks, run, copy_ignored, checkpoints, network, allowed_hosts) = (
    select name, remote, folder, setup, checks, run, copy_ignored, checkpoints, network, allowed_hosts
    from jsonb_populate_record(r, :changes))
where id = :id;

-- name: in_use$
select exists (select from tasks t, lateral (select repo_id from session_repos where session_id = t.session_id offset 0) x
               where t.workspace_id = :workspace_id and t.live and x.repo_id = :id);

-- name: remove!
with unlinked as (delete from issue_repos where repo_id = :id),
     forgotten as (delete from setup_secrets where repo_id = :id)
update repos set removed = true where id = :id;
