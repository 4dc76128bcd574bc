-- name: page
select resource, lower(name) as cursor from machine_resources
where workspace_id = :workspace_id and token_hash is not null and lower(name) > coalesce(:cursor, '')
order by lower(name) limit :limit;

-- name: runtimes
select resource, lower(machine) || ' ' || kind as cursor from runtime_resources
where workspace_id = :workspace_id and lower(machine) || ' ' || kind > coalesce(:cursor, '')
order by 2 limit :limit;

-- name: find^
select * from machine_resources
where workspace_id = :workspace_id and token_hash is not null and (lower(name) = lower(:name) or id = :id);

-- name: add$
insert into machines (workspace_id, name, owner_id, shared, token_hash, enrolment_id)
values (:workspace_id, :name, :member_id, :shared, :token_hash, :enrolment_id) returning id;

-- name: update!
update machines set name = coalesce(:name, name), shared = coalesce(:shared, shared) where id = :id;

-- name: cut_off
update machines set token_hash = null, lease_id = null, lease_hash = null, online = false
where id = any (:ids::uuid[]) and token_hash is not null
returning id, name;

-- name: revoke_owned$
with ended as (update enrolments set revoked = true where workspace_id = :workspace_id and owner_id = :owner_id)
select array(select id from machines where workspace_id = :workspace_id and token_hash is not null and owner_id = :owner_id);

-- name: enrolments
select json_build_object('id', id, 'name', name, 'owner', (select resource from actors where id = e.owner_id),
                         'shared', shared, 'created_at', created_at) as resource,
       lower(name) as cursor
from enrolments e
where workspace_id = :workspace_id and not revoked and lower(name) > coalesce(:cursor, '') and id = coalesce(:id, id)
order by lower(name) limit :limit;

-- name: add_enrolment$
insert into enrolments (workspace_id, name, owner_id, shared, token_hash)
values (:workspace_id, :name, :member_id, :shared, :token_hash) returning id;

-- name: revoke_enrolment^
update enrolments e set revoked = true
where workspace_id = :workspace_id and not revoked and (lower(name) = lower(:name) or id = :id)
returning id, name, owner_id, array(
    select id from machines where workspace_id = :workspace_id and token_hash is not null and enrolment_id = e.id
) as machine_ids;

-- name: by_token^
select id, name, workspace_id from machines where token_hash = :token_hash;

-- name: enrolment_by_token^
select * from enrolments where token_hash = :token_hash and not revoked;
