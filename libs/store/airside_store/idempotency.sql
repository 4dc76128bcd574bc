-- name: reserve$
-- A key lasts a day. Each new one sweeps up a few that have expired.
with expired as (
    delete from idempotency_keys where key = any (array(
        select key from idempotency_keys where created_at < now() - interval '1 day' and key <> :key
        limit 10 for update skip locked))
)
insert into idempotency_keys (key, request_hash) values (:key, :request_hash) on conflict do nothing returning true;

-- name: recall^
select request_hash, sealed_response from idempotency_keys where key = :key;

-- name: remember!
update idempotency_keys set sealed_response = :sealed_response where key = :key;

-- name: forget!
delete from idempotency_keys where key = :key;
