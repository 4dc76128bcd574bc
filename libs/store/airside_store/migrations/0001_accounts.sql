-- Workspaces, actors and tokens
-- depends:

-- migrate: apply
create domain one_line as text constraint one_line_check check (value ~ '\S' and value !~ '[\x01-\x1f\x7f]');
comment on constraint one_line_check on domain one_line is 'invalid: A name is one line that is not blank.';

-- Part of a route.
create domain path_name as text constraint path_name_check
    check (value ~ '\S' and value !~ '[/\x01-\x1f\x7f]' and value not in ('.', '..'));
comment on constraint path_name_check on domain path_name is 'invalid: A name is one line with no slash.';

create table workspaces (
    id uuid primary key default gen_random_uuid(),
    slug text not null unique check (slug ~ '^[a-z0-9][a-z0-9-]{0,39}$'),
    name text not null check (name ~ '\S'),
    key_prefix text not null check (key_prefix ~ '^[A-Z][A-Z0-9]{0,9}$'),
    guidance text not null default '',
    created_at timestamptz not null default now(),
    -- A workspace's pages are at /<slug>, beside these.
    constraint slug_is_free check (
        slug not in ('api', 'assets', 'healthz', 'readyz', 'invite', 'new-workspace', 'oauth', 'reset-password', 'sign-in'))
);
comment on constraint slug_is_free on workspaces is 'slug_taken: Airside uses that slug itself; choose a different one.';
comment on constraint workspaces_name_check on workspaces is 'invalid: A name cannot be blank.';
comment on constraint workspaces_slug_key on workspaces is 'slug_taken: Another workspace has that slug; choose a different one.';
comment on constraint workspaces_slug_check on workspaces is 'invalid: A slug is up to 40 lower-case letters, digits and hyphens.';
comment on constraint workspaces_key_prefix_check on workspaces is 'invalid: A key prefix is a letter followed by up to 9 letters or digits.';

create view workspace_resources as
select id, jsonb_build_object('id', id, 'slug', slug, 'name', name, 'key_prefix', key_prefix, 'guidance', guidance)
    as resource
from workspaces;

-- Nobody has verified an email, so it is a name to sign in with and never proof of who someone is.
create table users (
    id uuid primary key default gen_random_uuid(),
    name text not null,
    email text check (email ~ '^[^@\s\x01-\x1f\x7f]+@[^@\s\x01-\x1f\x7f]+$'),
    password_hash text,
    created_at timestamptz not null default now(),
    constraint password_needs_email check (password_hash is null or email is not null)
);
create unique index users_email_key on users (lower(email));
comment on index users_email_key is 'email_taken: Another account has that email; if it is yours, sign in to it first.';
comment on constraint users_email_check on users is 'invalid: An email looks like name@example.com.';
comment on constraint password_needs_email on users is 'email_needed: Give an email too, to sign in with.';

-- Who a user is at an OpenID Connect provider.
create table identities (
    issuer text not null,
    subject text not null,
    user_id uuid not null references users on delete cascade,
    primary key (issuer, subject)
);
create index identities_by_user on identities (user_id);
comment on constraint identities_pkey on identities is 'identity_taken: That sign-in belongs to another account.';

create function actor_resource(id uuid, type text, name text) returns json immutable language sql
return (select row_to_json(shown) from (select id, type, name) shown);

-- The system actor of a workspace has the id of that workspace.
create table actors (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null references workspaces on delete cascade,
    type text not null check (type in ('member', 'agent', 'app', 'system')),
    name text not null check (name ~ '\S' and name !~ '[\x01-\x1f\x7f]'),
    active boolean not null default true,
    created_at timestamptz not null default now(),
    -- Stored, because nearly every other resource shows an actor or three.
    resource json not null generated always as (actor_resource(id, type, name)) stored,
    constraint actor_has_route check (type in ('member', 'system') or name::path_name is not null)
);
create index actors_by_name on actors (workspace_id, lower(name));
create unique index agent_name_key on actors (workspace_id, lower(name)) where type = 'agent' and active;
comment on constraint actors_name_check on actors is 'invalid: A name is one line that is not blank.';
comment on index agent_name_key is 'name_taken: Another agent has that name; choose a different one.';

create table members (
    id uuid primary key references actors on delete cascade,
    workspace_id uuid not null references workspaces on delete cascade,
    user_id uuid not null references users,
    role text not null check (role in ('owner', 'admin', 'member')),
    unique (user_id, workspace_id)
);
create index members_by_workspace on members (workspace_id);

create view member_resources as
select m.*, a.name, a.active, json_build_object(
    'id', m.id, 'type', 'member', 'name', a.name, 'email', u.email, 'role', m.role, 'joined_at', a.created_at
) as resource
from members m join actors a using (id) join users u on u.id = m.user_id;

create table invitations (
    id uuid primary key default gen_random_uuid(),
    hash text not null unique,
    workspace_id uuid not null references workspaces on delete cascade,
    role text not null check (role in ('owner', 'admin', 'member')),
    note text not null,
    invited_by uuid not null references members on delete cascade,
    expires_at timestamptz not null,
    created_at timestamptz not null default now()
);
create index invitations_by_workspace on invitations (workspace_id, created_at);

create table tokens (
    id uuid primary key default gen_random_uuid(),
    hash text not null unique,
    kind text not null check (kind in ('personal', 'browser', 'link', 'reset')),
    user_id uuid not null references users on delete cascade,
    name text not null default '',
    scopes text[] not null,
    expires_at timestamptz,
    -- No token that is made with this one lasts longer.
    ceiling timestamptz,
    -- The admin who made a reset link. Null if the operator did.
    made_by uuid references users on delete cascade,
    created_at timestamptz not null default now()
);
create index tokens_by_user on tokens (user_id, created_at);

-- migrate: rollback
