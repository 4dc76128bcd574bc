-- Autopilots and their runs
-- depends: 0061_usage

-- migrate: apply
create table autopilots (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null references workspaces on delete cascade,
    name path_name not null,
    -- The member on whose authority its schedule and its webhook start work.
    owner_id uuid not null references members,
    agent_id uuid references agents,
    squad_id uuid constraint autopilot_needs_squad references squads,
    prompt text not null check (prompt ~ '\S'),
    mode text not null check (mode in ('create_issue', 'run_only')),
    cron text,
    timezone text not null,
    priority text not null,
    project_id uuid references projects on delete set null,
    repo_ids uuid[] not null,
    overlap boolean not null,
    paused boolean not null,
    pause_reason text,
    -- Runs before this do not count towards pausing it.
    changed_at timestamptz not null default clock_timestamp(),
    next_at timestamptz,
    sealed_secret bytea,
    created_at timestamptz not null default now(),
    check (num_nonnulls(agent_id, squad_id) = 1),
    check (next_at is null or not paused),
    constraint autopilot_needs_issue check (mode = 'create_issue' or num_nonnulls(squad_id, project_id) = 0)
);
create unique index autopilot_name_key on autopilots (workspace_id, lower(name));
create index autopilots_due on autopilots (next_at) where next_at is not null;
create index autopilots_by_squad on autopilots (squad_id) where squad_id is not null;
comment on index autopilot_name_key is 'name_taken: Another autopilot has that name; choose a different one.';
comment on constraint autopilots_prompt_check on autopilots is 'invalid: A prompt cannot be blank.';
comment on constraint autopilot_needs_squad on autopilots is 'squad_in_use: An autopilot gives work to this squad; change or delete that first.';
comment on constraint autopilot_needs_issue on autopilots is 'invalid: A squad or a project needs the mode create_issue.';

-- A run either started a session, or has an outcome and a reason of its own.
create table autopilot_runs (
    id bigint generated always as identity primary key,
    autopilot_id uuid not null references autopilots on delete cascade,
    trigger text not null check (trigger in ('cron', 'webhook', 'manual')),
    slot timestamptz,
    missed int not null,
    delivery text,
    issue_id uuid,
    session_id uuid,
    outcome text check (outcome in ('skipped', 'merged', 'failed')),
    reason text,
    created_at timestamptz not null default clock_timestamp(),
    check ((session_id is null) = (outcome is not null))
);
create index runs_by_autopilot on autopilot_runs (autopilot_id, id);
create index runs_started on autopilot_runs (autopilot_id, id) where outcome is null or outcome = 'failed';
create unique index one_run_per_slot on autopilot_runs (autopilot_id, slot) where slot is not null;
create unique index one_run_per_delivery on autopilot_runs (autopilot_id, delivery) where delivery is not null;
create unique index runs_by_session on autopilot_runs (session_id) where session_id is not null;

-- A run stands as its latest task does, so a retry or a fallback that succeeds makes it a success.
create view autopilot_run_states as
select r.*, t.id as task_id, coalesce(t.live, false) as live, coalesce(r.outcome, t.status, 'cancelled') as status,
       t.attempt, coalesce(r.reason, t.failure ->> 'message') as explanation
from autopilot_runs r
left join lateral (
    select * from tasks where id = (select task_id from sessions where id = coalesce(
        (select s.id from issues i join sessions s on s.issue_id = i.id and s.agent_id = i.delegate_id where i.id = r.issue_id),
        r.session_id))
    offset 0) t on true;

create view autopilot_run_resources as
select r.id, r.autopilot_id, json_build_object(
    'id', r.id, 'trigger', trigger, 'slot', slot, 'missed', missed, 'status', status,
    'reason', coalesce((select 'Waiting for ' || waiting_for(t) || '.' from tasks t where id = r.task_id and live), explanation),
    'issue', (select key from issues where id = r.issue_id),
    'session_id', (select session_id from tasks where id = r.task_id), 'task_id', task_id, 'created_at', created_at
) as resource
from autopilot_run_states r;

create view autopilot_resources as
select a.*, json_build_object(
    'id', id, 'name', name, 'owner', (select resource from actors where id = a.owner_id),
    'agent', (select resource from actors
              where id = coalesce(a.agent_id, (select leader_id from squads where id = a.squad_id))),
    'squad', (select name from squads where id = a.squad_id), 'prompt', prompt, 'mode', mode, 'cron', cron,
    'timezone', timezone, 'priority', priority, 'project', (select name from projects where id = a.project_id),
    'repos', array(select name from repos where id = any (a.repo_ids) order by 1), 'overlap', overlap, 'paused', paused,
    'pause_reason', pause_reason, 'next_at', next_at,
    'webhook_path', case when sealed_secret is not null then '/api/v1/autopilot-webhooks/' || id end,
    'last_run', (select resource from autopilot_run_resources where autopilot_id = a.id order by id desc limit 1),
    'created_at', created_at
) as resource
from autopilots a;

-- migrate: rollback
