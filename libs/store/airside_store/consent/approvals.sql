-- name: find$
select array(
    select id from task_states t
    where id between :low and :high and workspace_id = :workspace_id
      and (private_to is null or private_to = :actor_id
           or exists (select from connectors where id = t.private_to)
              and (select owner_id from agents where id = t.agent_id) = :actor_id)
    limit 2);

-- name: task^
select * from tasks where id = :id;

-- name: machine^
-- The private machine that has the task, or else one that could take it: the caller's, if she has one.
select m.id, m.name, m.owner_id, m.shared, m.home_id, (select resource from actors where id = m.owner_id) as owner,
       (select slug from workspaces where id = m.workspace_id) as slug
from tasks t
join machines m on not m.shared and m.id = any (case
    when t.status = 'queued' then
        array(select machine_id from placements p where p.agent_id = t.agent_id and allows_home(t.home_id, p.home_id))
    else array(select machine_id from attempts where task_id = t.id and number = t.attempt) end)
where t.id = :id
order by m.owner_id = :actor_id desc, m.home_id = (select home_id from sessions where id = t.session_id) desc, m.name
limit 1;

-- name: wanted$
-- The issues that the agent tried to read, as material.
select coalesce(jsonb_agg(jsonb_build_object(
    'id', i.id, 'key', i.key, 'title', i.title, 'body', i.body,
    'comments', array(
        select jsonb_build_object('id', c.id, 'body', c.body, 'author', (select resource from actors where id = c.author_id))
        from comments c where c.issue_id = i.id order by c.seq limit 200),
    'attachments', array(
        select jsonb_build_object('id', id, 'name', name) from attachments where issue_id = i.id order by created_at limit 200)
) order by i.number), '[]')
from issues i where i.id = any (:ids::uuid[]);

-- name: clear^
with prompts_cleared as (
    update prompts set cleared_by = :actor_id where session_id = :session_id and id = any (:prompt_ids::bigint[])
)
update tasks t set cleared_by = :actor_id, wanted_ids = '{}' where id = :id
returning id as task_id, attempt, hosted, machine_id, (select lease_id from machines where id = t.machine_id);

-- name: withdraw$
-- Tells whether the task still has a prompt that the caller wrote or approved.
with withdrawn as (
    update prompts set state = 'withdrawn'
    where session_id = :session_id and id = any (:prompt_ids::bigint[]) and state = 'pending' and cleared_by <> :actor_id
), unwanted as (
    update tasks set wanted_ids = '{}' where id = :id
)
select exists (select from prompts
               where session_id = :session_id and task_id = :id and state <> 'withdrawn' and cleared_by = :actor_id);

-- name: await_owner$
-- The owner is asked again, even if she has approved an earlier version.
with asked_before as (
    delete from notices where task_id = :id and type = 'approval'
)
update tasks set cleared_by = workspace_id, machine_id = null, offered_until = null
where id = :id and status = 'queued' returning true;
