-- One repository with a path on each machine
-- depends: 0081_earlier_work 0007_dispatch

-- migrate: apply
create table repo_paths (
    repo_id uuid not null references repos on delete cascade,
    home_id text not null,
    path text not null,
    member_id uuid not null references members,
    -- What its airside.toml said when the CLI last read it. It is only shown: a daemon reads the file for itself.
    file jsonb,
    created_at timestamptz not null default clock_timestamp(),
    primary key (repo_id, home_id)
);
insert into repo_paths (repo_id, home_id, path, member_id, created_at)
select id, home_id, path, owner_id, created_at from repos where path is not null;

drop view repo_resources;
alter table repos
    drop column path,
    drop column home_id,
    -- What its clones were cloned from, in one spelling. A repository that has a `url` has no paths.
    add column remote text,
    add constraint repos_source_check check (url is null or remote is null);
comment on constraint repos_source_check on repos is 'invalid: A repository that was added by URL has no other remote.';

-- A home's id is what lets a member add paths there, so a path is known by a digest of it.
create view path_resources as
select p.*, digest.id, sharing.private, json_build_object(
    'id', digest.id, 'path', p.path, 'member', (select resource from actors where id = p.member_id),
    'machine', (select name from machines m
                where m.home_id = p.home_id and m.token_hash is not null
                  and m.workspace_id = (select workspace_id from repos where id = p.repo_id)
                order by m.owner_id = p.member_id desc, m.online desc, m.name limit 1),
    'private', sharing.private, 'file', p.file
) as resource
from repo_paths p, left(encode(sha256(convert_to(p.home_id, 'utf8')), 'hex'), 16) digest (id),
     lateral (select (select 1 from machines where home_id = p.home_id and token_hash is not null and not shared limit 1)
                     is not null as private) sharing;

create view repo_resources as
select r.*, array(select home_id from repo_paths where repo_id = r.id) as homes, json_build_object(
    'id', id, 'name', name, 'path', (select path from repo_paths where repo_id = r.id order by created_at limit 1),
    'paths', array(select resource from path_resources where repo_id = r.id order by created_at),
    'url', url, 'remote', remote, 'folder', folder,
    'owner', (select resource from actors where id = r.owner_id), 'setup', setup, 'checks', checks, 'run', run,
    'setup_env', coalesce((select names from setup_secrets where repo_id = r.id and member_id = r.owner_id), '{}'),
    'members_setup_env', array(
        select json_build_object('member', (select resource from actors where id = s.member_id), 'names', names)
        from setup_secrets s where repo_id = r.id and member_id <> r.owner_id order by member_id),
    'copy_ignored', copy_ignored, 'checkpoints', checkpoints, 'created_at', created_at
) as resource
from repos r;

comment on column tasks.home_id is
    'Where it can run. Empty: anywhere. A home: there. "repos:" and ids: in any home that has a path for each.';

create function has_paths(home text, repo_ids uuid[]) returns boolean language plpgsql stable as $$
begin
    return (select count(*) from repo_paths where repo_id = any (repo_ids) and home_id = home) = cardinality(repo_ids);
end
$$;

-- Whether a task's `home_id` allows a home. It is inlined, so only a task with a choice of clones costs a lookup.
create function allows_home(wanted text, home text) returns boolean language sql stable as $$
    select case when starts_with(wanted, 'repos:') then has_paths(home, string_to_array(substr(wanted, 7), ',')::uuid[])
                else wanted in ('', home) end
$$;

-- The home in whose clone the issue was written, as by `airside run`.
alter table issues add column asked_from text;

-- As `placements` decides it, but counting machines that are offline.
create function may_use_home(agent uuid, home text) returns boolean language plpgsql stable as $$
begin
    return exists (
        select from agents a
        join machines m on m.workspace_id = a.workspace_id and m.home_id = home and m.token_hash is not null
        join runtimes r on r.machine_id = m.id and r.kind = a.runtime
        where a.id = agent and coalesce(a.machine_id, m.id) = m.id and m.labels @> a.labels
          and (m.shared or m.owner_id = a.owner_id));
end
$$;

-- The `home_id` of a session's next task. Among several clones it takes the first that it can of: the one with the work
-- that it takes over, the one with its worktree, the one that its issue was written in, and any.
create or replace function home_of(session uuid) returns text language plpgsql stable as $$
declare
    repo_ids uuid[] := array(select r.id from session_repos x join repos r on r.id = x.repo_id and r.url is null
                             where x.session_id = session order by r.id);
    homes text[];
    s sessions;
    earlier text;
begin
    if repo_ids = '{}' then
        return '';
    end if;
    homes := array(select home_id from repo_paths where repo_id = any (repo_ids)
                   group by home_id having count(*) = cardinality(repo_ids));
    if cardinality(homes) = 1 then
        return homes[1];
    end if;
    select * into s from sessions where id = session;
    earlier := coalesce((select home_id from sessions where id = s.predecessor_id),
                        (select home_id from sessions where id = (select source_of(session))));
    return coalesce(
        case when earlier = any (homes) and may_use_home(s.agent_id, earlier) then earlier end,
        case when s.home_id = any (homes) then s.home_id end,
        (select asked_from from issues
         where id = s.issue_id and asked_from = any (homes) and may_use_home(s.agent_id, asked_from)),
        'repos:' || array_to_string(repo_ids, ','));
end
$$;

-- These three now ask `allows_home`, and an offer prefers the clone of the task's sponsor.
create or replace function needs_approval(t tasks) returns boolean language plpgsql stable as $$
begin
    return coalesce((
        select not bool_or(p.shared or p.owner_id = t.cleared_by) from placements p
        where p.agent_id = t.agent_id and allows_home(t.home_id, p.home_id)), false);
end
$$;

create or replace function waiting_for(t tasks) returns text language plpgsql stable as $$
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
    where p.agent_id = t.agent_id and allows_home(t.home_id, p.home_id);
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

create or replace function offer_tasks(workspace uuid, seconds float8, most int) returns setof offer language plpgsql as $$
declare
    head tasks;
    place record;
begin
    perform pg_advisory_xact_lock(hashtext('dispatch'), hashtext(workspace::text)),
            set_config('synchronous_commit', 'off', true);
    <<offering>>
    for i in 1..most loop
        for head in select * from queue_heads(workspace) order by rank loop
            continue when (select count(*) from tasks where agent_id = head.agent_id and machine_id is not null)
                          >= (select slots from agents where id = head.agent_id);
            -- The least busy of a few free machines, so that a large fleet is not counted through.
            select * into place from (
                select * from (
                    select c.*, (select count(*) from tasks where machine_id = c.machine_id) as busy
                    from (select p.machine_id, p.lease_id, p.slots,
                                 case when p.machine_id = head.passed_over_by then 2
                                      when p.home_id = (select home_id from sessions where id = head.session_id) then 0
                                      when starts_with(head.home_id, 'repos:') and p.owner_id = head.sponsor_id then 0
                                      else 1 end as preference
                          from placements p
                          where p.agent_id = head.agent_id and not p.draining and allows_home(head.home_id, p.home_id)
                            and (p.shared or p.owner_id = head.cleared_by)
                          order by preference, random() offset 0) c
                    offset 0) counted
                where busy < slots + 2 * (select spare from sessions where id = head.session_id)::int limit 8) free
            order by preference, busy::float8 / slots limit 1;
            continue when not found;
            update tasks
            set machine_id = place.machine_id, offered_until = clock_timestamp() + make_interval(secs => seconds),
                stranded_at = null
            where id = head.id and status = 'queued' and num_nonnulls(machine_id, hold, not_before) = 0
              and attempt = head.attempt and home_id = head.home_id;
            if found then
                return next (head.id, head.attempt + 1, place.machine_id, place.lease_id)::offer;
            end if;
            continue offering;
        end loop;
        return;
    end loop;
end
$$;

-- migrate: rollback
