-- name: page
select resource, lower(name) || ' ' || id as cursor from member_resources
where workspace_id = :workspace_id and active and lower(name) || ' ' || id > coalesce(:cursor, '')
order by 2 limit :limit;

-- name: find^
select * from member_resources where id = :id;

-- name: rejoin^
with actor as (
    update actors set active = true, name = free_name(workspace_id, id, type, (select name from users where id = :user_id))
    where not active and id = (select id from members where workspace_id = :workspace_id and user_id = :user_id)
    returning id
)
update members set role = :role where id = (select id from actor) returning id;

-- name: join^
with actor as (
    insert into actors (workspace_id, type, name)
    select :workspace_id, 'member', free_name(:workspace_id, null, 'member', name) from users u
    where id = :user_id and not exists (select from members where workspace_id = :workspace_id and user_id = u.id)
    returning id
)
insert into members (id, workspace_id, user_id, role) select id, :workspace_id, :user_id, :role from actor returning id;

-- name: lock_workspace!
select from workspaces where id = :workspace_id for no key update;

-- name: has_other_owner$
select exists (select from member_resources where workspace_id = :workspace_id and role = 'owner' and active and id <> :id);

-- name: set_role!
-- Invitations that the member could no longer make end with the role.
with withdrawn as (
    delete from invitations
    where workspace_id = :workspace_id and invited_by = :id
      and (:role::text = 'member' or (:role::text = 'admin' and role = 'owner'))
)
update members set role = :role where id = :id;

-- name: remove!
with withdrawn as (delete from invitations where workspace_id = :workspace_id and invited_by = :id),
     demoted as (update members set role = 'member' where id = :id)
update actors set active = false where id = :id;

-- name: end_grants
delete from app_grants where member_id = :id returning app_id;
