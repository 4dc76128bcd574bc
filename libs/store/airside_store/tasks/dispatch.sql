-- name: offer
select * from offer_tasks(:workspace_id, :seconds, :most);

-- name: workspaces_with_waiting_tasks$
with recursive found as (
    (select workspace_id from waiting_tasks order by workspace_id limit 1)
    union all
    select next.* from found f, lateral (
        select workspace_id from waiting_tasks where workspace_id > f.workspace_id order by workspace_id limit 1) next
)
select array(select workspace_id from found);

-- name: claim!
-- A task that had a choice of clones stays with this one, where its work will be.
update tasks set status = 'dispatched', attempt = :attempt, offered_until = null, unresponsive = false, failure = null,
    home_id = case when starts_with(home_id, 'repos:') then :home_id else home_id end
where id = :id and status = 'queued' and attempt = :attempt - 1;

-- name: open_attempt!
insert into attempts (task_id, number, machine_id, token_hash, movable, asks, voice)
values (:id, :attempt, :machine_id, :token_hash, :movable, :asks,
        coalesce(:owner_id, (select sole_voice from workspaces where id = :workspace_id)))
on conflict (task_id, number) do update set token_hash = excluded.token_hash;

-- name: state^
select * from task_states where id = :id;
