-- name: asking_app^
select p.id, p.name, p.workspace_id, p.redirect_uris, p.scopes, w.name as workspace, w.slug,
       (select id from member_resources where user_id = :user_id and workspace_id = w.id and active) as member_id
from app_resources p join workspaces w on w.id = p.workspace_id
where p.id = :id;

-- name: client^
-- Locked, so that no token is issued behind the back of a change that ends them all.
select p.*, (select active from actors where id = p.owner_id) as owner_is_active
from apps p join actors a using (id)
where p.id = :id and a.active for share;

-- name: grant$
-- Each new grant sweeps up some of its app's expired ones.
with expired as (
    delete from app_grants where id = any (array(
        select id from app_grants where app_id = :app_id and expires_at < now() limit 10 for update skip locked))
)
insert into app_grants (app_id, member_id, scopes, redirect_uri, code_challenge, ceiling, expires_at)
values (:app_id, :member_id, :scopes, :redirect_uri, :code_challenge, :ceiling, now()) returning id;

-- name: issue!
with extended as (
    update app_grants set expires_at = least(greatest(expires_at, now() + make_interval(secs => :seconds)), ceiling)
    where id = :grant_id returning ceiling
), expired as (
    delete from app_tokens where grant_id = :grant_id and expires_at < now()
)
insert into app_tokens (hash, grant_id, kind, scopes, expires_at)
select :hash, :grant_id, :kind, :scopes, least(now() + make_interval(secs => :seconds), ceiling) from extended;

-- name: held^
select g.* from app_tokens t join app_grants g on g.id = t.grant_id
where t.hash = :hash and t.kind = coalesce(:kind, t.kind) and t.expires_at > now() and g.app_id = :app_id
for update of g;

-- name: use$
update app_tokens set used = true where hash = :hash and not used returning true;

-- name: end!
delete from app_grants where id = :id;
