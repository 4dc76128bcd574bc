-- Machines, runtimes, agents and repositories
-- depends: 0002_events

-- migrate: apply
create table enrolments (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null references workspaces on delete cascade,
    name path_name not null,
    owner_id uuid not null references members,
    shared boolean not null,
    token_hash text not null unique,
    revoked boolean not null default false,
    created_at timestamptz not null default now()
);
create unique index enrolment_name_key on enrolments (workspace_id, lower(name)) where not revoked;
comment on index enrolment_name_key is 'name_taken: Another enrolment token has that name; choose a different one.';

-- A revoked machine has no token. Its row stays for the attempts that ran on it.
create table machines (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null references workspaces on delete cascade,
    name path_name not null,
    owner_id uuid not null references members,
    shared boolean not null default false,
    enrolment_id uuid references enrolments,
    token_hash text unique,
    home_id text,
    hostname text,
    platform text,
    version text,
    sandboxed boolean,
    labels text[] not null default '{}',
    slots int not null default 0,
    lease_id uuid,
    lease_hash text,
    renewed_at timestamptz,
    online boolean not null default false,
    draining boolean not null default false,
    created_at timestamptz not null default now(),
    check (not online or (lease_id is not null and token_hash is not null))
) with (fillfactor = 50);
create unique index machine_name_key on machines (workspace_id, lower(name)) where token_hash is not null;
create index machines_online on machines (workspace_id) where online;
create index machines_by_home on machines (home_id);
comment on index machine_name_key is 'name_taken: Another machine has that name; choose a different one.';

create table runtimes (
    machine_id uuid not null references machines on delete cascade,
    kind text not null,
    version text,
    state text not null,
    detail text,
    models jsonb not null,
    steerable boolean not null,
    primary key (machine_id, kind)
);

-- One row: since when daemons have been able to reach the server. Their clocks run from no earlier than that.
create table uptime (
    only_row boolean primary key default true check (only_row),
    since timestamptz not null default now(),
    seen_at timestamptz not null default now()
);
insert into uptime default values;

create table agents (
    id uuid primary key references actors on delete cascade,
    workspace_id uuid not null references workspaces on delete cascade,
    owner_id uuid not null references members,
    private boolean not null default false,
    runtime text not null,
    model text,
    effort text,
    instructions text not null default '' check (octet_length(instructions) <= 1048576),
    args text[] not null default '{}',
    approval text not null default 'auto' check (approval in ('auto', 'ask')),
    env_names text[] not null default '{}',
    mcp_server_names text[] not null default '{}',
    sealed_secrets bytea,
    labels text[] not null default '{}',
    machine_id uuid references machines,
    slots int not null default 20,
    fallback_id uuid references agents,
    -- The app that hosts it elsewhere, and the webhook endpoint at which that app hears.
    app_id uuid references actors,
    endpoint_id uuid,
    constraint agents_app_check check (app_id is null or runtime = 'app'),
    constraint agents_fallback_check check (fallback_id <> id)
);
create index agents_by_workspace on agents (workspace_id);
comment on constraint agents_instructions_check on agents is 'too_large: Instructions are at most 1 MiB.';
comment on constraint agents_app_check on agents is 'invalid: An agent that an app hosts cannot change its runtime.';
comment on constraint agents_fallback_check on agents is 'invalid: An agent cannot be its own fallback.';

-- The online machines on which an agent may run.
create view placements as
select a.id as agent_id, m.id as machine_id, m.name, m.home_id, m.owner_id, m.shared, m.slots, m.lease_id, m.draining
from agents a
join machines m on m.workspace_id = a.workspace_id and m.online
join runtimes r on r.machine_id = m.id and r.kind = a.runtime and r.state <> 'broken'
where (a.machine_id is null or a.machine_id = m.id) and m.labels @> a.labels and (m.shared or m.owner_id = a.owner_id);

create table repos (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null references workspaces on delete cascade,
    name text not null check (name ~ '^[^/\\\x01-\x1f]+$' and name not in ('.', '..')),
    owner_id uuid not null references members,
    path text,
    home_id text,
    url text,
    setup text,
    checks text[] not null default '{}',
    copy_ignored text[] not null default '{}',
    checkpoints boolean not null default true,
    removed boolean not null default false,
    created_at timestamptz not null default now(),
    constraint repos_source_check check ((path is null) = (home_id is null) and (path is null) <> (url is null))
);
create unique index repo_name_key on repos (workspace_id, lower(name)) where not removed;
comment on index repo_name_key is 'name_taken: Another repository has that name; choose a different one.';
comment on constraint repos_name_check on repos is 'invalid: The name of a repository is one line with no slash.';
comment on constraint repos_source_check on repos is 'invalid: Give a url, or run `airside repo add PATH` on the machine that has the path.';

-- migrate: rollback
