-- Usage by day, and budgets
-- depends: 0060_squads

-- migrate: apply
-- The project in which it began to spend, so that moving its issue never splits its figures.
alter table attempts add column project_id uuid;

-- Changes in usage that are not in `usage_days` yet. Reports only append here, so none waits for another's lock.
create table usage_entries (
    workspace_id uuid not null,
    day date not null,
    agent_id uuid,
    project_id uuid,
    input_tokens bigint not null default 0,
    output_tokens bigint not null default 0,
    cache_read_tokens bigint not null default 0,
    cache_write_tokens bigint not null default 0,
    known_cost_ticks bigint not null default 0,
    unpriced_tokens bigint not null default 0,
    -- Completed without ever reporting usage.
    unmetered bigint not null default 0,
    completed bigint not null default 0,
    failed bigint not null default 0,
    cancelled bigint not null default 0,
    milliseconds bigint not null default 0
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = false);
create index usage_entries_by_workspace on usage_entries (workspace_id);

-- Each day is added up four ways, so that a question reads no more detail than it needs.
create table usage_days (grain int not null, like usage_entries) with (fillfactor = 90);
create unique index usage_day_key on usage_days (workspace_id, grain, day, agent_id, project_id) nulls not distinct;

-- As `grouping(agent_id, project_id)` numbers them.
create function usage_grain(by_agent boolean, by_project boolean) returns int language sql immutable
return 3 - 2 * by_agent::int - by_project::int;

create view usage_totals as
select * from usage_days
union all
select grain, e.* from usage_entries e, (values (0), (1), (2), (3)) grains (grain);

create function tokens_of(a attempts) returns bigint language sql immutable
return a.input_tokens + a.output_tokens + a.cache_read_tokens + a.cache_write_tokens;

create function unpriced_tokens_of(a attempts) returns bigint language sql immutable
return case when a.cost_ticks is null then tokens_of(a) else 0 end;

create function utc_day(at timestamptz) returns date language sql immutable return (at at time zone 'utc')::date;

create function enter_spending() returns trigger language plpgsql as $$
begin
    if tokens_of(old) = 0 and old.cost_ticks is null then
        new.project_id := (select i.project_id from tasks t join issues i on i.id = t.issue_id where t.id = new.task_id);
    end if;
    insert into usage_entries
    select workspace_id, utc_day(new.claimed_at), agent_id, new.project_id,
           new.input_tokens - old.input_tokens, new.output_tokens - old.output_tokens,
           new.cache_read_tokens - old.cache_read_tokens, new.cache_write_tokens - old.cache_write_tokens,
           coalesce(new.cost_ticks, 0) - coalesce(old.cost_ticks, 0), unpriced_tokens_of(new) - unpriced_tokens_of(old)
    from tasks where id = new.task_id;
    return new;
end
$$;
create trigger attempt_spends
before update of input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_ticks on attempts
for each row execute function enter_spending();

create function enter_ending() returns trigger language plpgsql as $$
begin
    insert into usage_entries (workspace_id, day, agent_id, project_id, unmetered, completed, failed, cancelled, milliseconds)
    values (new.workspace_id, utc_day(new.finished_at), new.agent_id, (select project_id from issues where id = new.issue_id),
            (new.status = 'completed' and not exists (
                select from attempts a where task_id = new.id and (tokens_of(a) > 0 or cost_ticks is not null)))::int,
            (new.status = 'completed')::int, (new.status = 'failed')::int, (new.status = 'cancelled')::int,
            case when new.status = 'completed' and new.started_at is not null
                 then 1000 * extract(epoch from new.finished_at - new.started_at) else 0 end);
    return null;
end
$$;
create trigger task_ends after update of finished_at on tasks
for each row when (old.finished_at is null and new.finished_at is not null) execute function enter_ending();

create table budgets (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null references workspaces on delete cascade,
    name path_name not null,
    owner_id uuid not null references members,
    per text not null check (per in ('task', 'day', 'week', 'month')),
    agent_id uuid references agents,
    project_id uuid references projects on delete cascade,
    cost_ticks bigint check (cost_ticks > 0),
    tokens bigint check (tokens > 0),
    assumed_ticks_per_token bigint not null check (assumed_ticks_per_token > 0),
    created_at timestamptz not null default now(),
    constraint budget_has_limit check (num_nonnulls(cost_ticks, tokens) > 0)
);
create unique index budget_name_key on budgets (workspace_id, lower(name));
comment on index budget_name_key is 'name_taken: Another budget has that name; choose a different one.';
comment on constraint budget_has_limit on budgets is 'invalid: A budget needs a limit in money, in tokens, or both.';

-- What members have been told, so that they hear it once for each task or period.
create table budget_warnings (
    budget_id uuid not null references budgets on delete cascade,
    occasion text not null,
    percent int not null,
    primary key (budget_id, occasion, percent)
);

create index tasks_held on tasks (workspace_id) where hold is not null;

create type spending as (spent_ticks numeric, spent_tokens numeric, estimated boolean, percent numeric);

-- What counts against a budget: all of one task's attempts, or the period that begins on `starts`.
-- Tokens with no price count at the assumed one, and a task that reported nothing as 100,000 such tokens.
create function spending(b budgets, task uuid, starts date) returns spending language plpgsql stable as $$
declare
    known numeric;
    unpriced numeric;
    spent spending;
begin
    if b.per = 'task' then
        select sum(cost_ticks), sum(unpriced_tokens_of(a)), sum(tokens_of(a)) into known, unpriced, spent.spent_tokens
        from attempts a where task_id = task;
    else
        select sum(known_cost_ticks), sum(unpriced_tokens + 100000 * unmetered),
               sum(input_tokens + output_tokens + cache_read_tokens + cache_write_tokens + 100000 * unmetered)
        into known, unpriced, spent.spent_tokens
        from usage_totals
        where workspace_id = b.workspace_id and grain = usage_grain(b.agent_id is not null, b.project_id is not null)
          and day >= starts and day < (starts + ('1 ' || b.per)::interval)::date
          and (b.agent_id is null or agent_id = b.agent_id) and (b.project_id is null or project_id = b.project_id);
    end if;
    spent.spent_tokens := coalesce(spent.spent_tokens, 0);
    spent.spent_ticks := coalesce(known, 0) + coalesce(unpriced, 0) * b.assumed_ticks_per_token;
    spent.estimated := coalesce(unpriced, 0) > 0;
    spent.percent := greatest(div(100 * spent.spent_ticks, b.cost_ticks), div(100 * spent.spent_tokens, b.tokens));
    return spent;
end
$$;

create function period_start(b budgets, day date) returns date language sql immutable
return date_trunc(nullif(b.per, 'task'), day::timestamp)::date;

create function covers(b budgets, t tasks) returns boolean language sql stable
return b.workspace_id = t.workspace_id and (b.agent_id is null or b.agent_id = t.agent_id)
   and (b.project_id is null or b.project_id is not distinct from (select project_id from issues where id = t.issue_id));

create view budget_resources as
select b.*, json_build_object(
    'id', b.id, 'name', b.name, 'per', b.per, 'agent', (select resource from actors where id = b.agent_id),
    'project', (select json_build_object('id', id, 'name', name) from projects where id = b.project_id),
    'cost_ticks', b.cost_ticks, 'tokens', b.tokens, 'assumed_ticks_per_token', b.assumed_ticks_per_token,
    'spent', (select json_build_object(
                  'cost_ticks', spent_ticks, 'tokens', spent_tokens, 'estimated', estimated, 'percent', percent,
                  'since', starts, 'renews', (starts + ('1 ' || b.per)::interval)::date)
              from period_start(b, utc_day(now())) starts, spending(b, null, starts) where starts is not null),
    'created_at', b.created_at
) as resource
from budgets b;

-- migrate: rollback
