-- name: enabled
select id::text, version from connectors where enabled;

-- name: try_hold$
select pg_try_advisory_lock(hashtextextended('connector ' || :id::text, 0));

-- name: let_go!
select pg_advisory_unlock(hashtextextended('connector ' || :id::text, 0));

-- name: set_problem!
update connectors set problems = jsonb_strip_nulls(problems || jsonb_build_object(:part::text, :problem::text))
where id = :id and problems ->> :part is distinct from :problem;

-- name: lock_tokens$
select sealed from connector_tokens where connector_id = :id for no key update;

-- name: save_tokens!
update connector_tokens set sealed = :sealed where connector_id = :id;

-- name: repos
select name, url from repos where workspace_id = :workspace_id and not removed;
