-- name: page
select resource, name as cursor from skill_resources
where workspace_id = :workspace_id and name > coalesce(:cursor, '') order by name limit :limit;

-- name: find^
select * from skill_resources where workspace_id = :workspace_id and (name = :name or id = :id);

-- name: versions
select json_build_object('version', version, 'description', description, 'files', files, 'created_at', created_at,
                         'author', (select resource from actors where id = v.author_id)) as resource,
       version as cursor
from skill_versions v
where skill_id = :id and version < coalesce(:cursor::text::int, 2147483647)
order by version desc limit :limit;

-- name: archive$
select archive from skill_versions where skill_id = :id and version = :version;

-- name: lock_or_create^
insert into skills as s (workspace_id, name, owner_id) values (:workspace_id, :name, :member_id)
on conflict (workspace_id, name) do update set name = excluded.name
returning *, (select digest from skill_versions where skill_id = s.id and version = s.version);

-- name: add_version$
-- Gives the agents that had the version before it.
with added as (
    insert into skill_versions (skill_id, version, description, files, digest, archive, author_id)
    values (:id, :version, :description, :files, :digest, :archive, :actor_id)
), latest as (
    update skills set version = :version where id = :id
)
select array(select agent_id from agent_skills where skill_id = :id and version = :version - 1);

-- name: delete!
delete from skills where id = :id;

-- name: attach!
insert into agent_skills values (:agent_id, :id, :version)
on conflict (agent_id, skill_id) do update set version = excluded.version;

-- name: detach!
delete from agent_skills where agent_id = :agent_id and skill_id = :id;
