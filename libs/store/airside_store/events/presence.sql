-- name: show$
select json_build_object('online', array(
    select a.resource from actors a
    where a.id = any (:ids::uuid[]) and a.workspace_id = :workspace_id and a.type = 'member' and a.active
    order by lower(a.name)));
