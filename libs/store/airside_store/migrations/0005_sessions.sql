-- Sessions, prompts, tasks, attempts and activities
-- depends: 0004_issues

-- migrate: apply
-- On an issue; or a chat, which is private to its member; or neither, as for an autopilot.
create table sessions (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null,
    agent_id uuid not null references agents,
    issue_id uuid references issues on delete cascade,
    private_to uuid references actors,
    title text,
    plan jsonb not null default '[]',
    last_seq int not null default 0,
    -- The open elicitation.
    question_seq int,
    task_id uuid,
    machine_id uuid references machines,
    home_id text,
    worktree text,
    resume_id text,
    resume_runtime text,
    taken_over_by uuid references members,
    -- The session of the delegate before it, whose branches it starts from.
    predecessor_id uuid,
    -- It may take one of each machine's two spare slots, as triage does.
    spare boolean not null default false,
    created_at timestamptz not null default clock_timestamp(),
    unique (issue_id, agent_id),
    check ((issue_id is null) = (title is not null) and (issue_id is null or private_to is null))
) with (fillfactor = 70);
create index sessions_by_age on sessions (workspace_id, created_at, id);
create index sessions_private on sessions (private_to, created_at) where private_to is not null;
create index sessions_asking on sessions (agent_id) where question_seq is not null;

create table branches (
    session_id uuid not null references sessions on delete cascade,
    repo_id uuid not null references repos,
    name text not null,
    -- The attempt that last delivered it, whose rows in `changes` are its diff.
    task_id uuid,
    attempt int,
    base text,
    head text,
    unmerged boolean not null default false,
    primary key (session_id, repo_id)
);

create view session_repos as
select s.id as session_id, x.repo_id from sessions s join issue_repos x using (issue_id)
union all
select s.id, b.repo_id from sessions s join branches b on b.session_id = s.id where s.issue_id is null;

create table tasks (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null,
    session_id uuid not null references sessions on delete cascade,
    issue_id uuid,
    agent_id uuid not null,
    -- The member on whose authority it runs, and the one whose consent a private machine looks for.
    sponsor_id uuid not null references members,
    cleared_by uuid not null,
    trigger text not null check (trigger in ('assignment', 'comment', 'mention', 'chat', 'autopilot')),
    priority text not null,
    status text not null default 'queued'
        check (status in ('queued', 'dispatched', 'running', 'completed', 'failed', 'cancelled')),
    live boolean not null generated always as (status in ('queued', 'dispatched', 'running')) stored,
    outcome text,
    attempt int not null default 0,
    failures int not null default 0,
    failure jsonb,
    -- Its place in the queue: its age, less a head start for its priority.
    rank timestamptz not null,
    -- The home that has its local repositories, or empty if it can run anywhere.
    home_id text not null,
    -- An app runs it, so it is never queued and has no machine.
    hosted boolean not null default false,
    hold text,
    not_before timestamptz,
    -- A cancelled task whose daemon is still saving the work that this one starts from.
    after_task_id uuid,
    -- Set while it is offered to a machine or runs there, so it counts against the slots of that machine.
    machine_id uuid references machines,
    offered_until timestamptz,
    passed_over_by uuid,
    stranded_at timestamptz,
    unresponsive boolean not null default false,
    -- A failure that a member has seen, or that later work has overtaken.
    dismissed boolean not null default false,
    moves_status boolean not null default true,
    -- The status with which its agent wanted to close the issue.
    closes_as text,
    -- Other issues that its agent took on while it ran.
    carries uuid[] not null default '{}',
    branch text,
    traceparent text,
    created_at timestamptz not null default clock_timestamp(),
    started_at timestamptz,
    finished_at timestamptz,
    check (live = (finished_at is null) and live = (outcome is null)),
    check (case when status = 'queued' then (machine_id is null) = (offered_until is null)
                else offered_until is null and (live and not hosted) = (machine_id is not null) end),
    check (status <> 'failed' or failure is not null)
);
create unique index one_live_task_per_session on tasks (session_id) where live;
create index tasks_by_session on tasks (session_id, created_at);
create index tasks_by_issue on tasks (issue_id, created_at);
-- Partial, so that only a query with a condition on `created_at` can use it. A plan made while the table was empty
-- might otherwise take it for the queue's queries, and read every task of the workspace each time.
create index tasks_by_age on tasks (workspace_id, created_at, id) where created_at is not null;
-- For the same reason, a query that finds a task by its id or issue does not repeat the condition of a partial index.
-- It says `finished_at is null` for `live`.
create index tasks_live on tasks (workspace_id, created_at, id) where live;
create index tasks_waiting on tasks (workspace_id, agent_id, home_id, cleared_by, rank)
    where status = 'queued' and machine_id is null and hold is null and not_before is null;
create index tasks_by_machine on tasks (machine_id) where machine_id is not null;
create index tasks_placed on tasks (agent_id) where machine_id is not null;
create index tasks_offered on tasks (offered_until) where offered_until is not null;
create index tasks_delayed on tasks (not_before) where not_before is not null;
create index tasks_following on tasks (after_task_id) where after_task_id is not null;
create index tasks_stranded on tasks (stranded_at) where stranded_at is not null;
create index tasks_hosted on tasks (agent_id) where hosted and live;
create index tasks_failed on tasks (workspace_id) where status = 'failed' and not dismissed;
create index tasks_unacknowledged on tasks (id) where status = 'dispatched' and not unresponsive;

create index issues_to_review on issues (assignee_id) where category = 'in_review';
create index issues_woken on issues (workspace_id, automatic_wakes) where automatic_wakes > 0;

create function head_start(priority text) returns interval language sql immutable
return interval '5 minutes' * (4 - array_position('{urgent,high,medium,none,low}'::text[], priority));

create table attempts (
    task_id uuid not null references tasks on delete cascade,
    number int not null,
    machine_id uuid not null references machines,
    token_hash text not null unique,
    movable boolean not null,
    reported int not null default 0,
    given text not null default '',
    response text,
    failure jsonb,
    model text,
    input_tokens bigint not null default 0,
    output_tokens bigint not null default 0,
    cache_read_tokens bigint not null default 0,
    cache_write_tokens bigint not null default 0,
    cost_ticks bigint,
    claimed_at timestamptz not null default clock_timestamp(),
    ended_at timestamptz,
    primary key (task_id, number)
) with (fillfactor = 70);
create index attempts_open on attempts (machine_id) where ended_at is null;

create table prompts (
    id bigint generated always as identity primary key,
    session_id uuid not null references sessions on delete cascade,
    task_id uuid,
    kind text not null,
    state text not null default 'pending' check (state in ('pending', 'delivered', 'withdrawn')),
    arrives text not null,
    author_id uuid not null references actors,
    sponsor_id uuid not null references members,
    cleared_by uuid not null,
    comment_id uuid references comments on delete set null,
    body text not null check (octet_length(body) <= 1048576),
    question_seq int,
    created_at timestamptz not null default clock_timestamp(),
    check (state <> 'delivered' or task_id is not null)
);
create index prompts_by_session on prompts (session_id, id);
create index prompts_by_comment on prompts (comment_id) where comment_id is not null;
comment on constraint prompts_body_check on prompts is 'too_large: A message is at most 1 MiB.';

-- There is no foreign key, which would be checked for each row. Rows are only ever added by the statement that updates
-- their session, and a trigger deletes them with it.
create table activities (
    session_id uuid not null,
    seq int not null,
    task_id uuid not null,
    attempt int not null,
    type text not null check (type in ('thought', 'action', 'elicitation', 'response', 'error')),
    body text not null,
    ephemeral boolean not null check (not ephemeral or type in ('thought', 'action')),
    signal text,
    tool text,
    input jsonb,
    result text,
    options jsonb,
    url text,
    key text,
    created_at timestamptz not null default clock_timestamp(),
    primary key (session_id, seq)
);
create index activities_responses on activities (session_id, seq) where type = 'response';

-- Depth 1 is a statement of its own. Deeper is the cascade from deleting the whole session.
create function refuse_change() returns trigger language plpgsql as $$
begin
    if tg_op = 'DELETE' and pg_trigger_depth() > 1 then
        return old;
    end if;
    raise exception '% cannot be changed', tg_table_name using errcode = 'restrict_violation';
end
$$;
create trigger activities_are_immutable before update or delete on activities
for each row execute function refuse_change();

create function delete_activities() returns trigger language plpgsql as $$
begin
    delete from activities where session_id = old.id;
    return null;
end
$$;
create trigger session_deleted after delete on sessions for each row execute function delete_activities();

create table raw_output (
    id bigint generated always as identity primary key,
    task_id uuid not null references tasks on delete cascade,
    attempt int not null,
    text text not null,
    created_at timestamptz not null default now()
);
create index raw_output_by_task on raw_output (task_id, id);

create table changes (
    id bigint generated always as identity primary key,
    task_id uuid not null references tasks on delete cascade,
    attempt int not null,
    repo_id uuid not null,
    path text not null,
    old_path text,
    status text not null,
    additions int not null,
    deletions int not null,
    "binary" boolean not null,
    patch text not null,
    truncated boolean not null
);
create index changes_by_attempt on changes (task_id, attempt, id);

create table checks (
    id bigint generated always as identity primary key,
    task_id uuid not null references tasks on delete cascade,
    attempt int not null,
    repo_id uuid not null,
    round int not null,
    command text not null,
    exit_code int not null,
    seconds float8 not null,
    output text not null
);
create index checks_by_attempt on checks (task_id, attempt, id);

-- migrate: rollback
