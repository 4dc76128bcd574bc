-- Connectors, their triggers, threads, mandates and replies, and pull requests
-- depends: 0008_comment_resources

-- migrate: apply
create domain mandate_scope as text check (value in ('answer', 'change', 'pull_request'));

-- Its actor speaks for senders who are linked to no member, and outlives it.
create table connectors (
    id uuid primary key references actors,
    workspace_id uuid not null references workspaces on delete cascade,
    name one_line not null,
    kind text not null,
    traits jsonb not null,
    sealed_settings bytea not null,
    shown_settings jsonb not null,
    -- Whoever changed it last. Work that no member asked for runs on their authority.
    sponsor_id uuid not null references members,
    agent_id uuid not null references agents,
    repo_id uuid references repos,
    scope mandate_scope not null,
    allow text[] not null,
    triage_agent_id uuid references agents,
    policy text not null,
    policy_version int not null default 1,
    poll_seconds float8 not null,
    enabled boolean not null,
    version int not null default 1,
    cursor jsonb not null default '{}',
    -- What is going wrong, by the part of its work.
    problems jsonb not null default '{}',
    created_at timestamptz not null default now()
);
create unique index connector_name_key on connectors (workspace_id, lower(name));
create unique index connector_repo_key on connectors (repo_id) where (traits ->> 'forge')::boolean;
comment on index connector_name_key is 'name_taken: Another connector has that name; choose a different one.';
comment on index connector_repo_key is 'repo_taken: Another connector already opens the pull requests of that repository.';

-- Apart from the connector, since the row stays locked while a token is refreshed.
create table connector_tokens (
    connector_id uuid primary key references connectors on delete cascade,
    sealed bytea
);

create table outside_identities (
    connector_id uuid not null references connectors on delete cascade,
    member_id uuid not null references members on delete cascade,
    sender_id text,
    code_hash text unique,
    code_expires_at timestamptz,
    primary key (connector_id, member_id),
    unique (connector_id, sender_id)
);

create table triggers (
    seq bigint generated always as identity primary key,
    connector_id uuid not null references connectors on delete cascade,
    id text not null,
    thread text not null,
    kind text not null,
    sender_id text not null,
    sender_name text not null,
    summary text not null,
    url text,
    happened_at float8,
    -- Dropped after two weeks. The row stays, so that the event is never taken again.
    sealed bytea,
    outcome text not null default 'pending'
        check (outcome in ('pending', 'triaging', 'accepted', 'followed_up', 'applied', 'unaddressed', 'ignored')),
    reason text not null default '',
    triage_session_id uuid,
    verdict text,
    issue_id uuid,
    created_at timestamptz not null default now(),
    unique (connector_id, id)
);
create index triggers_by_age on triggers (connector_id, seq);
create index triggers_pending on triggers (connector_id, seq) where outcome = 'pending';
create index triggers_set_aside on triggers (connector_id, thread) where outcome in ('triaging', 'unaddressed');
create index triggers_in_triage on triggers (triage_session_id) where outcome = 'triaging';
create index triggers_whole on triggers (connector_id, created_at) where sealed is not null;

create table threads (
    id uuid primary key default gen_random_uuid(),
    connector_id uuid not null references connectors on delete cascade,
    key text not null,
    issue_id uuid references issues on delete set null,
    sealed_address bytea not null,
    -- Of an issue's threads, the one that spoke last gets the replies.
    spoke_at timestamptz,
    quiet_until timestamptz,
    unique (connector_id, key)
);
create index threads_by_issue on threads (issue_id, spoke_at);

create table mandates (
    issue_id uuid primary key references issues on delete cascade,
    connector_id uuid not null references actors,
    sender_id text not null,
    sender_name text not null,
    sponsor_id uuid not null references members,
    policy_version int not null,
    scope mandate_scope not null,
    title text not null,
    url text,
    created_at timestamptz not null default now()
);
create trigger mandates_are_immutable before update or delete on mandates
for each row execute function refuse_change();

-- A reply is deleted once it is sent.
create table replies (
    seq bigint generated always as identity primary key,
    id uuid not null default gen_random_uuid(),
    connector_id uuid not null,
    thread_id uuid not null references threads on delete cascade,
    kind text not null,
    text text not null,
    data jsonb not null,
    attempts int not null default 0,
    not_before timestamptz not null default now(),
    error text
);
create index replies_by_connector on replies (connector_id, seq);
create index replies_by_thread on replies (thread_id, seq);

create table pull_requests (
    thread_id uuid primary key references threads on delete cascade,
    connector_id uuid not null,
    number int not null,
    url text not null,
    session_id uuid not null references sessions on delete cascade,
    repo_id uuid not null references repos,
    -- The branch as it was last published.
    branch text not null,
    base text,
    head text not null,
    state text not null default 'open' check (state in ('open', 'merged', 'closed')),
    -- Its machine knows of the merge.
    settled boolean not null default false,
    created_at timestamptz not null default clock_timestamp()
);
create index pull_requests_by_session on pull_requests (session_id, repo_id, created_at);
create index pull_requests_open on pull_requests (connector_id) where state = 'open';

-- Branches whose pull requests must be brought up to date.
create table publications (
    connector_id uuid not null references connectors on delete cascade,
    session_id uuid not null references sessions on delete cascade,
    -- The member who asked for a pull request, if no mandate did.
    member_id uuid,
    requests int not null default 1,
    attempts int not null default 0,
    not_before timestamptz not null default now(),
    error text,
    primary key (connector_id, session_id)
);

create view connector_resources as
select c.*, json_build_object(
    'id', c.id, 'name', c.name, 'kind', c.kind, 'settings', c.shown_settings,
    'agent', (select resource from actors where id = c.agent_id),
    'sponsor', (select resource from actors where id = c.sponsor_id),
    'triage_agent', (select resource from actors where id = c.triage_agent_id),
    'repo', (select name from repos where id = c.repo_id), 'scope', c.scope, 'allow', c.allow, 'policy', c.policy,
    'policy_version', c.policy_version, 'poll_seconds', c.poll_seconds, 'enabled', c.enabled,
    'oauth', c.traits -> 'oauth',
    'webhook_url', case when (c.traits ->> 'webhooks')::boolean then '/api/v1/hooks/' || c.id end,
    'health', case when not c.enabled then 'paused' when p.all = '{}' then 'ok' else 'failing' end, 'problems', p.all,
    'waiting', (select count(*) from triggers where connector_id = c.id and outcome = 'pending'),
    'unsent', (select count(*) from replies where connector_id = c.id)
              + (select count(*) from publications where connector_id = c.id),
    'identities', array(
        select json_build_object('sender', sender_id, 'member', (select resource from actors where id = member_id))
        from outside_identities where connector_id = c.id and sender_id is not null order by sender_id),
    'created_at', c.created_at
) as resource
from connectors c, lateral (
    select array(select value from jsonb_each_text(c.problems)
                 union (select error from replies where connector_id = c.id and error is not null order by seq limit 1)
                 union (select error from publications where connector_id = c.id and error is not null limit 1)) as all) p;

create view trigger_resources as
select t.*, json_build_object(
    'seq', t.seq, 'id', t.id, 'thread', t.thread, 'kind', t.kind, 'sender', t.sender_id, 'sender_name', t.sender_name,
    'summary', t.summary, 'url', t.url, 'outcome', t.outcome,
    'reason', concat(t.reason, case when t.outcome = 'triaging' then (
        select ' It waits for ' || waiting_for(x) || '.' from tasks x where session_id = t.triage_session_id and live) end),
    'issue', (select key from issues where id = t.issue_id), 'created_at', t.created_at
) as resource
from triggers t;

-- migrate: rollback
