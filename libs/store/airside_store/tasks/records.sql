-- name: find$
select array(
    select id from task_states
    where id between :low and :high and workspace_id = :workspace_id
      and (private_to is null or private_to = :actor_id or id = :task_id)
    limit 2);

-- name: show$
select resource from task_resources where id = :id;

-- name: page
select resource, created_at::text as cursor from task_resources
where workspace_id = :workspace_id and coalesce(private_to, :actor_id) = :actor_id
  and created_at < coalesce(:cursor::text::timestamptz, 'infinity')
order by created_at desc limit :limit;

-- name: live
select resource, created_at::text as cursor from task_resources
where workspace_id = :workspace_id and live and coalesce(private_to, :actor_id) = :actor_id
  and created_at < coalesce(:cursor::text::timestamptz, 'infinity')
order by created_at desc limit :limit;

-- name: of_issue
select resource, created_at::text as cursor from task_resources
where issue_id = :issue_id and (live or not :only_live) and created_at > coalesce(:cursor::text::timestamptz, '-infinity')
order by created_at limit :limit;

-- name: attempts
select json_build_object(
           'number', number, 'machine', (select name from machines where id = a.machine_id), 'failure', failure,
           'model', model, 'usage', total_usage(array[a]), 'given', given, 'claimed_at', claimed_at, 'ended_at', ended_at
       ) as resource,
       number as cursor
from attempts a
where task_id = :id and number > coalesce(:cursor::text::int, 0)
order by number limit :limit;

-- name: raw_output
select json_build_object('attempt', attempt, 'text', text) as resource, id as cursor from raw_output
where task_id = :id and id > coalesce(:cursor::text::bigint, 0)
order by id limit :limit;
