-- OAuth apps, and what members have granted them
-- depends: 0001_accounts

-- migrate: apply
-- An app's id is its OAuth client id. One with no secret is a public client.
create table apps (
    id uuid primary key references actors on delete cascade,
    workspace_id uuid not null references workspaces on delete cascade,
    owner_id uuid not null references members,
    secret_hash text,
    redirect_uris text[] not null,
    scopes text[] not null check (scopes <@ '{read,write}')
);
create index apps_by_workspace on apps (workspace_id);
create unique index app_name_key on actors (workspace_id, lower(name)) where type = 'app' and active;
comment on index app_name_key is 'name_taken: Another app has that name; choose a different one.';

create view app_resources as
select p.*, a.name, json_build_object(
    'id', p.id, 'name', a.name, 'client_id', p.id, 'public', p.secret_hash is null, 'redirect_uris', p.redirect_uris,
    'scopes', p.scopes, 'owner', (select resource from actors where id = p.owner_id), 'created_at', a.created_at
) as resource
from apps p join actors a using (id)
where a.active;

-- One consent, or one use of the client's own credentials, which has no code challenge. Its tokens end with it.
create table app_grants (
    id uuid primary key default gen_random_uuid(),
    app_id uuid not null references apps on delete cascade,
    member_id uuid not null references members on delete cascade,
    scopes text[] not null,
    redirect_uri text,
    code_challenge text,
    ceiling timestamptz,
    expires_at timestamptz not null,
    created_at timestamptz not null default now()
);
create index app_grants_by_app on app_grants (app_id, expires_at);
create index app_grants_by_member on app_grants (member_id);

-- A code or a refresh token is kept once `used`, so that a second use can be seen for the theft that it is.
create table app_tokens (
    hash text primary key,
    grant_id uuid not null references app_grants on delete cascade,
    kind text not null check (kind in ('code', 'access', 'refresh')),
    scopes text[] not null,
    used boolean not null default false,
    expires_at timestamptz not null
);
create index app_tokens_by_grant on app_tokens (grant_id, expires_at);

-- migrate: rollback
