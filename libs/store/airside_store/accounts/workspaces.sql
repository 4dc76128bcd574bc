-- name: create$
with workspace as (
    insert into workspaces (slug, name, key_prefix) values (:slug, :name, :key_prefix) returning id
), system_actor as (
    insert into actors (id, workspace_id, type, name) select id, id, 'system', 'Airside' from workspace
), built_in_statuses as (
    insert into statuses (workspace_id, name, category) select id, c, c from workspace, unnest(:categories::text[]) c
), counter as (
    insert into issue_counters (workspace_id) select id from workspace
)
select id from workspace;

-- name: show$
select resource::json from workspace_resources where id = :workspace_id;

-- name: update!
update workspaces set name = coalesce(:name, name), guidance = coalesce(:guidance, guidance) where id = :workspace_id;

-- name: id_of$
select id from workspaces where slug = :slug;

-- name: owner_of$
select m.user_id
from workspaces w join members m on m.workspace_id = w.id join actors a on a.id = m.id
where w.slug = :slug and m.role = 'owner' and a.active
order by a.created_at limit 1;
