-- name: find^
select * from budget_resources where workspace_id = :workspace_id and (lower(name) = lower(:name) or id = :id);

-- name: page
select resource, lower(name) as cursor from budget_resources
where workspace_id = :workspace_id and lower(name) > coalesce(:cursor, '')
order by lower(name) limit :limit;

-- name: create$
insert into budgets (workspace_id, owner_id, name, per, agent_id, project_id, cost_ticks, tokens, assumed_ticks_per_token)
select :workspace_id, :actor_id, name, per, agent_id, project_id, cost_ticks, tokens, assumed_ticks_per_token
from jsonb_populate_record(null::budgets, :columns)
returning id;

-- name: update!
-- A changed budget warns afresh.
with forgotten as (delete from budget_warnings where budget_id = :id)
update budgets b
set (name, per, agent_id, project_id, cost_ticks, tokens, assumed_ticks_per_token) = (
    select name, per, agent_id, project_id, cost_ticks, tokens, assumed_ticks_per_token
    from jsonb_populate_record(b, :columns))
where id = :id;

-- name: delete!
delete from budgets where id = :id;
