-- name: facts^
-- Each text lies in an object with the id of the row that it comes from, or with the `voice` of whoever wrote it.
select w.sole_voice, s.spare, s.private_to is not null as private, s.home_id, s.resume_id, s.resume_runtime, a.sealed_secrets,
    (select 1 from attachments where issue_id in (s.issue_id, i.parent_id) limit 1) is not null as has_attachments,
jsonb_build_object(
    'workspace', jsonb_build_object('id', w.id, 'slug', w.slug, 'name', w.name, 'guidance', w.guidance),
    'session', jsonb_build_object('id', s.id, 'title', s.title, 'voice', case when s.title is not null then
        (select cleared_by from prompts where session_id = s.id order by id limit 1) end),
    'sponsor', (select resource from actors where id = t.sponsor_id),
    'agent', to_jsonb(a) - 'sealed_secrets' || jsonb_build_object('name', (select name from actors where id = a.id)),
    'issue', case when i.id is not null then jsonb_build_object(
        'id', i.id, 'key', i.key, 'title', i.title, 'body', i.body, 'status', i.status, 'category', i.category,
        'priority', i.priority, 'due_date', i.due_date, 'base_branch', i.base_branch,
        'labels', array(select jsonb_build_object('id', id, 'name', name) from labels
                        where id = any (i.label_ids) order by lower(name))) end,
    'parent', (select jsonb_build_object('id', id, 'key', key, 'title', title, 'body', body) from issues where id = i.parent_id),
    'project', (select jsonb_build_object('id', id, 'notes', notes) from projects where id = i.project_id),
    -- Only the members to whom the sponsor may give work.
    'squad', (select jsonb_build_object('id', q.id, 'name', q.name, 'instructions', q.instructions, 'members', array(
                select jsonb_build_object('id', x.id, 'name', x.name, 'type', x.type, 'runtime', g.runtime)
                from actors x left join agents g using (id)
                where x.id = any (q.member_ids) and x.active and x.id <> a.id
                  and (g.private is not true or g.owner_id = t.sponsor_id
                       or (select role from members where id = t.sponsor_id) <> 'member')
                order by lower(x.name)))
     from squads q where q.id = i.squad_id and i.delegate_id = a.id),
    'skills', (select coalesce(jsonb_agg(jsonb_build_object(
                'id', md5(k.id || v.digest)::uuid, 'name', k.name, 'digest', v.digest, 'version', v.version,
                'voice', v.author_id)), '[]')
     from agent_skills x join skills k on k.id = x.skill_id join skill_versions v using (skill_id)
     where x.agent_id = a.id and v.version = x.version),
    -- The newest that fit. A mention brings only its own thread, and prompts are not said twice.
    'comments', (select coalesce(jsonb_agg(jsonb_build_object(
                'id', c.id, 'author', (select resource from actors where id = c.author_id),
                'body', case when bytes <= :most_bytes then body end) order by seq), '[]')
     from (select c.*, sum(octet_length(c.body) + 100) over (order by c.seq desc) as bytes
           from comments c
           where c.issue_id = s.issue_id and c.body <> ''
             and not exists (select from prompts where comment_id = c.id and task_id = t.id)
             and (t.trigger <> 'mention' or s.agent_id = i.delegate_id
                  or coalesce(c.parent_id, c.id) in (
                      select coalesce(m.parent_id, m.id) from prompts p join comments m on m.id = p.comment_id
                      where p.session_id = s.id and p.task_id = t.id))) c
     where bytes - octet_length(body) - 100 <= :most_bytes),
    'history', (select coalesce(jsonb_agg(jsonb_build_object(
                'id', s.id, 'author', (select resource from actors where id = author_id), 'body', left(body, 6000),
                'voice', coalesce(cleared_by, (select voice from attempts
                                               where task_id = lines.task_id and number = lines.attempt))
            ) order by created_at), '[]')
     from ((select null::uuid as author_id, body, created_at, null::uuid as cleared_by, task_id, attempt from activities
            where session_id = s.id and type = 'response' and (signal is null or attempt > 0)
            order by seq desc limit 20)
           union all
           (select null, coalesce(nullif(body, ''), concat('Ran ', tool, ' ', left(input::text, 300))), created_at,
                   null, task_id, attempt
            from activities
            where session_id = s.id and task_id = t.id and t.attempt > 0 and s.resume_id is not null
              and not ephemeral and type in ('thought', 'action') order by seq desc limit 30)
           union all
           (select author_id, body, created_at, cleared_by, null, null from prompts
            where session_id = s.id and state = 'delivered' and task_id <> t.id order by id desc limit 20)) lines)
) as material
from tasks t
join sessions s on s.id = t.session_id
join agents a on a.id = t.agent_id
join workspaces w on w.id = t.workspace_id
left join lateral (select * from issues where id = s.issue_id offset 0) i on true
where t.id = :task_id;

-- name: others_doing^
-- What a private machine would take over that is no text: the latest work that was done elsewhere on the branches
-- that the session starts from, and the repositories that someone else put on its issue.
select
    (select coalesce(jsonb_agg(work), '[]') from unnest(array[:session_id::uuid, source_of(:session_id)]) s (id), lateral (
         select jsonb_build_object('id', s.id, 'work', format(
             'What %s left on its branch on machine %s, in attempt %s of task %s. `airside issue diff` shows it.',
             (select name from actors where id = t.agent_id), (select name from machines where id = a.machine_id),
             a.number, left(t.id::text, 8))) as work
         from tasks t join attempts a on a.task_id = t.id
         where t.session_id = s.id and a.voice is distinct from :owner_id
         order by a.claimed_at desc limit 1) latest
     where exists (select from session_repos where session_id = :session_id)) as work,
    (select coalesce(jsonb_agg(jsonb_build_object(
                'id', x.issue_id, 'repo', (select name from repos where id = x.repo_id),
                'author', (select resource from actors where id = w.actor_id)) order by x.repo_id), '[]')
     from issue_repos x, lateral (
         select actor_id from wordings
         where subject_id = x.issue_id and field = 'repo_id' and digest = x.repo_id::text
           and voice is distinct from :owner_id limit 1) w
     where x.issue_id = :issue_id) as choices;

-- name: sole_voice$
select sole_voice from workspaces where id = :workspace_id;
