-- name: page
select resource, lower(name) as cursor from connector_resources
where workspace_id = :workspace_id and lower(name) > coalesce(:cursor::text, '') order by lower(name) limit :limit;

-- name: find^
select * from connector_resources where workspace_id = :workspace_id and (lower(name) = lower(:name) or id = :id);

-- name: load^
select * from connectors where id = :id;

-- name: lock^
select * from connectors where id = :id for no key update;

-- name: only_repo$
select min(id::text) from repos where workspace_id = :workspace_id and not removed having count(*) = 1;

-- name: create$
with actor as (
    insert into actors (workspace_id, type, name) values (:workspace_id, 'app', :columns::jsonb ->> 'name') returning id
), tokens as (
    insert into connector_tokens (connector_id) select id from actor
)
insert into connectors (id, workspace_id, kind, sponsor_id, sealed_settings, name, traits, shown_settings, agent_id,
                        repo_id, scope, allow, triage_agent_id, policy, poll_seconds, enabled)
select actor.id, :workspace_id, :kind, :actor_id, :sealed, c.*
from actor, jsonb_to_record(:columns) c (name text, traits jsonb, shown_settings jsonb, agent_id uuid, repo_id uuid,
                                         scope text, allow text[], triage_agent_id uuid, policy text,
                                         poll_seconds float8, enabled boolean)
returning id;

-- name: update!
with actor as (update actors set name = :columns::jsonb ->> 'name' where id = :id)
update connectors c
set (name, traits, shown_settings, agent_id, repo_id, scope, allow, triage_agent_id, policy, poll_seconds, enabled) = (
        select name, traits, shown_settings, agent_id, repo_id, scope, allow, triage_agent_id, policy, poll_seconds, enabled
        from jsonb_populate_record(c, :columns)),
    sealed_settings = :sealed, sponsor_id = :actor_id, problems = '{}', version = version + 1,
    policy_version = policy_version + :new_policy
where id = :id;

-- name: remove!
with actor as (update actors set active = false where id = :id)
delete from connectors where id = :id;

-- name: restart!
update connectors set version = version + 1, problems = '{}' where id = :id;
