-- name: queue
insert into publications as x (connector_id, session_id, member_id)
select c.id, s.id, :member_id
from sessions s
join branches b on b.session_id = s.id and b.repo_id = coalesce(:repo_id, b.repo_id)
join connectors c on c.repo_id = b.repo_id and (c.traits ->> 'forge')::boolean
where s.id = :session_id and s.issue_id is not null and (
    b.unmerged and (:member_id::uuid is not null or exists (
        select from mandates m join issues i on i.id = m.issue_id
        where i.id = s.issue_id and m.scope = 'pull_request' and i.delegate_id = s.agent_id))
    or :member_id::uuid is null and exists (
        select from pull_requests
        where session_id = s.id and repo_id = b.repo_id and state <> 'closed' and not settled))
on conflict (connector_id, session_id) do update
set requests = x.requests + 1, not_before = now(), member_id = coalesce(excluded.member_id, x.member_id)
returning connector_id;

-- name: is_at_work$
select exists (select from tasks where session_id = :session_id and live);

-- name: next_work^
select x.connector_id, x.session_id, x.member_id, x.requests, x.attempts, x.not_before <= now() as is_due,
       s.issue_id, s.agent_id, i.key, t.sponsor_id, t.live, t.outcome,
       coalesce(nullif(m.title, ''), i.title) as title, m.url as origin,
       x.member_id is not null or p.state = 'open' or p.state = 'merged' and m.scope is null
           or (m.scope = 'pull_request' and i.delegate_id = s.agent_id) as wanted,
       i.category in ('done', 'cancelled') as is_closed,
       b.repo_id, b.name as branch, b.base, b.head, b.unmerged,
       (select body from activities where session_id = s.id and type = 'response' and signal is null
        order by seq desc limit 1) as response,
       p.thread_id, p.number, p.url, p.state, p.settled, p.head as pull_head,
       (p.branch, p.base) is not distinct from (b.name, b.base) as on_same_branch
from publications x
join connectors c on c.id = x.connector_id
join sessions s on s.id = x.session_id
join tasks t on t.id = s.task_id
join issues i on i.id = s.issue_id
join branches b on b.session_id = s.id and b.repo_id = c.repo_id
left join mandates m on m.issue_id = i.id
left join lateral (select * from pull_requests where session_id = s.id and repo_id = b.repo_id
                   order by created_at desc limit 1) p on true
where x.connector_id = :connector_id order by x.not_before limit 1;

-- name: finish!
delete from publications where connector_id = :connector_id and session_id = :session_id and requests = :requests;

-- name: postpone!
update publications set attempts = attempts + 1, error = :error, not_before = now() + make_interval(secs => :seconds)
where connector_id = :connector_id and session_id = :session_id;

-- name: save$
-- True if it is new.
insert into pull_requests (thread_id, connector_id, number, url, session_id, repo_id, branch, base, head)
values (:thread_id, :connector_id, :number, :url, :session_id, :repo_id, :branch, :base, :head)
on conflict (thread_id) do update
set session_id = :session_id, branch = :branch, base = :base, head = :head,
    state = replace(pull_requests.state, 'closed', 'open')
returning xmax = 0;

-- name: end^
update pull_requests p set state = :state where thread_id = :thread_id and state = 'open'
returning p.*, (select issue_id from sessions where id = p.session_id);

-- name: settle!
update pull_requests set settled = true, head = :head where thread_id = :thread_id;

-- name: open_numbers$
select array(select number from pull_requests where connector_id = :connector_id and state = 'open' order by 1);
