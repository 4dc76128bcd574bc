-- name: only_repo
select id from (select id, count(*) over () as total from repos
                where workspace_id = :workspace_id and not removed) r
where total = 1;

-- name: open_session^
with session as (
    insert into sessions (workspace_id, agent_id, title, private_to)
    values (:workspace_id, :agent_id, :title, :private_to) returning *
), its_repos as (
    insert into branches (session_id, repo_id, name) select id, unnest(:repo_ids::uuid[]), '' from session
)
select * from session;

-- name: page
select resource, created_at::text as cursor from session_resources
where private_to = :actor_id and agent_id = coalesce(:agent_id, agent_id)
  and created_at < coalesce(:cursor::text::timestamptz, 'infinity')
order by created_at desc limit :limit;

-- name: hide!
-- Private to the system actor, whom nobody signs in as. The trigger `chat_deleted` then erases its words.
update sessions set private_to = :workspace_id, question_seq = null where id = :id;

-- name: transcript
select (select name from actors where id = author_id) as author, body
from (select author_id, body, created_at from prompts where session_id = :id and kind in ('chat', 'answer')
      union all
      select s.agent_id, a.body, a.created_at from sessions s join activities a on a.session_id = s.id
      where s.id = :id and a.type = 'response' and a.signal is null) lines
order by created_at;

-- name: repo_ids$
select array(select r.id from branches b join repos r on r.id = b.repo_id where b.session_id = :id and not r.removed);

-- name: continue_on_issue!
-- The issue's session starts from the chat's branches as they are now.
with handed_over as (
    insert into chat_handovers
    select session_id, :issue_id, repo_id, head from branches where session_id = :id and unmerged and head is not null
)
insert into sessions (workspace_id, issue_id, agent_id, predecessor_id)
select workspace_id, :issue_id, agent_id, id from sessions s
where id = :id and exists (select from branches where session_id = s.id and unmerged);

-- name: can_run_unasked$
-- The owner of a private machine cannot approve a chat that they may not read.
select exists (select from placements where agent_id = :agent_id and (shared or owner_id = :actor_id))
    or (select app_id from agents where id = :agent_id) is not null;
