-- name: enter$
-- Gives the agents that were not rivals already.
with entered as (
    insert into sessions (workspace_id, issue_id, agent_id, part)
    select :workspace_id, :issue_id, agent_id, 'rival' from unnest(:agent_ids::uuid[]) agent_id
    on conflict (issue_id, agent_id) do update set part = 'rival' where sessions.part is distinct from 'rival'
    returning agent_id
)
select array(select agent_id from entered);

-- name: outcome$
select outcome from tasks where id = :id and not live;

-- name: set_aside_others$
with settled as (
    update sessions s set part = case when id <> :id then 'set_aside' end
    where issue_id = :issue_id
      and (id = :id or part = 'rival' or agent_id = (select delegate_id from issues where id = s.issue_id))
    returning id, agent_id
)
select array(select agent_id from settled where id <> :id);

-- name: only_delegate_failed$
select bool_or(t.is_delegate and t.status = 'failed') and bool_or(t.outcome = 'completed')
from sessions s join task_states t on t.id = s.task_id
where s.issue_id = :issue_id and s.part = 'rival';
