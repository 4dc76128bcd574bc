-- name: page
select resource, lower(name) as cursor from app_resources
where workspace_id = :workspace_id and lower(name) > coalesce(:cursor, '')
order by 2 limit :limit;

-- name: find^
select * from app_resources where workspace_id = :workspace_id and (lower(name) = lower(:name) or id = :id);

-- name: create$
with actor as (insert into actors (workspace_id, type, name) values (:workspace_id, 'app', :name) returning id)
insert into apps (id, workspace_id, owner_id, secret_hash, redirect_uris, scopes)
select id, :workspace_id, :member_id, :secret_hash, :redirect_uris, :scopes from actor returning id;

-- name: update!
with renamed as (update actors set name = :name where id = :id)
update apps set redirect_uris = coalesce(:redirect_uris, redirect_uris), scopes = :scopes where id = :id;

-- name: replace_secret!
update apps set secret_hash = :secret_hash, owner_id = :member_id where id = :id;

-- name: deactivate!
-- Updating the app's own row waits for any token request that is under way.
with locked as (update apps set redirect_uris = '{}' where id = :id)
update actors set active = false where id = :id;

-- name: end_grants!
delete from app_grants where app_id = :id and member_id = coalesce(:only_member_id, member_id);

-- name: authorizations
select json_build_object('id', a.id, 'name', a.name, 'scopes', max(g.scopes), 'created_at', min(g.created_at)) as resource,
       lower(a.name) as cursor
from app_grants g join actors a on a.id = g.app_id
where g.member_id = :member_id and g.code_challenge is not null and g.expires_at > now()
  and lower(a.name) > coalesce(:cursor, '')
group by a.id order by 2 limit :limit;
