-- name: want$
update tasks set wanted_ids = wanted_ids || :issue_id::uuid
where id = :task_id and :issue_id <> all (wanted_ids) and cardinality(wanted_ids) < 20 returning true;

-- name: names_in$
-- Whatever has a name that occurs in the sentence.
select coalesce(jsonb_agg(jsonb_build_object('id', id, 'name', name)), '[]')
from (select id, name from actors where workspace_id = :workspace_id
      union all select id, name from statuses where workspace_id = :workspace_id and name <> category
      union all select id, name from labels where workspace_id = :workspace_id
      union all select id, name from projects where workspace_id = :workspace_id
      union all select id, name from repos where workspace_id = :workspace_id and not removed
      union all select id, name from squads where workspace_id = :workspace_id
      union all select id, name from skills where workspace_id = :workspace_id
      union all select id, name from autopilots where workspace_id = :workspace_id
      union all select id, name from machines where workspace_id = :workspace_id and token_hash is not null
      union all select id, name from attachments where workspace_id = :workspace_id
      union all select id, runtime from agents where workspace_id = :workspace_id) named
where strpos(:sentence, name) > 0;

-- name: is_own_work$
select bool_and(a.voice is not distinct from :voice)
from sessions s join tasks t on t.session_id = s.id join attempts a on a.task_id = t.id
where s.id between :low and :high;

-- name: file$
-- As it stands in the material of a brief.
select jsonb_build_object('id', id, 'name', name) from attachments where id = :attachment_id
union all
select jsonb_build_object('id', md5(k.id || v.digest)::uuid, 'name', k.name, 'voice', v.author_id)
from skills k join skill_versions v on v.skill_id = k.id and v.version = :version
where k.workspace_id = :workspace_id and k.name = :skill;
