-- name: hash_of$
select password_hash from users where id = :user_id;

-- name: change!
update users set email = coalesce(:email, email), password_hash = coalesce(:password_hash, password_hash)
where id = :user_id;

-- name: forget_identities!
delete from identities where user_id = :user_id;
