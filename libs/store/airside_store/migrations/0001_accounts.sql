-- Workspaces, actors and tokens
-- depends:

-- migrate: apply
create table workspaces (
    id uuid primary key default gen_random_uuid(),
    slug text not null unique check (slug ~ '^[a-z0-9][a-z0-9-]{0,39}$'),
    name text not null,
    key_prefix text not null check (key_prefix ~ '^[A-Z][A-Z0-9]{0,9}$'),
    guidance text not null default '',
    created_at timestamptz not null default now()
);
comment on constraint workspaces_slug_key on workspaces is 'slug_taken: Another workspace has that slug; choose a different one.';
comment on constraint workspaces_slug_check on workspaces is 'invalid: A slug is up to 40 lower-case letters, digits and hyphens.';
comment on constraint workspaces_key_prefix_check on workspaces is 'invalid: A key prefix is a letter followed by up to 9 letters or digits.';

create table users (
    id uuid primary key default gen_random_uuid(),
    name text not null,
    email text,
    created_at timestamptz not null default now()
);
create unique index users_email_key on users (lower(email));

-- The system actor of a workspace has the id of that workspace.
create table actors (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null references workspaces on delete cascade,
    type text not null check (type in ('member', 'agent', 'app', 'system')),
    name text not null check (name ~ '\S' and name !~ '[\x01-\x1f\x7f]'),
    active boolean not null default true,
    created_at timestamptz not null default now()
);
create index actors_by_name on actors (workspace_id, lower(name));
create unique index agent_name_key on actors (workspace_id, lower(name)) where type = 'agent' and active;
comment on constraint actors_name_check on actors is 'invalid: A name is one line that is not blank.';
comment on index agent_name_key is 'name_taken: Another agent has that name; choose a different one.';

create view actor_resources as
select id, json_build_object('id', id, 'type', type, 'name', name) as resource from actors;

create table members (
    id uuid primary key references actors on delete cascade,
    workspace_id uuid not null references workspaces on delete cascade,
    user_id uuid not null references users,
    role text not null check (role in ('owner', 'admin', 'member')),
    unique (user_id, workspace_id)
);

create table tokens (
    id uuid primary key default gen_random_uuid(),
    hash text not null unique,
    kind text not null check (kind in ('personal', 'browser', 'link')),
    user_id uuid not null references users on delete cascade,
    name text not null default '',
    scopes text[] not null default '{read,write,admin}',
    expires_at timestamptz,
    created_at timestamptz not null default now()
);

-- migrate: rollback
