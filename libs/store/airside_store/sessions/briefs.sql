-- name: facts^
select w.slug, w.name as workspace, w.guidance, s.title, s.spare, s.private_to is not null as private,
    s.home_id, s.resume_id, s.resume_runtime, a.sealed_secrets,
    (select name from actors where id = t.sponsor_id) as sponsor,
    to_jsonb(a) - 'sealed_secrets' || jsonb_build_object('name', (select name from actors where id = a.id)) as agent,
    (select 1 from attachments where issue_id in (s.issue_id, (select parent_id from issues where id = s.issue_id))
     limit 1) is not null as has_attachments,
    (select resource::jsonb from issue_resources where id = s.issue_id) as issue,
    (select concat(p.key, ': ', p.title, E'\n\n', left(p.body, 20000))
     from issues i join issues p on p.id = i.parent_id where i.id = s.issue_id) as parent,
    (select p.notes from issues i join projects p on p.id = i.project_id where i.id = s.issue_id) as project_notes,
    -- Only the members to whom the sponsor may give work.
    (select jsonb_build_object('name', q.name, 'instructions', q.instructions, 'members', array(
                select format('- %s (%s)', x.name, case when g.id is null then 'a person' else g.runtime || ' agent' end)
                from actors x left join agents g using (id)
                where x.id = any (q.member_ids) and x.active and x.id <> a.id
                  and (g.private is not true or g.owner_id = t.sponsor_id
                       or (select role from members where id = t.sponsor_id) <> 'member')
                order by lower(x.name)))
     from squads q where q.id = (select squad_id from issues where id = s.issue_id and delegate_id = a.id)) as squad,
    (select coalesce(jsonb_agg(jsonb_build_object('name', k.name, 'digest', v.digest, 'version', v.version)), '[]')
     from agent_skills x join skills k on k.id = x.skill_id join skill_versions v using (skill_id)
     where x.agent_id = a.id and v.version = x.version) as skills,
    -- The newest that fit. A mention brings only its own thread, and prompts are not said twice.
    (select coalesce(jsonb_agg(jsonb_build_object(
                'author', (select name from actors where id = c.author_id),
                'body', case when bytes <= :most_bytes then body end) order by seq), '[]')
     from (select c.*, sum(octet_length(c.body) + 100) over (order by c.seq desc) as bytes
           from comments c
           where c.issue_id = s.issue_id and c.body <> ''
             and not exists (select from prompts where comment_id = c.id and task_id = t.id)
             and (t.trigger <> 'mention' or s.agent_id = (select delegate_id from issues where id = s.issue_id)
                  or coalesce(c.parent_id, c.id) in (
                      select coalesce(m.parent_id, m.id) from prompts p join comments m on m.id = p.comment_id
                      where p.session_id = s.id and p.task_id = t.id))) c
     where bytes - octet_length(body) - 100 <= :most_bytes) as comments,
    (select coalesce(jsonb_agg(jsonb_build_object('author', author, 'body', left(body, 6000)) order by created_at), '[]')
     from ((select 'You' as author, body, created_at from activities
            where session_id = s.id and type = 'response' order by seq desc limit 20)
           union all
           (select 'You', coalesce(nullif(body, ''), concat('Ran ', tool, ' ', left(input::text, 300))), created_at
            from activities
            where session_id = s.id and task_id = t.id and t.attempt > 0 and s.resume_id is not null
              and not ephemeral and type in ('thought', 'action') order by seq desc limit 30)
           union all
           (select (select name from actors where id = author_id), body, created_at from prompts
            where session_id = s.id and state = 'delivered' and task_id <> t.id order by id desc limit 20)) lines
    ) as history
from tasks t
join sessions s on s.id = t.session_id
join agents a on a.id = t.agent_id
join workspaces w on w.id = t.workspace_id
where t.id = :task_id;
