-- name: page
select resource, lower(name) as cursor from webhook_resources
where workspace_id = :workspace_id and lower(name) > coalesce(:cursor, '') order by lower(name) limit :limit;

-- name: find^
select id, name, resource from webhook_resources
where workspace_id = :workspace_id and (lower(name) = lower(:name) or id = :id);

-- name: count$
select count(*) from webhook_resources where workspace_id = :workspace_id;

-- name: create$
insert into endpoints (workspace_id, channel, name, url, events, enabled)
values (:workspace_id, 'webhook', :name, :url, :events, :enabled) returning id;

-- name: set_secret!
update endpoints set sealed = :sealed where id = :id and workspace_id = :workspace_id;

-- name: update!
update endpoints e
set (name, url, events, enabled) = (select trim(name), url, events, enabled from jsonb_populate_record(e, :changes))
where id = :id and workspace_id = :workspace_id;

-- name: remove!
delete from endpoints where id = :id and workspace_id = :workspace_id;

-- name: followers
-- What is private to a member never leaves. An agent's running output is a flood, so it goes only where it is named.
select e.workspace_id, e.position, array_agg(w.id) as endpoint_ids
from events e
join endpoints w on w.workspace_id = e.workspace_id and w.events is not null and w.enabled and w.created_at < e.at
where e.position = any (:positions::bigint[]) and e.private_to is null and e.type <> 'notice'
  and case when w.events = '{}' then e.type not in ('activity.created', 'task.used')
           else w.events && array[e.type, split_part(e.type, '.', 1) || '.*'] end
group by e.position
order by e.workspace_id, e.position;

-- name: queue!
insert into deliveries (endpoint_id, channel, event, payload)
select unnest(:endpoint_ids::uuid[]), 'webhook', :event, :payload::json;
