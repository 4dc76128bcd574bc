-- name: state^
-- `cleared` is whether the prompt may go to the machine where the agent is at work.
select s.question_seq, (select key from activities where session_id = s.id and seq = s.question_seq) as question_key,
       t.id as task_id, t.status, t.attempt, t.hosted, t.machine_id, m.lease_id,
       c.cleared_by, coalesce(m.shared or m.owner_id = c.cleared_by, true) as cleared,
       coalesce((select asks from issues where id = s.issue_id), false) as issue_asks,
       (select asks from attempts where task_id = t.id and number = t.attempt) as attempt_asks,
       (select r.steerable from agents a join runtimes r on r.kind = a.runtime and r.machine_id = t.machine_id
        where a.id = s.agent_id) as steerable,
       (select 1 from prompts where session_id = s.id and state = 'pending' limit 1) is not null as has_pending
from sessions s
cross join lateral (select coalesce(sole_voice, :cleared_by) as cleared_by from workspaces where id = s.workspace_id) c
left join tasks t on t.id = s.task_id and t.finished_at is null
left join machines m on m.id = t.machine_id
where s.id = :session_id;

-- name: repo_named^
select id, name from repos where workspace_id = :workspace_id and not removed and lower(name) = lower(:name);

-- name: add!
with member_acted as (update issues set asks = false where id = :unmarked_issue_id)
insert into prompts (session_id, task_id, kind, arrives, author_id, sponsor_id, cleared_by, asks, comment_id, body, question_seq)
values (:session_id, :task_id, :kind, :arrives, :actor_id, :sponsor_id, :cleared_by, :asks, :comment_id, :body, :question_seq);

-- name: of_task
-- A prompt has the id of its comment, so one verdict covers both. A question is shown with another's answer to it.
-- In mid-task, a prompt that must ask is kept from an attempt that does not.
select jsonb_build_object(
    'id', coalesce(p.comment_id, md5(concat(p.session_id, p.id))::uuid), 'number', p.id, 'kind', p.kind, 'body', p.body,
    'voice', p.cleared_by, 'asks', p.asks, 'author', (select resource from actors where id = p.author_id),
    'question', (select jsonb_build_object(
                     'key', q.key, 'question', q.body, 'signal', q.signal, 'tool', q.tool, 'input', q.input,
                     'voice', (select voice from attempts
                               where task_id = q.task_id and number = q.attempt and voice = p.cleared_by))
                 from activities q where session_id = p.session_id and seq = p.question_seq)) as prompt
from (select *, sum(octet_length(body)) over (order by id) as bytes_so_far from prompts
      where session_id = :session_id and cleared_by = coalesce(:cleared_by, cleared_by)
        and (state = 'pending' or (:with_delivered and state = 'delivered' and task_id = :task_id))
        and (:with_delivered or not asks
             or (select asks from attempts where task_id = :task_id order by number desc limit 1) is not false)) p
where p.bytes_so_far <= :most_bytes
order by p.id;
