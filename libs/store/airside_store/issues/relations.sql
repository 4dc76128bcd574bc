-- name: take_turn!
-- Two links that are each harmless could close a cycle together.
select pg_advisory_xact_lock(hashtext('relations'), hashtext(:workspace_id));

-- name: tree^
-- `depth` is how many issues would lie above the deepest sub-issue.
with recursive above (id) as (
    select :parent_id::uuid
    union
    select (select parent_id from issues where id = above.id) from above where id is not null
), below (id, depth) as (
    select :id::uuid, 0
    union all
    select child, depth + 1 from below, unnest(array(select id from issues where parent_id = below.id)) child
)
select :id in (select id from above where id is not null) as is_cycle,
       (select count(id) from above) + (select max(depth) from below) as depth;

-- name: set_parent!
update issues set parent_id = :parent_id where id = :id;

-- name: waiting_on$
-- The issue itself, and all that it blocks, directly or not.
with recursive waiting (id) as (
    select :id::uuid
    union
    select unnest(array(select issue_id from blockers where blocker_id = waiting.id)) from waiting
)
select array(select id from waiting);

-- name: set_blockers!
with dropped as (delete from blockers where issue_id = :id and blocker_id <> all (:blocker_ids::uuid[]))
insert into blockers select :id, unnest(:blocker_ids::uuid[]) on conflict do nothing;
