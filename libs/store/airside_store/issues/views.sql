-- name: find
select * from view_resources
where workspace_id = :workspace_id and (shared or owner_id = :actor_id) and (lower(name) = lower(:name) or id = :id);

-- name: show$
select resource from view_resources where id = :id;

-- name: page
select resource, cursor from view_resources, concat(lower(name), ' ', id) cursor
where workspace_id = :workspace_id and (shared or owner_id = :actor_id) and cursor > coalesce(:cursor, '')
order by cursor limit :limit;

-- name: create$
insert into views (workspace_id, owner_id, name, shared, query)
values (:workspace_id, :actor_id, :name::text, :shared, :query) returning id;

-- name: update!
update views set name = coalesce(:name::text, name), shared = coalesce(:shared, shared), query = coalesce(:query, query)
where id = :id;

-- name: delete!
delete from views where id = :id;
