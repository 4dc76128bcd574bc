-- name: show$
select json_build_object('online', array(
    select r.resource from actors a join actors r using (id)
    where a.id = any (:ids::uuid[]) and a.workspace_id = :workspace_id and a.type = 'member' and a.active
    order by lower(a.name)));
