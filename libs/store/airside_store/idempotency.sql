-- name: reserve$
-- A key lasts a day, and each new one sweeps up a few that have expired. A dead request gives up its key.
with expired as (
    delete from idempotency_keys where key = any (array(
        select key from idempotency_keys where created_at < now() - interval '1 day' and key <> :key
        limit 10 for update skip locked))
)
insert into idempotency_keys as k (key, request_hash) values (:key, :request_hash)
on conflict (key) do update set holder = excluded.holder, created_at = now()
where not k.committed and k.sealed_response is null and k.request_hash = excluded.request_hash
  and k.created_at < now() - make_interval(secs => :seconds)
returning holder;

-- name: recall^
select request_hash, sealed_response, committed and created_at < now() - make_interval(secs => :seconds) as answer_lost
from idempotency_keys where key = :key;

-- name: commit$
update idempotency_keys set committed = true, created_at = clock_timestamp() where key = :key and holder = :holder
returning true;

-- name: remember!
update idempotency_keys set sealed_response = :sealed_response where key = :key and holder = :holder;

-- name: forget!
delete from idempotency_keys where key = :key and holder = :holder and not committed;
