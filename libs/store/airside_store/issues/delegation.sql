-- name: write^
update issues i
set assignee_id = :assignee_id, delegate_id = :delegate_id, updated_at = now(),
    former_delegate_id = coalesce(i.delegate_id, i.former_delegate_id),
    squad_id = case when :delegate_id = i.delegate_id then i.squad_id else :squad_id end,
    awaits_sub_issues = i.awaits_sub_issues and :delegate_id is not distinct from i.delegate_id,
    (delegated_by_id, sponsor_id, awaiting_start) = (
        select delegated_by_id, sponsor_id, awaiting_start from (values
            (1, :delegate_id::uuid is null, null::uuid, null::uuid, false),
            (2, :delegate_id = i.delegate_id, i.delegated_by_id, i.sponsor_id, i.awaiting_start),
            (3, true, :actor_id::uuid, :member_id::uuid, :delegate_id <> :actor_id)
        ) cases (precedence, applies, delegated_by_id, sponsor_id, awaiting_start)
        where applies order by precedence limit 1)
from issues previous
where i.id = :id and previous.id = i.id
returning i.*,
    jsonb_build_object('from', (select resource from actors where id = previous.assignee_id),
                       'to', (select resource from actors where id = i.assignee_id)) as assignee_change,
    jsonb_build_object('from', (select resource from actors where id = previous.delegate_id),
                       'to', (select resource from actors where id = i.delegate_id)) as delegate_change;

-- name: lead_squad^
update issues set squad_id = :squad_id, awaiting_start = delegate_id <> :actor_id where id = :id returning *;

-- name: hand_over!
-- A delegate that has delivered nothing, and is not about to, passes on what it was to start from.
insert into sessions (workspace_id, issue_id, agent_id, predecessor_id)
select workspace_id, issue_id, :agent_id,
       case when exists (select from tasks t join attempts a on a.task_id = t.id
                         where t.session_id = s.id and a.ended_at is null) then id
            else coalesce(predecessor_id, id) end
from sessions s where issue_id = :id and agent_id = :previous_id
on conflict (issue_id, agent_id) do update set predecessor_id = excluded.predecessor_id
where excluded.predecessor_id <> sessions.id;

-- name: carry_on^
update tasks set carries = case when issue_id = :id then carries else carries || :id::uuid end
where id = :task_id
returning *, issue_id is not distinct from :id as is_delegate;

-- name: already_started!
update issues set awaiting_start = false where id = :id;
