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

-- name: rename!
update machines set name = :name where id = :id;

-- name: ask_to_share^
update machines m set sharing_requested = true where id = :id and not shared and not sharing_requested
returning name, (select name from actors where id = m.owner_id) as owner,
    array(select id from members where workspace_id = m.workspace_id and role <> 'member') as admins;

-- name: share$
-- An admin shares a machine of her own, or one whose owner has offered it.
update machines set shared = true, sharing_requested = false
where id = :id and (shared or sharing_requested or owner_id = :actor_id) returning true;

-- name: unshare!
-- Tasks that it has been offered are placed afresh.
with taken_back as (
    update tasks set machine_id = null, offered_until = null
    where (select shared from machines where id = :id) and id = any (array(
        select id from tasks where machine_id = :id and status = 'queued' for no key update skip locked))
)
update machines set shared = false, sharing_requested = false where id = :id;

-- name: machines_and_enrolments
select id from machines
where workspace_id = :workspace_id and token_hash is not null and (lower(name) = lower(:name) or id = :id)
union all
select id from enrolments where workspace_id = :workspace_id and not revoked and (lower(name) = lower(:name) or id = :id);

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
select id, name, workspace_id, home_id from machines where token_hash = :token_hash;

-- name: enrolment_by_token^
select * from enrolments where token_hash = :token_hash and not revoked;
