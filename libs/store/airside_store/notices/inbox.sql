-- name: page
-- Compared as a pair, or a generic plan may walk all members' notices by id.
select resource, id as cursor from notice_resources
where member_id = :actor_id and archived >= :archived
  and (archived, id) < (:archived, coalesce(:cursor::text::bigint, 9223372036854775807))
order by archived desc, id desc limit :limit;

-- name: unread
select resource, id as cursor from notice_resources
where member_id = :actor_id and archived >= :archived and not read
  and (archived, id) < (:archived, coalesce(:cursor::text::bigint, 9223372036854775807))
order by archived desc, id desc limit :limit;

-- name: count$
select json_build_object('unread', count(*))
from (select from notices where member_id = :actor_id and not archived and not read order by id desc limit :most) unread;

-- name: show$
select resource from notice_resources where id = :id and member_id = :actor_id;

-- name: mark$
update notices set read = coalesce(:read::boolean, read or :archived::boolean is true), archived = coalesce(:archived, archived)
where id = :id and member_id = :actor_id returning true;

-- name: read_all$
with marked as (
    update notices set read = true
    where member_id = :actor_id and not archived and not read and id <= coalesce(:up_to::text::bigint, 9223372036854775807)
      and (:issue_id::uuid is null or issue_id = :issue_id)
    returning true)
select count(*) from marked;

-- name: archive_all$
with marked as (
    update notices set read = true, archived = true
    where member_id = :actor_id and not archived and id <= coalesce(:up_to::text::bigint, 9223372036854775807)
      and (:issue_id::uuid is null or issue_id = :issue_id)
    returning true)
select count(*) from marked;

-- name: subscription$
-- The notifier writes a row a moment after the act that earns it, so the plainest acts count at once.
with everyone as (
    select actor_id, subscribed from subscriptions where issue_id = :issue_id
    union all
    select unnest(array[creator_id, assignee_id, delegate_id]), true from issues where id = :issue_id
    union all
    (select author_id, true from comments where issue_id = :issue_id order by seq desc limit 5)
), subscribers as (select actor_id from everyone group by actor_id having bool_and(subscribed))
select json_build_object(
    'subscribed', :actor_id::uuid in (select actor_id from subscribers where actor_id is not null),
    'subscribers', array(
        select a.resource from subscribers s join actors a on a.id = s.actor_id
        where a.active and a.type in ('member', 'agent') order by lower(a.name)));

-- name: subscribe!
insert into subscriptions as s values (:issue_id, :actor_id, :subscribed, clock_timestamp())
on conflict (issue_id, actor_id) do update set subscribed = excluded.subscribed, since = excluded.since
where not (s.subscribed and excluded.subscribed);
