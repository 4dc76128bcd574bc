-- name: agents
select a.id, x.name, x.active, a.private, a.owner_id, o.name as owner, a.runtime, a.fallback_id,
       a.app_id is not null or (select 1 from placements where agent_id = a.id limit 1) is not null as online
from agents a join actors x using (id) join actors o on o.id = a.owner_id
where a.id = any (:ids::uuid[]) and a.workspace_id = :workspace_id
order by lower(x.name);

-- name: active_agent_ids$
select array(select id from actors where workspace_id = :workspace_id and type = 'agent' and active);

-- name: members$
select coalesce(jsonb_agg(a.resource order by lower(a.name)), '[]')
from actors a
where a.workspace_id = :workspace_id and a.type = 'member' and a.active;
