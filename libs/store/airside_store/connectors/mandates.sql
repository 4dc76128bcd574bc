-- name: record!
insert into mandates (issue_id, connector_id, sender_id, sender_name, sponsor_id, policy_version, scope, title, url)
select issue_id, :connector_id, sender_id, sender_name, sponsor_id, :policy_version, scope, title, url
from jsonb_to_recordset(:drafts)
    as d (issue_id uuid, sender_id text, sender_name text, sponsor_id uuid, scope text, title text, url text);

-- name: scope$
select scope from mandates where issue_id = :issue_id;

-- name: only_answers$
select true from tasks t join mandates m using (issue_id)
where t.id = :task_id and m.scope = 'answer' and t.issue_id is distinct from :unless_on;

-- name: confined_to$
-- The key of the only issue on which the task may write. It is empty for triage, and null if there is no such limit.
select case when exists (select from connectors where id = t.private_to) then ''
            else (select key from mandates m join issues i on i.id = m.issue_id
                  where m.issue_id = t.issue_id and m.scope = 'answer') end
from task_states t where t.id = :task_id;

-- name: show$
select json_build_object(
    'mandate', (
        select json_build_object(
            'connector', (select resource from actors where id = connector_id), 'sender', sender_id,
            'sender_name', sender_name, 'sponsor', (select resource from actors where id = sponsor_id),
            'policy_version', policy_version, 'scope', scope, 'url', url, 'created_at', created_at)
        from mandates where issue_id = :issue_id),
    'pull_requests', array(
        select json_build_object('number', p.number, 'url', p.url, 'state', p.state, 'branch', p.branch,
                                 'session_id', s.id, 'repo', (select name from repos where id = p.repo_id))
        from sessions s join pull_requests p on p.session_id = s.id where s.issue_id = :issue_id order by p.created_at),
    'forges', array(
        select r.name from issue_repos x join repos r on r.id = x.repo_id
        join connectors c on c.repo_id = r.id and (c.traits ->> 'forge')::boolean and c.enabled
        where x.issue_id = :issue_id order by 1));
