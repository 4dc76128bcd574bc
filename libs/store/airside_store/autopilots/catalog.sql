-- name: find^
select *, clock_timestamp() as now from autopilot_resources
where id = (select id from autopilots where workspace_id = :workspace_id and lower(name) = lower(:name)
            union all
            select id from autopilots where workspace_id = :workspace_id and id = :id
            limit 1);

-- name: lock!
select from autopilots where id = :id for no key update;

-- name: now$
select now();

-- name: page
select resource, lower(name) as cursor from autopilot_resources
where workspace_id = :workspace_id and lower(name) > coalesce(:cursor, '')
order by lower(name) limit :limit;

-- name: runs
select resource, id as cursor from autopilot_run_resources
where autopilot_id = :id and id < coalesce(:cursor::text::bigint, 9223372036854775807)
order by id desc limit :limit;

-- name: create$
insert into autopilots (workspace_id, owner_id, name, agent_id, squad_id, prompt, mode, cron, timezone, priority,
                        project_id, repo_ids, overlap, paused, next_at)
select :workspace_id, :actor_id, name, agent_id, squad_id, prompt, mode, cron, timezone, priority,
       project_id, repo_ids, overlap, paused, next_at
from jsonb_populate_record(null::autopilots, :columns)
returning id;

-- name: update!
update autopilots a
set (owner_id, name, agent_id, squad_id, prompt, mode, cron, timezone, priority, project_id, repo_ids, overlap, paused,
     pause_reason, next_at) = (
        select owner_id, name, agent_id, squad_id, prompt, mode, cron, timezone, priority, project_id, repo_ids, overlap,
               paused, case when paused then pause_reason end, next_at
        from jsonb_populate_record(a, :columns)),
    changed_at = clock_timestamp()
where id = :id;

-- name: set_secret!
update autopilots set sealed_secret = :sealed where id = :id;

-- name: delete!
delete from autopilots where id = :id;
