-- name: page
select json_build_object('id', id, 'role', role, 'note', note, 'expires_at', expires_at, 'created_at', created_at,
                         'invited_by', (select resource from actors where id = i.invited_by)) as resource,
       created_at::text as cursor
from invitations i
where workspace_id = :workspace_id and id = coalesce(:id, id) and expires_at > now()
  and created_at > coalesce(:cursor::text::timestamptz, '-infinity')
order by created_at limit :limit;

-- name: create$
with expired as (delete from invitations where workspace_id = :workspace_id and expires_at < now())
insert into invitations (hash, workspace_id, role, note, invited_by, expires_at)
values (:hash, :workspace_id, :role, :note, :actor_id, now() + make_interval(secs => :seconds))
returning id;

-- name: revoke$
delete from invitations where workspace_id = :workspace_id and id between :low and :high returning id;

-- name: preview^
select json_build_object('workspace', w.name, 'slug', w.slug, 'role', i.role, 'invited_by', a.name) as resource
from invitations i join workspaces w on w.id = i.workspace_id join actors a on a.id = i.invited_by
where i.hash = :hash and i.expires_at > now();

-- name: redeem^
delete from invitations i where hash = :hash and expires_at > now()
returning id, workspace_id, role, (select slug from workspaces where id = i.workspace_id) as slug;
