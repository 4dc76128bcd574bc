-- Names that nobody can mistake for each other
-- depends: 0060_squads

-- migrate: apply
-- A name without spaces, invisible characters and stylistic forms.
create function bare_name(name text) returns text immutable language sql
return regexp_replace(normalize(name, nfkd),
    '[\s\u0080-\u00a0\u00ad\u034f\u061c\u115f\u1160\u1680\u17b4\u17b5\u180b-\u180f\u2000-\u200f\u2028-\u202f\u205f-\u206f'
    '\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001d173-\U0001d17a\U000e0000-\U000e0fff]', '', 'g');

-- Names that are equal in this form are spelt alike.
create function name_as_spelt(name text) returns text immutable language sql
return lower(bare_name(name));

-- Names that are equal in this form look alike: each letter becomes the Latin one that it resembles.
create function name_as_seen(name text) returns text immutable language sql
return lower(translate(bare_name(name),
    --  Cyrillic                                   Greek                   Armenian, Latin and signs
    'АВЕЅІЈКМНОРСТУХԚԜӀҮаеѕіјорсухԁһԛԝӏү' || 'ΑΒΕΖΗΙΚΜΝΟΡΤΥΧϹαικνορυϲϳ' || 'ՕՍօսհոıȷɑɡǀI1|0‐‑‒–—−’‘ʼ',
    'ABESlJKMHOPCTYXQWlYaesijopcyxdhqwly' || 'ABEZHlKMNOPTYXCaikvopucj' || 'OUouhnijagllllO------'''''''));

create index actors_by_spelling on actors (workspace_id, name_as_spelt(name));
create index actors_by_looks on actors (workspace_id, name_as_seen(name));
comment on index actors_by_looks is
    'name_taken: A member, an agent, a squad or an app has that name, or one that looks like it; choose a different one.';

-- Who else in the workspace could be taken for a bearer of this name. An app is never mentioned or given work, so it
-- may share its name with an agent, as one that hosts the agent often does.
create function namesakes(workspace uuid, bearer uuid, bearer_type text, wanted text)
returns table (id uuid, type text) stable language sql as $$
    select named.id, named.type
    from (select id, type, name from actors where workspace_id = workspace and active and type <> 'system'
          union all
          select id, 'squad', name from squads where workspace_id = workspace) named
    where (name_as_spelt(name) = name_as_spelt(wanted) or name_as_seen(name) = name_as_seen(wanted))
      and named.id is distinct from bearer
      and ('member' in (named.type, bearer_type) or 'app' not in (named.type, bearer_type));
$$;

-- The name, or if that is taken the first free one of "Name (2)", "Name (3)" and so on. It stays free until the commit.
create function free_name(workspace uuid, bearer uuid, bearer_type text, wanted text) returns text language plpgsql as $$
declare
    candidate text := wanted;
    number int := 1;
begin
    perform pg_advisory_xact_lock(hashtext('names'), hashtext(workspace::text));
    while exists (select from namesakes(workspace, bearer, bearer_type, candidate)) loop
        number := number + 1;
        candidate := format('%s (%s)', left(wanted, 90), number);
    end loop;
    return candidate;
end
$$;

-- Of namesakes that exist already, the member of the highest role keeps the name, and among equals the earliest. Agents
-- and squads give way to members only, so that the names in scripts keep working.
do $$
declare
    twin record;
begin
    for twin in
        select a.id, a.workspace_id, a.name from actors a join members m using (id)
        where a.active order by array_position('{member,admin,owner}', m.role), a.created_at desc
    loop
        update actors set name = free_name(twin.workspace_id, twin.id, 'member', twin.name)
        where id = twin.id and exists (select from namesakes(twin.workspace_id, twin.id, 'member', twin.name) where type = 'member');
    end loop;
    for twin in
        select id, workspace_id, type, name
        from (select id, workspace_id, type, name from actors where active and type = 'agent'
              union all select id, workspace_id, 'squad', name from squads) named
        where exists (select from namesakes(workspace_id, named.id, named.type, name) other where other.type = 'member')
    loop
        update actors set name = free_name(workspace_id, id, twin.type, name) where id = twin.id;
        update squads set name = free_name(workspace_id, id, twin.type, name) where id = twin.id;
    end loop;
end
$$;

create function require_free_name() returns trigger language plpgsql as $$
begin
    if free_name(new.workspace_id, new.id, coalesce(to_jsonb(new) ->> 'type', 'squad'), new.name) <> new.name then
        raise unique_violation using constraint = 'actors_by_looks';
    end if;
    return null;
end
$$;
create trigger new_name after insert on actors for each row
when (new.active and new.type <> 'system') execute function require_free_name();
create trigger changed_name after update of name, active on actors for each row
when (new.active and (new.name, new.active) <> (old.name, old.active)) execute function require_free_name();
create trigger new_name after insert on squads for each row execute function require_free_name();
create trigger changed_name after update of name on squads for each row
when (new.name <> old.name) execute function require_free_name();

-- migrate: rollback
