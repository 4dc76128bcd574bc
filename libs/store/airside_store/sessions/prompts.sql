-- name: state^
-- `cleared` is whether the sponsor may speak to the agent on the machine where it is at work.
select s.question_seq, (select key from activities where session_id = s.id and seq = s.question_seq) as question_key,
       t.id as task_id, t.status, t.attempt, t.hosted, t.machine_id, m.lease_id,
       coalesce(m.shared or m.owner_id = :sponsor_id, true) as cleared,
       (select r.steerable from agents a join runtimes r on r.kind = a.runtime and r.machine_id = t.machine_id
        where a.id = s.agent_id) as steerable,
       (select 1 from prompts where session_id = s.id and state = 'pending' limit 1) is not null as has_pending
from sessions s
left join tasks t on t.id = s.task_id and t.finished_at is null
left join machines m on m.id = t.machine_id
where s.id = :session_id;

-- name: repo_named^
select id, name from repos where workspace_id = :workspace_id and not removed and lower(name) = lower(:name);

-- name: add!
insert into prompts (session_id, task_id, kind, arrives, author_id, sponsor_id, cleared_by, comment_id, body, question_seq)
values (:session_id, :task_id, :kind, :arrives, :actor_id, :sponsor_id, :sponsor_id, :comment_id, :body, :question_seq);

-- name: for_task
select p.id, p.kind, p.body, p.question_seq, x.name as author, q.key, q.body as question, q.signal, q.tool, q.input
from (select *, sum(octet_length(body)) over (order by id) as bytes_so_far from prompts
      where session_id = :session_id and cleared_by = coalesce(:consent, cleared_by)
        and (state = 'pending' or (:with_delivered and state = 'delivered' and task_id = :task_id))) p
join actors x on x.id = p.author_id
left join lateral (select * from activities where session_id = p.session_id and seq = p.question_seq offset 0) q on true
where p.bytes_so_far <= :most_bytes
order by p.id;
