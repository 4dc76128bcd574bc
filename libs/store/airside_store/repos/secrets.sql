-- name: stored^
select names, sealed from setup_secrets where repo_id = :repo_id and member_id = :member_id;

-- name: save!
insert into setup_secrets (repo_id, member_id, names, sealed) values (:repo_id, :member_id, :names, :sealed)
on conflict (repo_id, member_id) do update set names = excluded.names, sealed = excluded.sealed;

-- name: forget!
delete from setup_secrets where repo_id = :repo_id and member_id = :member_id;
