-- name: find^
select * from squad_resources where workspace_id = :workspace_id and (lower(name) = lower(:name) or id = :id);

-- name: page
select resource, lower(name) as cursor from squad_resources
where workspace_id = :workspace_id and lower(name) > coalesce(:cursor, '')
order by lower(name) limit :limit;

-- name: names_an_actor$
select lower(:name) = 'me' or exists (
    select from actors where workspace_id = :workspace_id and lower(name) = lower(:name) and type in ('member', 'agent'));

-- name: create$
insert into squads (workspace_id, owner_id, name, leader_id, member_ids, instructions)
select :workspace_id, :actor_id, name, leader_id, member_ids, instructions from jsonb_populate_record(null::squads, :columns)
returning id;

-- name: update!
update squads s
set (name, leader_id, member_ids, instructions) = (
    select name, leader_id, member_ids, instructions from jsonb_populate_record(s, :columns))
where id = :id;

-- name: delete!
delete from squads where id = :id;
