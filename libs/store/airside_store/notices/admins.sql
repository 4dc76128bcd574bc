-- name: by_workspace
select workspace_id as id, array_agg(id) as admins from members where role <> 'member' group by workspace_id;

-- name: founded$
select coalesce(min(created_at), now()) from workspaces;
