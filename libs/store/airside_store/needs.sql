-- name: page
-- A task is the concern of the member for whom it runs, and of the assignee of its issue.
with tasks_in_trouble as (
    select 'question' as kind, s.task_id,
           (select created_at from activities where session_id = s.id and seq = s.question_seq) as since
    from agents a join sessions s on s.agent_id = a.id and s.question_seq is not null
    where a.workspace_id = :workspace_id
    union all
    select 'stranded', id, stranded_at from tasks
    where stranded_at is not null and workspace_id = :workspace_id and failure ->> 'code' = 'runtime_offline'
    union all
    select 'failure', t.id, t.finished_at from tasks t
    where t.workspace_id = :workspace_id and t.status = 'failed' and not t.dismissed
), needs as (
    select n.kind, n.since, t.issue_id, t.session_id, null::uuid as machine_id, null::uuid as note_id
    from tasks_in_trouble n, lateral (select * from task_states where id = n.task_id offset 0) t
    where coalesce(t.private_to, :actor_id) = :actor_id
      and :actor_id in (t.sponsor_id, (select assignee_id from issues where id = t.issue_id))
    union all
    select 'approval', t.created_at, t.issue_id, t.session_id, mine.machine_id, null
    from queue_heads(:workspace_id) h,
         lateral (select machine_id from placements p
                  where p.agent_id = h.agent_id and allows_home(h.home_id, p.home_id) and p.owner_id = :actor_id
                  limit 1) mine,
         lateral (select * from waiting_tasks w
                  where w.workspace_id = :workspace_id
                    and (w.agent_id, w.home_id, w.cleared_by) = (h.agent_id, h.home_id, h.cleared_by) offset 0) t
    where needs_approval(h)
      and (select private_to is null or private_to = :actor_id or exists (select from connectors where id = private_to)
           from sessions where id = t.session_id)
    union all
    select 'approval', t.created_at, t.issue_id, t.session_id, m.id, null
    from machines m, lateral (select t from tasks t where machine_id = m.id and status <> 'queued' offset 0) x (task),
         lateral (select (x.task).*) t
    where m.workspace_id = :workspace_id and m.token_hash is not null and m.owner_id = :actor_id and not m.shared
      and holds_back(x.task, :actor_id)
    union all
    -- An agent that could not read an issue, and stopped to say so.
    select 'approval', t.created_at, t.issue_id, t.session_id, a.machine_id, null
    from tasks t, lateral (select * from attempts where task_id = t.id and number = t.attempt offset 0) a
    where t.workspace_id = :workspace_id and t.wanted_ids <> '{}' and t.outcome = 'parked' and a.voice = :actor_id
      and (select task_id = t.id and question_seq is not null from sessions where id = t.session_id)
    union all
    select case when automatic_wakes > :most_wakes then 'loop' else 'review' end, updated_at, id,
           (select id from sessions where issue_id = i.id and agent_id = i.delegate_id), null, null
    from issues i
    where assignee_id = :actor_id and category = 'in_review'
      and (select 1 from tasks where issue_id = i.id and finished_at is null limit 1) is null
    union all
    select 'loop', updated_at, id, null, null, null from issues
    where workspace_id = :workspace_id and automatic_wakes > 0 and automatic_wakes > :most_wakes
      and category not in ('in_review', 'done', 'cancelled') and coalesce(assignee_id, creator_id) = :actor_id
    union all
    select 'machine_offline', renewed_at, null, null, id, null from machines m
    where workspace_id = :workspace_id and token_hash is not null and owner_id = :actor_id and not online
      and (select 1 from tasks where machine_id = m.id limit 1) = 1
    union all
    select 'note', created_at, null, null, null, id from note_proposal_resources
    where workspace_id = :workspace_id and decider_id = :actor_id
), shown as (
    select * from (select *, concat(since, kind, issue_id, session_id, machine_id, note_id) collate "C" as cursor from needs) n
    where cursor > coalesce(:cursor, '') order by cursor limit :limit
)
select cursor, json_build_object(
    'kind', kind, 'since', since,
    'issue', (select resource from issue_resources where id = n.issue_id),
    'session', (select resource from session_resources where id = n.session_id),
    'task', (select resource from task_resources where id = (select task_id from sessions where id = n.session_id)),
    'machine', (select resource from machine_resources where id = n.machine_id),
    'note', (select resource from note_proposal_resources where id = n.note_id)
) as resource
from shown n order by cursor;
