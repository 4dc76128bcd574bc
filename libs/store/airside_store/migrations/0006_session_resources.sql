-- How tasks, sessions, agents and machines look through the API
-- depends: 0005_sessions

-- migrate: apply
-- The cost is unknown if any attempt that used tokens has none.
create function total_usage(of_attempts attempts[]) returns json language plpgsql immutable as $$
begin
    return (
        select json_build_object(
            'input_tokens', coalesce(sum(input_tokens), 0), 'output_tokens', coalesce(sum(output_tokens), 0),
            'cache_read_tokens', coalesce(sum(cache_read_tokens), 0),
            'cache_write_tokens', coalesce(sum(cache_write_tokens), 0),
            'cost_ticks', case when bool_and(cost_ticks is not null or input_tokens + output_tokens = 0)
                               then sum(cost_ticks) end)
        from unnest(of_attempts));
end
$$;

create function needs_approval(t tasks) returns boolean language plpgsql stable as $$
begin
    return coalesce((
        select not bool_or(p.shared or p.owner_id = t.cleared_by) from placements p
        where p.agent_id = t.agent_id and t.home_id in ('', p.home_id)), false);
end
$$;

create function waiting_for(t tasks) returns text language plpgsql stable as $$
declare
    agent agents;
    machine machines;
    places text;
    owners text;
begin
    if t.hosted then
        return null;
    elsif t.machine_id is not null then
        select * into machine from machines where id = t.machine_id;
        return case when not machine.online then format('machine %s, which is offline', machine.name)
                    when t.status = 'queued' then format('machine %s to accept it', machine.name) end;
    elsif t.hold is not null then
        return t.hold;
    elsif t.after_task_id is not null then
        return 'the stopped task to save its work';
    elsif t.not_before is not null then
        return format('a retry at %s UTC', to_char(t.not_before at time zone 'utc', 'YYYY-MM-DD HH24:MI:SS'));
    end if;
    select * into agent from agents where id = t.agent_id;
    select min(p.name) || case when count(*) > 1 then format(' or %s more', count(*) - 1) else '' end,
           string_agg(distinct o.name, ' or ')
    into places, owners
    from placements p join actors o on o.id = p.owner_id
    where p.agent_id = t.agent_id and t.home_id in ('', p.home_id);
    if places is null then
        return concat('an online ', agent.runtime, ' runtime',
            ' on machine ' || (select name from machines where id = agent.machine_id),
            ' labelled ' || nullif(array_to_string(agent.labels, ', '), ''),
            case when t.home_id <> '' then ' on the machine that has its repository' end);
    elsif needs_approval(t) then
        return format('approval by %s, whose machine is private', owners);
    elsif (select count(*) from tasks where agent_id = t.agent_id and machine_id is not null) >= agent.slots then
        return format('a free slot: the agent is at its limit of %s at once', agent.slots);
    end if;
    return format('a free slot on machine %s, which is full or draining; older and more urgent tasks go first', places);
end
$$;

create view task_resources as
select t.*, s.private_to, json_build_object(
    'id', t.id, 'issue', i.key, 'title', coalesce(i.title, s.title), 'session_id', t.session_id,
    'agent', (select resource from actors where id = t.agent_id),
    'acting_for', (select resource from actors where id = t.sponsor_id),
    'trigger', t.trigger, 'priority', t.priority, 'status', t.status, 'outcome', t.outcome, 'attempt', t.attempt,
    'failure', t.failure, 'waiting_for', case when t.live then waiting_for(t) end,
    'needs_approval', t.status = 'queued' and t.machine_id is null and needs_approval(t),
    'machine', (select m.name from attempts a join machines m on m.id = a.machine_id
                where a.task_id = t.id and a.number = t.attempt),
    'branch', t.branch,
    'saved', not t.live and (t.status <> 'cancelled' and t.failure ->> 'code' is distinct from 'budget_exceeded' or (
        select count(*) = 0 from attempts a join machines m on m.id = a.machine_id and m.online
        where a.task_id = t.id and a.number = t.attempt and a.ended_at is null)),
    'usage', total_usage(array(select a from attempts a where a.task_id = t.id)),
    'created_at', t.created_at, 'started_at', t.started_at, 'finished_at', t.finished_at
) as resource
from tasks t
join sessions s on s.id = t.session_id
left join issues i on i.id = t.issue_id;

create view activity_resources as
select a.*, json_build_object(
    'seq', seq, 'session_id', session_id, 'task_id', task_id, 'attempt', attempt, 'type', type, 'body', body,
    'ephemeral', ephemeral, 'signal', signal, 'tool', tool, 'input', input, 'result', result, 'options', options,
    'url', url, 'created_at', created_at
) as resource
from activities a;

create view session_resources as
select s.*, t.live, json_build_object(
    'id', s.id, 'issue', i.key, 'title', coalesce(i.title, s.title),
    'agent', (select resource from actors where id = s.agent_id), 'private', s.private_to is not null,
    'state', case when s.question_seq is not null then 'awaiting_input'
                  when t.unresponsive and t.status = 'dispatched' then 'unresponsive'
                  when t.status = 'running' then 'active'
                  when t.live or t.id is null then 'pending'
                  when t.status = 'failed' then 'error'
                  else 'complete' end,
    'plan', s.plan,
    'question', (select resource from activity_resources where session_id = s.id and seq = s.question_seq),
    'latest', (select resource from activity_resources where session_id = s.id and seq = s.last_seq),
    'worktree', (select json_build_object('machine', name, 'path', s.worktree) from machines
                 where id = s.machine_id and s.worktree is not null),
    'branches', array(
        select json_build_object('repo', r.name, 'name', b.name, 'base', b.base, 'head', b.head, 'unmerged', b.unmerged)
        from branches b join repos r on r.id = b.repo_id where b.session_id = s.id and b.task_id is not null
        order by r.name),
    'task', (select resource from task_resources where id = s.task_id),
    'pending_prompts', (select count(*) from prompts where session_id = s.id and state = 'pending'),
    'last_seq', s.last_seq, 'taken_over_by', (select resource from actors where id = s.taken_over_by),
    'usage', total_usage(array(select a from tasks x join attempts a on a.task_id = x.id where x.session_id = s.id)),
    'created_at', s.created_at
) as resource
from sessions s
left join tasks t on t.id = s.task_id
left join issues i on i.id = s.issue_id;

create view agent_resources as
select a.*, x.name, x.active, json_build_object(
    'id', a.id, 'type', 'agent', 'name', x.name, 'runtime', a.runtime,
    'status', case when a.app_id is null and (select 1 from placements where agent_id = a.id limit 1) is null
                       then 'offline'
                   when (select 1 from sessions where agent_id = a.id and question_seq is not null limit 1) = 1
                       then 'blocked'
                   when (select 1 from tasks where agent_id = a.id and machine_id is not null limit 1) = 1
                     or (select 1 from tasks where agent_id = a.id and hosted and live limit 1) = 1
                       then 'working'
                   else 'idle' end,
    'owner', (select resource from actors where id = a.owner_id), 'private', a.private, 'model', a.model,
    'effort', a.effort, 'instructions', a.instructions, 'env', a.env_names, 'args', a.args,
    'mcp_servers', a.mcp_server_names, 'approval', a.approval, 'labels', a.labels,
    'machine', (select name from machines where id = a.machine_id), 'slots', a.slots,
    'fallback', (select resource from actors where id = a.fallback_id), 'archived', not x.active,
    'created_at', x.created_at
) as resource
from agents a
join actors x using (id);

create view runtime_resources as
select r.machine_id, r.kind, m.workspace_id, m.name as machine, json_build_object(
    'kind', r.kind, 'machine', m.name, 'online', m.online, 'version', r.version, 'state', r.state, 'detail', r.detail,
    'models', r.models, 'steerable', r.steerable
) as resource
from runtimes r
join machines m on m.id = r.machine_id and m.token_hash is not null;

create view machine_resources as
select m.*, json_build_object(
    'id', m.id, 'name', m.name, 'owner', (select resource from actors where id = m.owner_id),
    'shared', m.shared, 'online', m.online, 'draining', m.draining, 'enrolled', m.enrolment_id is not null,
    'sandboxed', m.sandboxed, 'hostname', m.hostname, 'platform', m.platform, 'version', m.version,
    'labels', m.labels, 'slots', m.slots, 'busy', (select count(*) from tasks where machine_id = m.id),
    'runtimes', array(select resource from runtime_resources where machine_id = m.id order by kind),
    'last_seen_at', m.renewed_at
) as resource
from machines m;

create view repo_resources as
select r.*, json_build_object(
    'id', id, 'name', name, 'path', path, 'url', url,
    'owner', (select resource from actors where id = r.owner_id), 'setup', setup, 'checks', checks,
    'copy_ignored', copy_ignored, 'checkpoints', checkpoints, 'created_at', created_at
) as resource
from repos r;

-- migrate: rollback
