-- name: find^
select * from label_resources where workspace_id = :workspace_id and (lower(name) = lower(:name) or id = :id);

-- name: page
select resource, lower(name) as cursor from label_resources
where workspace_id = :workspace_id and lower(name) > coalesce(:cursor, '')
order by lower(name) limit :limit;

-- name: create$
insert into labels (workspace_id, name, color)
values (:workspace_id, :name::text, coalesce(:color, default_color(:name))) returning id;

-- name: update!
update labels set name = :name::text, color = :color where id = :id;

-- name: delete!
with deleted as (delete from labels where id = :id)
update issues set label_ids = array_remove(label_ids, :id) where label_ids <> '{}' and label_ids && array[:id::uuid];
