-- name: raw_output$
-- Ids rise with age, so looking at the first few needs no index on the time.
with gone as (
    delete from raw_output where id = any (array(select id from raw_output order by id limit :most))
      and created_at < now() - :days::float8 * interval '1 day'
    returning true)
select count(*) from gone;

-- name: deliveries$
with gone as (
    delete from deliveries where seq = any (array(select seq from deliveries order by seq limit :most))
      and created_at < now() - :days::float8 * interval '1 day' and state <> 'pending'
    returning true)
select count(*) from gone;

-- name: notices$
with gone as (
    delete from notices where id = any (array(select id from notices order by id limit :most))
      and created_at < now() - :days::float8 * interval '1 day'
    returning true)
select count(*) from gone;

-- name: idempotency_keys$
with gone as (
    delete from idempotency_keys where key = any (array(
        select key from idempotency_keys where created_at < now() - interval '1 day' limit :most for update skip locked))
    returning true)
select count(*) from gone;

-- name: events$
-- `pruned` moves in the same statement, and never past a young event or one that a consumer has yet to handle.
with next as (
    select position, at < now() - :days::float8 * interval '1 day' as is_old from events
    where position > (select pruned from event_log) and position <= (select min(position) from consumers)
    order by position limit :most
), due as (
    select position from next where position < all (select min(position) from next where not is_old having count(*) > 0)
), gone as (
    delete from events where position = any (array(select position from due)) and type like any (:types::text[])
), moved as (
    update event_log set pruned = (select max(position) from due) where pruned < (select max(position) from due)
)
select count(*) from due;
