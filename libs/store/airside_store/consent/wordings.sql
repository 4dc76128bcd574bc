-- name: of_subjects
-- Who wrote each text of these rows, and one member's verdicts. Statuses, repositories and projects are often named
-- without their ids, so the workspace's are always among them.
with subjects as (
    select :ids::uuid[] || :workspace_id::uuid || :owner_id::uuid
        || array(select id from issues where workspace_id = :workspace_id and number = any (:numbers::int[]))
        || array(select id from statuses where workspace_id = :workspace_id)
        || array(select id from repos where workspace_id = :workspace_id and not removed)
        || array(select id from projects where workspace_id = :workspace_id) as ids
)
select w.subject_id, w.field, w.digest, w.standing, w.voice, (select name from actors where id = w.actor_id) as author
from subjects, lateral (
    select subject_id, field, digest, standing, voice, actor_id from wordings
    where subject_id = any (ids) and (standing = 'wrote' or voice = :owner_id)
    union all
    -- An issue's field is its creator's until someone edits it.
    select i.id, t.field, text_digest(t.words), 'wrote', i.voice, i.creator_id
    from issues i, lateral (values ('title', i.title), ('body', i.body), ('base_branch', i.base_branch)) t (field, words)
    where i.id = any (ids) and t.words <> ''
      and (select 1 from wordings where subject_id = i.id and field = t.field and standing = 'wrote' limit 1) is null
    union all
    select id, 'body', text_digest(body), 'wrote', voice, author_id from comments where id = any (ids)
    union all
    select id, 'name', text_digest(name), 'wrote', voice, uploader_id from attachments where id = any (ids)
    union all
    select id, 'name', text_digest(name), 'wrote', case type when 'member' then id else :owner_id end, id
    from actors where id = any (ids) and type in ('member', 'system')
    union all
    select id, 'slug', text_digest(slug), 'wrote', :owner_id, null from workspaces where id = :workspace_id
    union all
    select b.session_id, 'branch', text_digest(b.name), 'wrote', a.voice, null
    from branches b join attempts a on (a.task_id, a.number) = (b.task_id, b.attempt) where b.session_id = any (ids)
) w;

-- name: record!
with keys as (select * from jsonb_to_recordset(:keys) k (subject_id uuid, field text, digest text)),
reversed as (
    delete from wordings w using keys k
    where (w.subject_id, w.field, w.digest) = (k.subject_id, k.field, k.digest)
      and w.voice = :actor_id and w.standing not in ('wrote', :standing)
)
insert into wordings (subject_id, field, digest, standing, voice, actor_id)
select subject_id, field, digest, :standing, :actor_id, :actor_id from keys on conflict do nothing;

-- name: foreign_secrets$
-- The fingerprint is of the ciphertext, so it changes with any value and tells nothing about one.
select coalesce(jsonb_agg(jsonb_build_object(
    'id', id, 'secrets', format(E'%s\n(The values are secret. Fingerprint %s.)', array_to_string(names, ', '),
                                left(encode(sha256(sealed), 'hex'), 32))) order by id), '[]')
from (select id, id as holder_id, env_names || mcp_server_names as names, sealed_secrets as sealed
      from agents where id = :agent_id
      union all
      -- A member with secrets of her own is not given the repository's.
      select r.id, s.member_id, s.names, s.sealed
      from repos r join setup_secrets s on s.repo_id = r.id and s.member_id = r.owner_id
      where r.id = any (:repo_ids::uuid[])
        and not exists (select from setup_secrets where repo_id = r.id and member_id = :owner_id and member_id <> r.owner_id)
     ) held
where names <> '{}' and exists (
    select from wordings
    where subject_id = held.id and field = 'sealed' and digest = holder_id::text and voice is distinct from :owner_id);

-- name: is_sole_voice$
select sole_voice = :owner_id from workspaces where id = :workspace_id;
