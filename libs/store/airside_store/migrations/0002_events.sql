-- The outbox, the event log and its consumers
-- depends: 0001_accounts

-- migrate: apply
create table outbox (
    id bigint generated always as identity primary key,
    workspace_id uuid not null,
    type text not null,
    actor_id uuid not null,
    issue_id uuid,
    subject_id uuid,
    private_to uuid,
    data jsonb not null,
    traceparent text,
    at timestamptz not null default clock_timestamp()
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = false);

create table events (
    position bigint primary key,
    workspace_id uuid not null,
    type text not null,
    actor_id uuid not null,
    issue_id uuid,
    subject_id uuid,
    private_to uuid,
    data jsonb not null,
    traceparent text,
    at timestamptz not null
);
create index events_by_workspace on events (workspace_id, position);
create index events_by_issue on events (issue_id, position) where issue_id is not null and type <> 'activity.created';

-- One row. Events up to `pruned` may be gone, so a cursor before it cannot resume.
create table event_log (
    only_row boolean primary key default true check (only_row),
    head bigint not null default 0,
    pruned bigint not null default 0
);
insert into event_log default values;

create table consumers (
    name text primary key,
    position bigint not null
);

-- Positions are handed out after commit and under one lock, so a slow transaction takes a later position
-- instead of appearing behind a cursor that has passed it.
create function sequence_events(most int) returns int language plpgsql as $$
declare
    last bigint;
    moved int;
begin
    if not exists (select from outbox) then
        return 0;
    end if;
    select head into last from event_log for update;
    with taken as (
        delete from outbox where id = any (array(select id from outbox order by id limit most)) returning *
    )
    insert into events
    select last + row_number() over (order by id), workspace_id, type, actor_id, issue_id, subject_id, private_to,
           data, traceparent, at
    from taken;
    get diagnostics moved = row_count;
    update event_log set head = last + moved;
    return moved;
end
$$;

create table idempotency_keys (
    key text primary key,
    request_hash text not null,
    -- The request that may commit under this key, and whether it has.
    holder uuid not null default gen_random_uuid(),
    committed boolean not null default false,
    sealed_response bytea,
    created_at timestamptz not null default now()
);
create index idempotency_keys_by_age on idempotency_keys (created_at);

-- migrate: rollback
