-- name: find
select *, (select app_id from agents where id = s.agent_id) from sessions s
where id between :low and :high and workspace_id = :workspace_id
  and (private_to is null or private_to = :actor_id or task_id = :task_id
       or (select app_id from agents where id = s.agent_id) = :actor_id)
limit 2;

-- name: lock_issue!
select from issues where id = :id for no key update;

-- name: lock^
select * from sessions where id = :id for no key update;

-- name: show$
select resource from session_resources where id = :id;

-- name: page
select resource, created_at::text as cursor from session_resources
where workspace_id = :workspace_id and coalesce(private_to, :actor_id) = :actor_id
  and created_at < coalesce(:cursor::text::timestamptz, 'infinity')
order by created_at desc limit :limit;

-- name: of_issue
select resource, created_at::text as cursor from session_resources
where issue_id = :issue_id and (not :only_live or live or question_seq is not null)
  and created_at < coalesce(:cursor::text::timestamptz, 'infinity')
order by created_at desc limit :limit;

-- name: live
select (select resource from session_resources where id = s.id), created_at::text as cursor
from (select id, created_at from sessions
      where id = any (array(
          select session_id from tasks where workspace_id = :workspace_id and live
          union
          select s.id from agents a join sessions s on s.agent_id = a.id
          where a.workspace_id = :workspace_id and s.question_seq is not null))
        and coalesce(private_to, :actor_id) = :actor_id and created_at < coalesce(:cursor::text::timestamptz, 'infinity')
      order by created_at desc limit :limit) s
order by created_at desc;

-- name: prompts
select json_build_object('id', id, 'kind', kind, 'author', (select resource from actors where id = p.author_id),
                         'body', body, 'state', state, 'task_id', task_id, 'created_at', created_at) as resource,
       id as cursor
from prompts p
where session_id = :session_id and id > coalesce(:cursor::text::bigint, 0)
order by id limit :limit;

-- name: slug$
select slug from workspaces where id = :workspace_id;
