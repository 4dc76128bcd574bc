-- name: page
select resource, id as cursor from review_resources
where session_id = :session_id and id > coalesce(:cursor::text::bigint, 0)
order by id limit :limit;

-- name: show$
select resource from review_resources where id = :id;

-- name: patch$
select patch from diffs where session_id = :session_id and repo_id = :repo_id and path = :path;

-- name: add$
insert into reviews (session_id, author_id, heads, approves, body, comments)
values (:session_id, :actor_id, :heads, :approves, :body, :comments) returning id;
