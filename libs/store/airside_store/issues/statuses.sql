-- name: find^
select name, category from statuses
where workspace_id = :workspace_id and lower(translate(name, ' -', '__')) = lower(translate(:name, ' -', '__'));

-- name: names$
select string_agg(name, ', ' order by name) from statuses where workspace_id = :workspace_id;
