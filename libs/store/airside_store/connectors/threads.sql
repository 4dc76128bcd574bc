-- name: remember^
insert into threads as t (connector_id, key, sealed_address, issue_id, spoke_at)
values (:connector_id, :key, :sealed, :issue_id, case when :spoke then clock_timestamp() end)
on conflict (connector_id, key) do update
set issue_id = coalesce(:issue_id, t.issue_id), quiet_until = null,
    spoke_at = coalesce(excluded.spoke_at, t.spoke_at)
returning id, connector_id, sealed_address;

-- name: readdress!
update threads set sealed_address = :sealed where id = :id;

-- name: first_of_issue^
select t.id, t.connector_id from threads t
where t.issue_id = :issue_id and not exists (select from pull_requests where thread_id = t.id) limit 1;

-- name: live
select t.key, t.sealed_address from threads t join issues i on i.id = t.issue_id
where t.connector_id = :connector_id
  and (i.category not in ('done', 'cancelled') or i.updated_at > now() - interval '14 days');

-- name: queue!
with dropped as (
    delete from replies where thread_id = :thread_id and attempts = 0 and kind = any (:stale::text[])
), hurried as (
    update threads set quiet_until = null
    where id = :thread_id and quiet_until is not null and :kind <> all (:progress::text[])
)
insert into replies (connector_id, thread_id, kind, text, data) values (:connector_id, :thread_id, :kind, :text, :data);

-- name: claim_replies
-- The first of each thread. The attempt is counted before it is made, since it may arrive without our knowing.
-- It passes over locked rows, since waiting for one would deadlock with the removal of its connector.
update replies r set attempts = attempts + 1
from threads t
where t.id = r.thread_id and r.seq = any (array(
    select seq from replies x
    where connector_id = :connector_id and not_before <= now()
      and seq = (select min(seq) from replies where thread_id = x.thread_id)
      and (select quiet_until is null or quiet_until <= now() from threads where id = x.thread_id)
    order by seq limit :most for no key update skip locked))
returning r.*, t.key, t.sealed_address, t.issue_id;

-- name: sent!
with gone as (delete from replies where seq = :seq returning thread_id)
update threads t set quiet_until = now() + make_interval(secs => :quiet) from gone
where t.id = gone.thread_id and :quiet::float8 > 0
  and not exists (select from replies where thread_id = t.id and kind <> all (:progress::text[]));

-- name: postpone!
update replies set error = :error, not_before = now() + make_interval(secs => :seconds) where seq = :seq;

-- name: any_unsent$
select 1 from replies where connector_id = :connector_id order by seq limit 1;
