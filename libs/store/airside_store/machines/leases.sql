-- name: holder^
select id, name, workspace_id, owner_id, shared, home_id, enrolment_id from machines
where id = :id and lease_hash = :lease_hash;

-- name: lock_home!
select pg_advisory_xact_lock(hashtext('home'), hashtext(:home_id));

-- name: is_anothers_home$
-- A home gets the work on its clones and sessions, so it stays with the member who was there first. A shared machine
-- may follow a revoked one that was shared, and hold other members' clones.
select m.home_id is distinct from :home_id and coalesce(
    (select bool_and(o.owner_id <> m.owner_id) from machines o
     where o.home_id = :home_id and o.workspace_id = m.workspace_id
       and not (m.shared and o.shared and o.token_hash is null) and (select active from actors where id = o.owner_id)),
    (select not m.shared and bool_and(p.member_id <> m.owner_id)
     from repos r, lateral (select member_id from repo_paths where repo_id = r.id and home_id = :home_id offset 0) p
     where r.workspace_id = m.workspace_id and not r.removed and (select active from actors where id = p.member_id)),
    false)
from machines m where m.id = :id;

-- name: open_lease$
update machines
set lease_id = gen_random_uuid(), lease_hash = :lease_hash, renewed_at = clock_timestamp(), online = false,
    draining = false, home_id = :home_id, hostname = :hostname, platform = :platform, version = :version,
    sandboxed = :sandboxed, sandbox = null, labels = :labels, slots = :slots
where id = :id and token_hash is not null and not (online and home_id <> :home_id)
returning lease_id;

-- name: take_back_offers!
update tasks set machine_id = null, offered_until = null
where id = any (array(select id from tasks where machine_id = :id and status = 'queued' for no key update skip locked));

-- name: renew
-- Need not wait for the disk: after a crash of PostgreSQL the clocks start again.
update machines m set renewed_at = clock_timestamp()
from unnest(:ids::text[], :lease_hashes::text[]) asked (id, lease_hash), lateral (
    select id, renewed_at from machines where id = asked.id::uuid and lease_hash = asked.lease_hash
    for no key update) previous
where m.id = previous.id
returning m.id, m.lease_hash, m.workspace_id, m.name, m.online, m.draining, m.sandbox,
    set_config('synchronous_commit', 'off', true),
    (select jsonb_agg(jsonb_build_object(
        'task_id', a.task_id, 'attempt', a.number, 'settled', a.claimed_at < previous.renewed_at,
        'live', t.attempt = a.number and t.status in ('dispatched', 'running'),
        'prompted', (select 1 from prompts where session_id = t.session_id and state = 'pending' limit 1) is not null))
     from attempts a, lateral (select * from tasks where id = a.task_id offset 0) t
     where a.machine_id = m.id and a.ended_at is null) as attempts,
    (select jsonb_agg(jsonb_build_object('task_id', id, 'attempt', attempt + 1))
     from tasks where machine_id = m.id and status = 'queued') as offers;

-- name: come_online!
update machines set online = true, draining = :draining, sandbox = :sandbox where id = :id and lease_hash = :lease_hash;

-- name: set_runtimes!
with found as (
    select distinct on (kind) * from jsonb_populate_recordset(null::runtimes, :runtimes)
), gone as (
    delete from runtimes where machine_id = :id and kind not in (select kind from found)
)
insert into runtimes select :id, kind, version, state, detail, models, steerable from found
on conflict (machine_id, kind) do update
set (version, state, detail, models, steerable) =
    (excluded.version, excluded.state, excluded.detail, excluded.models, excluded.steerable);

-- name: close!
update machines set online = false, lease_id = null, lease_hash = null where id = :id;

-- name: workspaces_with_silent_machines$
select array(
    select distinct workspace_id from machine_silences
    where (online and seconds > :lease::float8) or (can_vanish and seconds > :lease::float8 + :failover::float8));

-- name: expire
update machines m set online = false
where online and workspace_id = :workspace_id and renewed_at < now() - make_interval(secs => :lease::float8)
  and (select seconds from machine_silences where id = m.id) > :lease::float8
returning id, name;

-- name: vanished$
select array(select id from machine_silences
             where workspace_id = :workspace_id and can_vanish and seconds > :lease::float8 + :failover::float8);

-- name: note_uptime!
update uptime
set seen_at = now(), since = case when now() - seen_at > make_interval(secs => :gap) then now() else since end
returning set_config('synchronous_commit', 'off', true);
