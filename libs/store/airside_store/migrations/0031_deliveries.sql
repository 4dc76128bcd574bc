-- Endpoints outside Airside, and what is sent to them
-- depends: 0030_inbox

-- migrate: apply
create table endpoints (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null references workspaces on delete cascade,
    channel text not null check (channel in ('webhook', 'email', 'push', 'apprise')),
    -- A webhook is the workspace's. The others are a member's.
    member_id uuid references members on delete cascade,
    name text not null default '',
    url text,
    -- A webhook's signing secret, a browser's keys, or an Apprise URL.
    sealed bytea,
    -- The types of event that a webhook follows: empty for all, null if it gets only what is queued for it.
    events text[],
    enabled boolean not null default true,
    created_at timestamptz not null default clock_timestamp(),
    check ((channel = 'webhook') = (member_id is null)),
    constraint webhook_name_check check (channel <> 'webhook' or (name ~ '\S' and name !~ '[/\x01-\x1f]'))
);
create unique index webhook_name_key on endpoints (workspace_id, lower(name)) where events is not null;
create unique index endpoints_of_member on endpoints (member_id, channel, coalesce(url, '')) where member_id is not null;
comment on index webhook_name_key is 'name_taken: Another webhook has that name; choose a different one.';
comment on constraint webhook_name_check on endpoints is 'invalid: The name of a webhook is one line with no slash.';

create table channel_choices (
    member_id uuid not null references members on delete cascade,
    channel text not null,
    types text[] not null,
    primary key (member_id, channel)
);

-- Until a member chooses, a channel carries what is addressed to them or waits on them.
create function chosen_types(member uuid, of_channel text) returns text[] language sql stable
return coalesce(
    (select types from channel_choices where member_id = member and channel = of_channel),
    '{assigned,mentioned,question,approval,needs_person,task_completed,task_failed,task_stranded,notice}');

create table deliveries (
    id uuid primary key default gen_random_uuid(),
    seq bigint generated always as identity unique,
    endpoint_id uuid not null references endpoints on delete cascade,
    channel text not null,
    event text not null,
    payload json not null,
    state text not null default 'pending' check (state in ('pending', 'delivered', 'failed')),
    tries int not null default 0,
    attempts jsonb not null default '[]',
    -- While it is being sent, this is when another notifier may take it over.
    due_at timestamptz default now(),
    created_at timestamptz not null default now(),
    check ((state = 'pending') = (due_at is not null))
);
create index deliveries_due on deliveries (due_at) where due_at is not null;
create index deliveries_by_endpoint on deliveries (endpoint_id, seq);

create view webhook_resources as
select e.*, json_build_object(
    'id', id, 'name', name, 'url', url, 'events', events, 'enabled', enabled, 'created_at', created_at
) as resource
from endpoints e where events is not null;

create view delivery_resources as
select d.*, json_build_object(
    'id', id, 'channel', channel, 'event', event, 'state', state, 'attempts', attempts, 'next_attempt_at', due_at,
    'created_at', created_at
) as resource
from deliveries d;

-- migrate: rollback
