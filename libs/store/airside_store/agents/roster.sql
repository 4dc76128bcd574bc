-- name: page
select resource, id as cursor from agent_resources
where workspace_id = :workspace_id and (active or :archived)
  and (:cursor::uuid is null or (lower(name), id) > (select lower(name), id from actors where id = :cursor))
order by lower(name), id limit :limit;

-- name: show$
select resource from agent_resources where id = :id and workspace_id = :workspace_id;

-- name: create$
with actor as (insert into actors (workspace_id, type, name) values (:workspace_id, 'agent', :name) returning id)
insert into agents (id, workspace_id, owner_id, runtime) select id, :workspace_id, :member_id, :runtime from actor
returning id;

-- name: lock^
select a.*, exists (
    select from machines m
    where m.workspace_id = a.workspace_id and m.owner_id = a.owner_id and not m.shared and m.token_hash is not null
) as owner_has_private_machine
from agents a where id = :id and workspace_id = :workspace_id for no key update;

-- name: names_something_else$
select lower(:name) = 'me' or exists (select from squads where workspace_id = :workspace_id and lower(name) = lower(:name));

-- name: update!
with actor as (
    update actors set name = coalesce(:name, name), active = coalesce(not :archived, active) where id = :id
)
update agents a
set sealed_secrets = :sealed_secrets,
    (private, runtime, model, effort, instructions, args, approval, env_names, mcp_server_names, labels, machine_id,
     allowed_machine_ids, slots, fallback_id) =
    (select private, runtime, model, effort, instructions, args, approval, env_names, mcp_server_names, labels,
            machine_id, allowed_machine_ids, slots, fallback_id
     from jsonb_populate_record(a, :changes))
where id = :id;

-- name: take_back_offers!
update tasks set machine_id = null, offered_until = null
where id = any (array(select id from tasks where agent_id = :id and machine_id is not null and status = 'queued'
                      for no key update skip locked));
