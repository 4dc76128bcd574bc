-- name: number_of$
select number from issues where id = :id and workspace_id = :workspace_id;

-- name: find^
select id, key from issues where workspace_id = :workspace_id and number = :number;

-- name: lock^
select * from issues where workspace_id = :workspace_id and number = :number for no key update;

-- name: lock_by_id^
select * from issues where id = :id and workspace_id = :workspace_id for no key update;

-- name: show^
select key, resource from issue_resources where workspace_id = :workspace_id and number = :number;
