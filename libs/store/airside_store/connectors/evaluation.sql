-- name: person_spoke!
update issues set automatic_wakes = 0 where id = :id and automatic_wakes > 0;

-- name: claim$
-- The connector is locked first, as it is by its removal.
select array(select seq from triggers where seq = any (:seqs::bigint[]) and outcome = 'pending' for no key update)
from (select from connectors where id = :connector_id for key share) connector;

-- name: record!
update triggers t set outcome = d.outcome, reason = d.reason, issue_id = d.issue_id
from jsonb_populate_recordset(null::triggers, :decided) d where t.seq = d.seq;

-- name: revive!
-- Follow-ups that arrived before the requests that they follow.
update triggers set outcome = 'pending'
where seq = any (array(
    select t.seq from triggers r, lateral (
        select seq from triggers
        where connector_id = r.connector_id and thread = r.thread and outcome = 'unaddressed'
          and happened_at >= r.happened_at and sealed is not null offset 0) t
    where r.seq = any (:seqs::bigint[]) and r.outcome = 'accepted'));

-- name: thread^
-- The agent that it talks to is the one whose pull request it is, or else the delegate.
select t.id, t.issue_id, s.id as session_id, coalesce(s.agent_id, i.delegate_id) as agent_id, s.task_id,
       q.signal, q.options, p.state as pull_state
from threads t
join issues i on i.id = t.issue_id
left join pull_requests p on p.thread_id = t.id
left join sessions s on s.issue_id = i.id and (s.id = p.session_id and p.state = 'open'
                                               or p.state is distinct from 'open' and s.agent_id = i.delegate_id)
left join lateral (select * from activities where session_id = s.id and seq = s.question_seq offset 0) q on true
where t.connector_id = :connector_id and t.key = :key;
