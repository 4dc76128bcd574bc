-- name: subscribe!
-- Someone who unsubscribed is brought back only by a later mention, assignment or comment of their own.
insert into subscriptions as s (issue_id, actor_id, subscribed, since)
select i.id, a.id, true, min(e.at)
from events e
join issues i on i.id = e.issue_id
cross join lateral (
    select e.actor_id where e.type in ('issue.created', 'comment.created')
    union all select (e.data #>> '{changes,assignee,to,id}')::uuid
    union all select (e.data #>> '{changes,delegate,to,id}')::uuid
    union all select jsonb_array_elements_text(e.data -> 'mentions')::uuid) named (id)
join actors a on a.id = named.id and a.type in ('member', 'agent')
where e.position = any (:positions::bigint[])
  and not exists (select from subscriptions x
                  where x.issue_id = i.id and x.actor_id = a.id and (x.subscribed or x.since > e.at))
group by i.id, a.id
on conflict (issue_id, actor_id) do update set subscribed = true, since = excluded.since where s.since < excluded.since;

-- name: tell
-- Each branch names those who should hear of an event. A member whom several name gets the most direct one.
with batch as (
    select e.*, i.id as live_issue_id, i.assignee_id, i.delegate_id,
           case when e.type like 'comment.%' then e.subject_id end as comment_id
    from events e left join issues i on i.id = e.issue_id
    where e.position = any (:positions::bigint[]) and (e.issue_id is null) = (i.id is null)
), of_tasks as (
    select e.position, t.session_id, t.id as task_id, t.sponsor_id, e.assignee_id,
           t.agent_id = e.delegate_id or t.trigger <> 'mention' as is_delegate,
           case when e.type = 'task.cancelled' then e.actor_id else t.agent_id end as actor_id,
           case when e.type = 'session.asked' then 'question'
                when t.outcome = 'parked' then 'task_parked'
                else replace(e.type, '.', '_') end as type,
           case e.type
               when 'session.asked' then (
                   select body from activities where session_id = t.session_id and seq = (e.data ->> 'seq')::int)
               when 'task.completed' then (select response from attempts where task_id = t.id and number = t.attempt)
               when 'task.cancelled' then t.outcome
               else concat_ws(' ', t.failure ->> 'message', t.failure ->> 'next_step') end as body
    from batch e
    join tasks t on t.id = case when e.type = 'session.asked' then (select task_id from sessions where id = e.subject_id)
                                else e.subject_id end
    where e.type like 'task.%' or e.type = 'session.asked'
), named (position, member_id, rank, type, body) as (
    select position, (data #>> '{changes,assignee,to,id}')::uuid, 1, 'assigned', null
    from batch where type = 'issue.updated'
    union all
    select position, jsonb_array_elements_text(data -> 'mentions')::uuid, 2, 'mentioned', null
    from batch where type like any ('{issue.%,comment.%}')
    union all
    -- The assignee hears of a delegate's last words, and of the status that follows, with the end of its task.
    select e.position, s.actor_id, 3, 'comment', null
    from batch e join subscriptions s on s.issue_id = e.issue_id and s.subscribed and s.since <= e.at
    where e.type = 'comment.created' and not (
        (s.actor_id, e.actor_id) is not distinct from (e.assignee_id, e.delegate_id) and exists (
            select from comments c
            join tasks t on t.id = c.task_id and t.issue_id = c.issue_id and t.status = 'completed'
            join attempts a on a.task_id = t.id and a.number = t.attempt and a.response = c.body
            where c.id = e.subject_id))
    union all
    select e.position, s.actor_id, 3, 'status', e.data #>> '{changes,status,to}'
    from batch e join subscriptions s on s.issue_id = e.issue_id and s.subscribed and s.since <= e.at
    where e.type = 'issue.updated' and e.data #> '{changes,status}' is not null
      and not (e.actor_id is not distinct from e.delegate_id
               and (s.actor_id = e.assignee_id or e.data ->> 'category' = 'in_progress'))
    union all
    select position, assignee_id, 1, type, body from of_tasks where is_delegate or type = 'question'
    union all
    -- Whoever asked for the work hears when it is stuck. With no issue, as in a chat, they hear of its end too.
    select t.position, coalesce(e.private_to, t.sponsor_id), 1, t.type, t.body
    from of_tasks t join batch e using (position)
    where e.issue_id is null or t.type in ('question', 'task_failed', 'task_stranded')
    union all
    select e.position, s.actor_id, 1, 'needs_person', null
    from batch e join subscriptions s on s.issue_id = e.issue_id and s.subscribed
    where e.type = 'issue.needs_person' and e.assignee_id is null
    union all
    select position, assignee_id, 1, 'needs_person', null from batch where type = 'issue.needs_person'
    union all
    select e.position, a.id, 1, 'notice', e.data ->> 'body'
    from batch e join actors a on a.workspace_id = e.workspace_id and jsonb_exists(e.data -> 'to', a.id::text)
    where e.type = 'notice'
)
insert into notices (member_id, type, actor_id, issue_id, session_id, task_id, comment_id, title, body, created_at)
select distinct on (e.position, m.id)
       m.id, n.type, coalesce(t.actor_id, e.actor_id), e.live_issue_id, t.session_id, t.task_id, e.comment_id,
       case when e.type = 'notice' then left(e.data ->> 'title', 500) end, left(n.body, 500), e.at
from named n
join batch e using (position)
left join of_tasks t using (position)
join actors m on m.id = n.member_id and m.type = 'member' and m.active and m.workspace_id = e.workspace_id
where m.id <> e.actor_id and m.id = coalesce(e.private_to, m.id)
order by e.position, m.id, n.rank
returning id, member_id, (select workspace_id from members where id = member_id);

-- name: ask_for_approval
-- An owner is asked once for each task. A change to a machine or an agent can affect any queue,
-- whose head speaks for all of its tasks.
with batch as (select * from events where position = any (:positions::bigint[])),
candidates as (
    select subject_id as id from batch where type like 'task.%'
    union
    select s.task_id from batch e join sessions s on s.id = e.subject_id where e.type = 'session.prompted'
    union
    select t.id
    from (select distinct workspace_id from batch where type like any ('{machine.%,agent.%}')) changed,
         lateral (select * from queue_heads(changed.workspace_id) h where needs_approval(h) offset 0) head
    join waiting_tasks t using (workspace_id, agent_id, home_id, cleared_by)
)
insert into notices (member_id, type, actor_id, issue_id, session_id, task_id, body, created_at)
select distinct p.owner_id, 'approval', t.agent_id, t.issue_id, t.session_id, t.id,
       case when t.sponsor_id = p.owner_id then 'It holds text that you did not write.'
            else format('Asked for by %s.', (select name from actors where id = t.sponsor_id)) end, now()
from tasks t
join sessions s on s.id = t.session_id
join placements p on p.agent_id = t.agent_id and allows_home(t.home_id, p.home_id) and not p.shared and p.owner_id <> t.cleared_by
where t.id = any (array(select id from candidates)) and t.status = 'queued' and t.machine_id is null and needs_approval(t)
  and coalesce(s.private_to, p.owner_id) = p.owner_id
union
-- What others say to an agent that is at work on a private machine.
select m.owner_id, 'approval', t.agent_id, t.issue_id, t.session_id, t.id, 'A message for it waits for you.', now()
from tasks t join machines m on m.id = t.machine_id and not m.shared
where t.id = any (array(select id from candidates)) and t.status <> 'queued' and holds_back(t, m.owner_id)
on conflict do nothing
returning id, member_id, (select workspace_id from members where id = member_id);
