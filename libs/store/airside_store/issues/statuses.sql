-- name: find^
select name, category, resource from status_resources
where workspace_id = :workspace_id and lower(translate(name, ' -', '__')) = lower(translate(:name, ' -', '__'));

-- name: names$
select string_agg(name, ', ' order by name) from statuses where workspace_id = :workspace_id;

-- name: page
-- In the order of a board: by category, and there the built-in one first.
select resource, cursor
from status_resources, concat(array_position(:categories::text[], category), nullif(name, category)) cursor
where workspace_id = :workspace_id and cursor > coalesce(:cursor, '')
order by cursor limit :limit;

-- name: create!
insert into statuses (workspace_id, name, category) values (:workspace_id, :name, :category);

-- name: rename!
with closing as (
    update tasks set closes_as = :new_name where workspace_id = :workspace_id and live and closes_as = :name
)
update statuses set name = :new_name where workspace_id = :workspace_id and name = :name;

-- name: vacate$
with moved as (
    update issues set status = category, updated_at = now() where workspace_id = :workspace_id and status = :name
    returning id
)
select array(select id from moved);

-- name: delete!
with deleted as (delete from statuses where workspace_id = :workspace_id and name = :name returning category)
update tasks set closes_as = (select category from deleted)
where workspace_id = :workspace_id and live and closes_as = :name;
