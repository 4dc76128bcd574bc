-- Sharing a machine takes an admin, and a private agent runs only where its owner chose
-- depends: 0082_repo_paths

-- migrate: apply
-- Its owner wants to share it, and no admin has answered.
alter table machines add column sharing_requested boolean not null default false,
    add check (not (shared and sharing_requested));

-- No admin agreed to what plain members have shared so far.
update machines m set shared = false, sharing_requested = enrolment_id is null
where shared and (select role from members where id = m.owner_id) = 'member';
update enrolments e set shared = false where shared and (select role from members where id = e.owner_id) = 'member';

-- The machines and enrolment tokens of other members to which the owner of a private agent entrusts it.
alter table agents add column allowed_machine_ids uuid[] not null default '{}';

-- Whether an agent, and so its secrets, may go to a machine. It is inlined into its callers.
create function may_place(a agents, m machines) returns boolean language sql immutable as $$
    select (a.machine_id is null or a.machine_id = m.id) and m.labels @> a.labels
       and (m.owner_id = a.owner_id
            or m.shared and (not a.private or a.machine_id is not null or m.id = any (a.allowed_machine_ids)
                             or coalesce(m.enrolment_id = any (a.allowed_machine_ids), false)))
$$;

create or replace view placements as
select a.id as agent_id, m.id as machine_id, m.name, m.home_id, m.owner_id, m.shared, m.slots, m.lease_id, m.draining
from agents a
join machines m on m.workspace_id = a.workspace_id and m.online
join runtimes r on r.machine_id = m.id and r.kind = a.runtime and r.state <> 'broken'
where may_place(a, m);

create or replace function may_use_home(agent uuid, home text) returns boolean language plpgsql stable as $$
begin
    return exists (
        select from agents a
        join machines m on m.workspace_id = a.workspace_id and m.home_id = home and m.token_hash is not null
        join runtimes r on r.machine_id = m.id and r.kind = a.runtime
        where a.id = agent and may_place(a, m));
end
$$;

drop view machine_resources;
create view machine_resources as
select m.*, json_build_object(
    'id', m.id, 'name', m.name, 'owner', (select resource from actors where id = m.owner_id),
    'shared', m.shared, 'sharing_requested', m.sharing_requested,
    'online', m.online, 'draining', m.draining, 'enrolled', m.enrolment_id is not null,
    'sandboxed', m.sandboxed, 'hostname', m.hostname, 'platform', m.platform, 'version', m.version,
    'labels', m.labels, 'slots', m.slots, 'busy', (select count(*) from tasks where machine_id = m.id),
    'runtimes', array(select resource from runtime_resources where machine_id = m.id order by kind),
    'last_seen_at', m.renewed_at
) as resource
from machines m;

drop view agent_resources;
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
    'allowed_machines', array(
        select name from machines where id = any (a.allowed_machine_ids) and token_hash is not null
        union select name from enrolments where id = any (a.allowed_machine_ids) and not revoked
        order by 1),
    'fallback', (select resource from actors where id = a.fallback_id), 'archived', not x.active,
    'created_at', x.created_at
) as resource
from agents a
join actors x using (id);

-- The key with which a home encrypts what its sessions keep between tasks. A daemon holds it only in memory.
create table home_keys (
    workspace_id uuid not null references workspaces on delete cascade,
    home_id text not null,
    sealed bytea not null,
    primary key (workspace_id, home_id)
);

-- migrate: rollback
