-- name: set_code!
insert into outside_identities (connector_id, member_id, code_hash, code_expires_at)
values (:connector_id, :actor_id, :hash, now() + interval '15 minutes')
on conflict (connector_id, member_id) do update set code_hash = :hash, code_expires_at = excluded.code_expires_at;

-- name: use_code^
update outside_identities set code_hash = null
where connector_id = :connector_id and code_hash = :hash and code_expires_at > now()
returning member_id as id, (select name from actors where id = member_id);

-- name: release!
update outside_identities set sender_id = null where connector_id = :connector_id and sender_id = :sender_id;

-- name: link!
update outside_identities set sender_id = :sender_id where connector_id = :connector_id and member_id = :member_id;

-- name: unlink!
delete from outside_identities where connector_id = :connector_id and member_id = :member_id;

-- name: linked^
select m.id, m.role from outside_identities i join members m on m.id = i.member_id join actors a on a.id = m.id and a.active
where i.connector_id = :connector_id and i.sender_id = :sender_id;

-- name: role_of$
select m.role from members m join actors a on a.id = m.id and a.active where m.id = :id;
