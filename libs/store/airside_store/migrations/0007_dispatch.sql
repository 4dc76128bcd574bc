-- Locking a task, and offering tasks to machines
-- depends: 0006_session_resources

-- migrate: apply
create view task_states as
select t.*, s.private_to, s.question_seq, coalesce(i.delegate_id = t.agent_id, false) as is_delegate
from tasks t
join sessions s on s.id = t.session_id
left join issues i on i.id = t.issue_id;

-- Takes the locks in the one order that all transactions use, then reads what they protect.
create function lock_task(wanted uuid) returns setof task_states language plpgsql as $$
begin
    perform from issues where id = (select issue_id from tasks where id = wanted) for no key update;
    perform from sessions where id = (select session_id from tasks where id = wanted) for no key update;
    perform from tasks where id = wanted for no key update;
    return query select * from task_states where id = wanted;
end
$$;

-- How long each machine has not been heard from, leaving out the time when the server was down.
create view machine_silences as
select m.id, m.workspace_id, m.online,
       extract(epoch from now() - greatest(m.renewed_at, m.created_at, u.since))::float8 as seconds,
       m.enrolment_id is not null and not m.online
           and (select 1 from tasks where machine_id = m.id limit 1) is null as can_vanish
from machines m, uptime u
where m.token_hash is not null;

create function home_of(session uuid) returns text language plpgsql stable as $$
begin
    return (select coalesce(max(r.home_id), '') from session_repos x join repos r on r.id = x.repo_id
            where x.session_id = session);
end
$$;

create view waiting_tasks as
select * from tasks where status = 'queued' and machine_id is null and hold is null and not_before is null;

-- Tasks with the same agent, home and consent can run on the same machines, so they form one queue. Hopping
-- from head to head costs one index probe per queue, however long each is.
create function queue_heads(workspace uuid) returns setof tasks language sql stable as $$
    with recursive heads as (
        (select * from waiting_tasks where workspace_id = workspace
         order by workspace_id, agent_id, home_id, cleared_by, rank limit 1)
        union all
        select next.* from heads h, lateral (
            select * from waiting_tasks w
            where w.workspace_id = workspace
              and (w.agent_id, w.home_id, w.cleared_by) > (h.agent_id, h.home_id, h.cleared_by)
            order by w.workspace_id, w.agent_id, w.home_id, w.cleared_by, w.rank limit 1) next
    )
    select * from heads
$$;

create type offer as (task_id uuid, attempt int, machine_id uuid, lease_id uuid);

-- Reserves a slot for each task that can run, best rank first. One caller at a time per workspace counts slots.
create function offer_tasks(workspace uuid, seconds float8, most int) returns setof offer language plpgsql as $$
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
                                      else 1 end as preference
                          from placements p
                          where p.agent_id = head.agent_id and not p.draining and head.home_id in ('', p.home_id)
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
