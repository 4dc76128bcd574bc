-- name: heard_outside
-- Only the delegate, and an agent with a pull request, speak outside.
select e.type, e.subject_id, e.data, s.id as session_id, s.plan, t.streams,
       jsonb_build_object('id', t.id, 'connector_id', t.connector_id) as thread
from events e
cross join lateral (
    select x.id, x.connector_id, (c.traits ->> 'streams')::boolean as streams
    from threads x join connectors c on c.id = x.connector_id
    where x.issue_id = e.issue_id order by x.spoke_at desc nulls last limit 1) t
cross join lateral (
    select * from sessions where id = coalesce((select session_id from tasks where id = e.subject_id), e.subject_id)
    offset 0) s
where e.position = any (:positions::bigint[])
  and (s.agent_id = (select delegate_id from issues where id = e.issue_id)
       or exists (select from pull_requests where session_id = s.id and state = 'open'))
order by e.position;

-- name: activities
-- Of a run of thoughts and actions, the last is enough.
select * from activities
where session_id = :session_id and seq between :first and :last
  and (type in ('elicitation', 'error') or signal = 'stop' or :streams and type in ('thought', 'action') and seq = :last)
order by seq;

-- name: response$
select body from activities where session_id = :session_id and task_id = :task_id and type = 'response' and signal is null
order by seq desc limit 1;
