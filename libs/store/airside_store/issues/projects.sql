-- name: find^
select * from project_resources where workspace_id = :workspace_id and (lower(name) = lower(:name) or id = :id);

-- name: page
select resource, lower(name) as cursor from project_resources
where workspace_id = :workspace_id and lower(name) > coalesce(:cursor, '')
order by lower(name) limit :limit;

-- name: create$
insert into projects (workspace_id, name) values (:workspace_id, :name::text) returning id;

-- name: update!
update projects p
set (name, notes, lead_id, repo_ids) = (select name, notes, lead_id, repo_ids from jsonb_populate_record(p, :columns))
where id = :id;

-- name: delete!
delete from projects where id = :id;
