-- name: matching
select * from actors
where workspace_id = :workspace_id and type = any (:types::text[]) and id = any (array(
    select :id::uuid
    union all
    select id from actors where workspace_id = :workspace_id and lower(name) = lower(:name)
    union all
    select m.id from users u join members m on m.user_id = u.id where lower(u.email) = lower(:name)))
order by created_at desc;

-- name: some_names$
select array(select name from actors where workspace_id = :workspace_id and type = any (:types::text[]) and active
             order by type, lower(name) limit 8);
