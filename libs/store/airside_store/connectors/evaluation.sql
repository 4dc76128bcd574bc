-- name: slug$
select slug from workspaces where id = :workspace_id;

-- name: person_spoke!
update issues set automatic_wakes = 0 where id = :id and automatic_wakes > 0;
