-- name: autopilot_of$
select autopilot_id from autopilot_runs where session_id = :session_id;

-- name: pause_if_failing^
-- If its owner has left, the admins hear instead.
with latest as (
    select id, status, explanation, created_at from autopilot_run_states
    where autopilot_id = :id and (outcome is null or outcome = 'failed') and not live
    order by id desc limit :failures
)
update autopilots a
set paused = true, next_at = null,
    pause_reason = format('Its last %s runs failed. %s', :failures, (select explanation from latest order by id desc limit 1))
where id = :id and not paused
  and (select count(*) from latest where status = 'failed' and created_at > a.changed_at) = :failures
returning name, pause_reason,
    case when (select active from actors where id = a.owner_id) then array[owner_id]
         else array(select id from members where workspace_id = a.workspace_id and role <> 'member') end as told;
