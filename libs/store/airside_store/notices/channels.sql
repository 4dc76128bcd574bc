-- name: show$
select json_build_object(
    'email', chosen_types(m.id, 'email'), 'push', chosen_types(m.id, 'push'), 'apprise', chosen_types(m.id, 'apprise'),
    'email_address', (select email from users where id = m.user_id and :by_email::boolean),
    'apprise_service', (select name from endpoints where member_id = m.id and channel = 'apprise'),
    'browsers', (select count(*) from endpoints where member_id = m.id and channel = 'push'))
from members m where m.id = :actor_id;

-- name: choose!
insert into channel_choices values (:actor_id, :channel, :types)
on conflict (member_id, channel) do update set types = excluded.types;

-- name: set_apprise!
insert into endpoints (workspace_id, channel, member_id, name, sealed)
values (:workspace_id, 'apprise', :actor_id, :name, :sealed)
on conflict (member_id, channel, coalesce(url, '')) where member_id is not null
do update set name = excluded.name, sealed = excluded.sealed;

-- name: clear_apprise!
delete from endpoints where member_id = :actor_id and channel = 'apprise';

-- name: add_browser!
insert into endpoints (workspace_id, channel, member_id, url, sealed)
values (:workspace_id, 'push', :actor_id, :url, :sealed)
on conflict (member_id, channel, coalesce(url, '')) where member_id is not null
do update set sealed = excluded.sealed, created_at = excluded.created_at;

-- name: drop_old_browsers!
delete from endpoints where id = any (array(
    select id from endpoints where member_id = :actor_id and channel = 'push' order by created_at desc offset :keep));

-- name: remove_browser!
delete from endpoints where member_id = :actor_id and channel = 'push' and url = :url;
