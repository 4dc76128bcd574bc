-- name: may_use$
select (select 1 from machines
        where home_id = :home_id and workspace_id = :workspace_id and token_hash is not null
          and (shared or owner_id = :actor_id) limit 1) is not null;

-- name: keep^
-- The home's key: the one that it has, unless that is the `unreadable` one, or else the new one.
insert into home_keys as k values (:workspace_id, :home_id, :sealed)
on conflict (workspace_id, home_id) do update
set sealed = case when k.sealed = :unreadable then excluded.sealed else k.sealed end
returning sealed, (select slug from workspaces where id = k.workspace_id);
