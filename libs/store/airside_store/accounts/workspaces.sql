-- name: create$
with workspace as (
    insert into workspaces (slug, name, key_prefix) values (:slug, :name, :key_prefix) returning *
), system_actor as (
    insert into actors (id, workspace_id, type, name) select id, id, 'system', 'Airside' from workspace
), owner_actor as (
    insert into actors (workspace_id, type, name)
    select w.id, 'member', u.name from workspace w, users u where u.id = :user_id returning *
), owner_member as (
    insert into members (id, workspace_id, user_id, role) select id, workspace_id, :user_id, 'owner' from owner_actor
), built_in_statuses as (
    insert into statuses (workspace_id, name, category) select id, c, c from workspace, unnest(:categories::text[]) c
), counter as (
    insert into issue_counters (workspace_id) select id from workspace
)
select json_build_object('id', id, 'slug', slug, 'name', name, 'key_prefix', key_prefix, 'guidance', guidance)
from workspace;

-- name: owner_of$
select m.user_id
from workspaces w join members m on m.workspace_id = w.id join actors a on a.id = m.id
where w.slug = :slug and m.role = 'owner' and a.active
order by a.created_at limit 1;

-- name: create_user$
insert into users (name) values (:name) returning id;
