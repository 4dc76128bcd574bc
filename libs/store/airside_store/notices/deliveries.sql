-- name: queue$
insert into deliveries (endpoint_id, channel, event, payload)
select id, channel, :event, :payload::json from endpoints
where id = :endpoint_id and workspace_id = :workspace_id and channel = 'webhook'
returning id;

-- name: show$
select resource from delivery_resources where id = :id;

-- name: add_mailboxes!
insert into endpoints (workspace_id, channel, member_id)
select m.workspace_id, 'email', m.id from members m join users u on u.id = m.user_id
where m.id = any (:member_ids::uuid[]) and u.email is not null
on conflict do nothing;

-- name: queue_notices$
with queued as (
    insert into deliveries (endpoint_id, channel, event, payload)
    select e.id, e.channel, n.type, n.resource
    from notice_resources n join endpoints e on e.member_id = n.member_id
    where n.id = any (:ids::bigint[]) and (:by_email::boolean or e.channel <> 'email')
      and n.type = any (chosen_types(n.member_id, e.channel))
    order by n.id
    returning true)
select count(*) from queued;

-- name: claim
update deliveries d set tries = tries + 1, due_at = now() + make_interval(secs => :seconds)
from endpoints e
where e.id = d.endpoint_id and d.id = any (array(
    select id from deliveries
    where due_at <= now() and channel = any (:channels::text[]) and endpoint_id <> all (:busy::uuid[])
    order by due_at limit :most for update skip locked))
returning d.id, d.endpoint_id, d.channel, d.payload, d.tries, e.workspace_id, e.url, e.sealed,
    e.enabled and coalesce((select active from actors where id = e.member_id), true) as enabled,
    (select u.email from members m join users u on u.id = m.user_id where m.id = e.member_id) as email;

-- name: record!
-- `tries` fences out a notifier that stalled until another took the delivery over.
update deliveries
set state = :state, attempts = attempts || jsonb_build_array(:attempt::jsonb),
    due_at = case when :state = 'pending' then now() + make_interval(secs => :seconds) end
where id = :id and tries = :tries and state = 'pending';

-- name: forget_endpoint!
delete from endpoints where id = :id;

-- name: disable_endpoint$
update endpoints set enabled = false where id = :id and enabled and events is not null returning name;

-- name: admins$
select array(select m.id from actors a join members m using (id) where a.workspace_id = :workspace_id and m.role <> 'member');

-- name: of_endpoint
select resource, seq as cursor from delivery_resources
where endpoint_id = :endpoint_id and seq < coalesce(:cursor::text::bigint, 9223372036854775807)
order by seq desc limit :limit;

-- name: of_member
select d.resource, d.seq as cursor
from endpoints e, lateral (
    select resource, seq from delivery_resources
    where endpoint_id = e.id and seq < coalesce(:cursor::text::bigint, 9223372036854775807)
    order by seq desc limit :limit) d
where e.member_id = :actor_id
order by d.seq desc limit :limit;

-- name: find
select id from deliveries where id between :low and :high and endpoint_id = :endpoint_id limit 2;

-- name: retry$
update deliveries set state = 'pending', tries = 0, due_at = now() where id = :id and state <> 'pending' returning true;
