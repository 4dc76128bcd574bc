-- name: create$
insert into users (name, email, password_hash) values (:name, :email, :password_hash) returning id;

-- name: show$
select json_build_object(
    'id', id, 'name', name, 'email', email, 'has_password', password_hash is not null,
    'has_oidc', exists (select from identities where user_id = u.id),
    'can_create_workspaces', :can_create_workspaces::boolean, 'scopes', :scopes::text[],
    'workspaces', array(
        select w.resource || jsonb_build_object('member_id', m.id, 'role', m.role)
        from members m join actors a using (id) join workspace_resources w on w.id = m.workspace_id
        where m.user_id = u.id and a.active order by a.created_at))
from users u where id = :user_id;

-- name: by_email^
select id, password_hash from users where lower(email) = lower(:email);

-- name: memberships
select m.id, m.workspace_id, m.role, (select slug from workspaces where id = m.workspace_id) as slug
from members m join actors a using (id)
where m.user_id = :user_id and a.active order by a.created_at;

-- name: rename!
-- The same name again changes nothing, since a workspace may show it with a number.
with renamed as (update users set name = :name where id = :user_id and name <> :name returning id)
update actors set name = :name
where active and id = any (array(select id from members where user_id = (select id from renamed)));
