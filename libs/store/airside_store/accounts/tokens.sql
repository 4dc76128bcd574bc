-- name: issue^
-- Each new token sweeps up its user's expired ones.
with expired as (
    delete from tokens where id = any (array(
        select id from tokens where user_id = :user_id and expires_at < now() for update skip locked))
)
insert into tokens (hash, kind, user_id, name, scopes, made_by, expires_at, ceiling)
select :hash, :kind, :user_id, :name, :scopes, :made_by, expires_at,
       case when :kind::text = 'personal' then expires_at else :ceiling::timestamptz end
from least(now() + make_interval(secs => :seconds), :ceiling::timestamptz) as expires_at
returning id, expires_at;

-- name: link^
select id from tokens where hash = :hash and kind = :kind and expires_at > now();

-- name: redeem^
delete from tokens where hash = :hash and kind = :kind and expires_at > now()
returning user_id, scopes, ceiling, made_by;

-- name: page
select json_build_object('id', id, 'kind', kind, 'name', name, 'scopes', scopes, 'current', id = :token_id,
                         'expires_at', expires_at, 'created_at', created_at) as resource,
       created_at::text as cursor
from tokens
where user_id = :user_id and kind in ('personal', 'browser') and (expires_at is null or expires_at > now())
  and id = coalesce(:id, id) and created_at > coalesce(:cursor::text::timestamptz, '-infinity')
order by created_at limit :limit;

-- name: revoke
delete from tokens
where user_id = :user_id and kind in ('personal', 'browser') and (expires_at is null or expires_at > now())
  and (lower(name) = lower(:name) or id between :low and :high)
returning id, name;

-- name: revoke_all!
delete from tokens where user_id = :user_id and kind = any (:kinds::text[]) and id is distinct from :but::uuid;
