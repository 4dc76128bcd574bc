-- Who wrote each text that a task can be given, and what a machine's owner has approved
-- depends: 0022_attachments 0023_imports 0030_inbox 0040_skills 0070_connectors 0082_repo_paths 0090_distinct_names

-- migrate: apply
-- A `voice` is the member whose own words a text is. It is null for words that no member answers for: those of a
-- connector, a webhook, an import, or an agent that was not on a private machine.
alter table issues add column voice uuid;
alter table comments add column voice uuid;
alter table attachments add column voice uuid;
alter table attempts add column voice uuid;
-- The only member, until anyone else can write here. Until then all words are hers, and nothing is checked.
alter table workspaces add column sole_voice uuid;
alter table statuses add column id uuid not null default gen_random_uuid();
-- The issues whose text was withheld when its agent read them.
alter table tasks add column wanted_ids uuid[] not null default '{}';
create index tasks_wanting on tasks (workspace_id) where wanted_ids <> '{}';
create or replace view waiting_tasks as
select * from tasks where status = 'queued' and machine_id is null and hold is null and not_before is null;

-- An agent whose tool calls need approval wrote it, or wrote on it. Whoever acts on that must ask too.
alter table prompts add column asks boolean not null default false;
alter table issues add column asks boolean not null default false;
alter table attempts add column asks boolean not null default false;

comment on column tasks.cleared_by is 'The member whose private machine may be offered it. The workspace''s id is nobody.';
comment on column prompts.cleared_by is 'The member who wrote or approved it. The workspace''s id is nobody.';

-- One text in one field of one row, by its digest, and how a member stands to it.
create table wordings (
    subject_id uuid not null,
    field text not null,
    digest text not null,
    standing text not null check (standing in ('wrote', 'approved', 'declined')),
    voice uuid,
    actor_id uuid,
    unique nulls not distinct (subject_id, field, digest, standing, voice)
);

create function text_digest(words text) returns text language sql immutable strict
return encode(sha256(convert_to(words, 'utf8')), 'hex');

-- Every text in a row, at any depth, with its column. Ids, times and ciphertext are not text.
create function texts_of(fields jsonb) returns table (field text, words text) language sql immutable as $$
    select distinct key, leaf #>> '{}'
    from jsonb_each(fields), jsonb_path_query(value, 'strict $.** ? (@.type() == "string" && @ != "")') leaf
    where key !~ '(^|_)ids?$|_at$|_by$|^sealed|^(resource|file|sole_voice)$'
$$;

-- Records who changed which texts of a row. Its arguments are the column that holds the subject's id, and then the
-- columns to look at, if not all. It runs at commit, by when the transaction has said who is writing.
create function note_wordings() returns trigger language plpgsql as $$
declare
    after jsonb := to_jsonb(new);
    before jsonb := coalesce(to_jsonb(old), '{}');
    subject uuid := after ->> tg_argv[0];
    actor uuid := nullif(current_setting('airside.actor', true), '');
    speaker uuid := coalesce(
        (select sole_voice from workspaces where id = coalesce(after ->> 'workspace_id', after ->> 'id')::uuid),
        nullif(current_setting('airside.voice', true), '')::uuid);
begin
    if tg_op = 'INSERT' and speaker is null then
        speaker := (select owner_id from agents where id = subject);
    end if;
    select jsonb_object_agg(key, value), jsonb_object_agg(key, before -> key) into after, before
    from jsonb_each(after)
    where value is distinct from before -> key and (tg_nargs = 1 or key = any (tg_argv[1:]));
    with gone as (select * from texts_of(before) except select * from texts_of(after)),
    forgotten as (
        delete from wordings w using gone
        where subject_id = subject and w.field = gone.field and digest = text_digest(gone.words)
    )
    insert into wordings (subject_id, field, digest, standing, voice, actor_id)
    -- Adding to another's text, as accepting a note does, does not make it one's own.
    select subject, n.field, text_digest(n.words), 'wrote',
           case when not exists (
               select from gone g
               where g.field = n.field and strpos(n.words, g.words) > 0 and not exists (
                   select from workspaces where sole_voice = speaker
                   union all
                   select from wordings
                   where subject_id = subject and field = g.field and digest = text_digest(g.words)
                     and voice = speaker and standing <> 'declined'
                   union all
                   select from issues
                   where id = subject and voice = speaker and not exists (
                       select from wordings where subject_id = subject and field = g.field and standing = 'wrote'))
           ) then speaker end, actor
    from (select * from texts_of(after) except select * from texts_of(before)) n
    on conflict do nothing;
    return null;
end
$$;

-- Records each member who has changed a set of secrets, or put a repository on an issue. Airside's own doing, such as
-- sealing with a new key, is nobody's choice.
create function note_choice() returns trigger language plpgsql as $$
declare
    fields jsonb := to_jsonb(new);
    actor uuid := nullif(current_setting('airside.actor', true), '');
begin
    insert into wordings (subject_id, field, digest, standing, voice, actor_id)
    select (fields ->> tg_argv[0])::uuid, tg_argv[1], fields ->> tg_argv[2], 'wrote',
           nullif(current_setting('airside.voice', true), '')::uuid, id
    from actors where id = actor and type <> 'system'
    on conflict do nothing;
    return null;
end
$$;

-- Whether something waits for the owner of the private machine on which a task is at work.
create function holds_back(t tasks, owner uuid) returns boolean language plpgsql stable as $$
begin
    return t.wanted_ids <> '{}'
        or exists (select from prompts where session_id = t.session_id and state = 'pending' and cleared_by <> owner);
end
$$;

-- It now also says when a task at work has something held back.
create or replace function waiting_for(t tasks) returns text language plpgsql stable as $$
declare
    agent agents;
    machine machines;
    places text;
    owners text;
begin
    if t.hosted then
        return null;
    elsif t.machine_id is not null then
        select * into machine from machines where id = t.machine_id;
        return case when not machine.online then format('machine %s, which is offline', machine.name)
                    when t.status = 'queued' then format('machine %s to accept it', machine.name)
                    when not machine.shared and holds_back(t, machine.owner_id) then format(
                        'approval by %s, whose machine is private, of what others wrote; it works on meanwhile',
                        (select name from actors where id = machine.owner_id)) end;
    elsif t.hold is not null then
        return t.hold;
    elsif t.after_task_id is not null then
        return 'the stopped task to save its work';
    elsif t.not_before is not null then
        return format('a retry at %s UTC', to_char(t.not_before at time zone 'utc', 'YYYY-MM-DD HH24:MI:SS'));
    end if;
    select * into agent from agents where id = t.agent_id;
    select min(p.name) || case when count(*) > 1 then format(' or %s more', count(*) - 1) else '' end,
           string_agg(distinct o.name, ' or ')
    into places, owners
    from placements p join actors o on o.id = p.owner_id
    where p.agent_id = t.agent_id and allows_home(t.home_id, p.home_id);
    if places is null then
        return concat('an online ', agent.runtime, ' runtime',
            ' on machine ' || (select name from machines where id = agent.machine_id),
            ' labelled ' || nullif(array_to_string(agent.labels, ', '), ''),
            case when t.home_id <> '' then ' on the machine that has its repository' end);
    elsif needs_approval(t) then
        return format('approval by %s, whose machine is private', owners);
    elsif (select count(*) from tasks where agent_id = t.agent_id and machine_id is not null) >= agent.slots then
        return format('a free slot: the agent is at its limit of %s at once', agent.slots);
    end if;
    return format('a free slot on machine %s, which is full or draining; older and more urgent tasks go first', places);
end
$$;

-- A member who puts someone in a squad, or adds her clone to a repository, has taken on that name as it then is.
create function note_naming() returns trigger language plpgsql as $$
declare
    speaker uuid := nullif(current_setting('airside.voice', true), '');
    added uuid[] := array(select jsonb_array_elements_text(to_jsonb(new) -> 'member_ids')::uuid
                          except select jsonb_array_elements_text(to_jsonb(old) -> 'member_ids')::uuid);
begin
    insert into wordings (subject_id, field, digest, standing, voice, actor_id)
    select id, 'name', text_digest(name), 'approved', speaker, speaker
    from (select id, name from actors where id = any (added)
          union all select id, name from repos where id = (to_jsonb(new) ->> 'repo_id')::uuid) named
    where speaker is not null
    on conflict do nothing;
    return null;
end
$$;

create function note_company() returns trigger language plpgsql as $$
begin
    update workspaces
    set sole_voice = case when tg_table_name = 'members'
                           and (select count(*) from members where workspace_id = new.workspace_id) = 1 then new.id end
    where id = new.workspace_id and (sole_voice is not null or tg_table_name = 'members');
    return null;
end
$$;

-- What was stored before. A text is its author's where the database shows that nobody else can have changed it.
create temporary table only_members on commit drop as
select workspace_id, min(id::text)::uuid as id from members group by workspace_id having count(*) = 1;

update workspaces w set sole_voice = m.id from only_members m
where m.workspace_id = w.id
  and not exists (select from connectors where workspace_id = w.id)
  and not exists (select from agents where workspace_id = w.id and app_id is not null)
  and not exists (select from autopilots where workspace_id = w.id and sealed_secret is not null);

update issues i set voice = coalesce(w.sole_voice, i.creator_id) from workspaces w
where w.id = i.workspace_id and (w.sole_voice is not null or
    i.import_key is null and i.creator_id in (select id from members) and i.id not in (select issue_id from mandates)
    and not exists (
        select from (select issue_id, type, actor_id, data from events
                     union all select issue_id, type, actor_id, data from outbox) e
        where e.issue_id = i.id and e.type = 'issue.updated' and e.actor_id <> i.creator_id
          and e.data -> 'changes' ?| '{title,body,base_branch}'));

update attempts a set voice = coalesce(w.sole_voice, m.owner_id) from machines m join workspaces w on w.id = m.workspace_id
where m.id = a.machine_id and (w.sole_voice is not null or not m.shared);

update comments c
set voice = coalesce(w.sole_voice, (select id from members where id = c.author_id),
                     (select a.voice from tasks t join attempts a on a.task_id = t.id and a.number = t.attempt
                      where t.id = c.task_id))
from issues i join workspaces w on w.id = i.workspace_id
where i.id = c.issue_id and (w.sole_voice is not null or i.import_key is null);

update attachments a set voice = coalesce(w.sole_voice, (select id from members where id = a.uploader_id))
from workspaces w where w.id = a.workspace_id;

update prompts p set cleared_by = c.workspace_id from connectors c where c.id = p.author_id and p.state = 'pending';

insert into wordings (subject_id, field, digest, standing, voice, actor_id)
select r.id, t.field, text_digest(t.words), 'wrote', r.voice, r.voice
from (select id, owner_id, to_jsonb(x) from agents x
      union all select id, owner_id, jsonb_build_object('name', name) from agents join actors using (id)
      union all select id, owner_id, to_jsonb(x) from repos x
      union all select repo_id, member_id, to_jsonb(x) from repo_paths x
      union all select id, owner_id, to_jsonb(x) from autopilots x
      union all select x.id, m.id, to_jsonb(x) from workspaces x join only_members m on m.workspace_id = x.id
      union all select x.id, m.id, to_jsonb(x) from squads x join only_members m using (workspace_id)
      union all select x.id, m.id, to_jsonb(x) from projects x join only_members m using (workspace_id)
      union all select x.id, m.id, to_jsonb(x) from labels x join only_members m using (workspace_id)
      union all select x.id, m.id, to_jsonb(x) from statuses x join only_members m using (workspace_id)
     ) r (id, voice, fields), texts_of(r.fields) t
on conflict do nothing;

insert into wordings (subject_id, field, digest, standing, voice, actor_id)
select repo_id, 'sealed', member_id::text, 'wrote', member_id, member_id from setup_secrets;

do $$
declare
    name text;
begin
    foreach name in array '{workspaces,statuses,labels,projects,squads,agents,repos,autopilots}'::text[] loop
        execute format('create constraint trigger worded after insert or update on %I initially deferred '
                       'for each row execute function note_wordings(id)', name);
    end loop;
end
$$;
create constraint trigger worded after insert or update of name on actors initially deferred
for each row when (new.type in ('agent', 'app')) execute function note_wordings(id, name);
create constraint trigger worded after insert or update of path on repo_paths initially deferred
for each row execute function note_wordings(repo_id, path);
-- A new issue has one voice for all its fields, which costs no further row.
create constraint trigger worded after update of title, body, base_branch on issues initially deferred
for each row when ((old.title, old.body, old.base_branch) is distinct from (new.title, new.body, new.base_branch))
execute function note_wordings(id, title, body, base_branch);

create constraint trigger chosen after insert on issue_repos initially deferred
for each row execute function note_choice(issue_id, repo_id, repo_id);
create constraint trigger chosen after insert or update on setup_secrets initially deferred
for each row execute function note_choice(repo_id, sealed, member_id);
create constraint trigger chosen after update of sealed_secrets on agents initially deferred
for each row when (old.sealed_secrets <> new.sealed_secrets) execute function note_choice(id, sealed, id);

create constraint trigger named after insert or update of member_ids on squads initially deferred
for each row execute function note_naming();
create constraint trigger named after insert on repo_paths initially deferred
for each row execute function note_naming();

create trigger company after insert on members for each row execute function note_company();
create trigger company after insert on connectors for each row execute function note_company();
create trigger company after insert or update of app_id on agents
for each row when (new.app_id is not null) execute function note_company();
create trigger company after insert or update of sealed_secret on autopilots
for each row when (new.sealed_secret is not null) execute function note_company();

-- migrate: rollback
