-- name: record$
insert into session_hosts (session_id, host)
select :session_id, :host where (select count(*) from session_hosts where session_id = :session_id) < :most
on conflict do nothing returning true;

-- name: state^
-- The hosts that still wait for a member, with the session's latest task and the machine that has it or last had it.
select array(select host from session_hosts where session_id = s.id and allowed_by is null order by created_at) as refused,
    t.id as task_id, t.attempt, t.hosted, t.machine_id, t.sponsor_id, t.status in ('dispatched', 'running') as at_work,
    m.lease_id, m.owner_id as machine_owner_id, (select name from actors where id = m.owner_id) as machine_owner,
    not m.shared as is_private, m.sandboxed is not false and t.hosted is not true as is_sandboxed,
    (select category in ('done', 'cancelled') from issues where id = s.issue_id) as is_closed
from sessions s
left join tasks t on t.id = s.task_id
left join machines m on m.id = coalesce(t.machine_id, s.machine_id)
where s.id = :session_id;

-- name: allow$
insert into session_hosts as h (session_id, host, allowed_by) values (:session_id, :host, :actor_id)
on conflict (session_id, host) do update set allowed_by = excluded.allowed_by where h.allowed_by is null
returning true;

-- name: disallow$
delete from session_hosts where session_id = :session_id and host = :host and allowed_by is not null returning true;
