-- Allow-lists: the repositories that ask for one, where outside text is, and each session's own hosts
-- depends: 0062_autopilots 0070_connectors 0082_repo_paths

-- migrate: apply
drop view repo_resources;
alter table repos
    add column network text not null default 'open' check (network in ('open', 'restricted')),
    add column allowed_hosts text[] not null default '{}';

create view repo_resources as
select r.*, array(select home_id from repo_paths where repo_id = r.id) as homes, json_build_object(
    'id', id, 'name', name, 'path', (select path from repo_paths where repo_id = r.id order by created_at limit 1),
    'paths', array(select resource from path_resources where repo_id = r.id order by created_at),
    'url', url, 'remote', remote, 'folder', folder,
    'owner', (select resource from actors where id = r.owner_id), 'setup', setup, 'checks', checks, 'run', run,
    'setup_env', coalesce((select names from setup_secrets where repo_id = r.id and member_id = r.owner_id), '{}'),
    'members_setup_env', array(
        select json_build_object('member', (select resource from actors where id = s.member_id), 'names', names)
        from setup_secrets s where repo_id = r.id and member_id <> r.owner_id order by member_id),
    'copy_ignored', copy_ignored, 'checkpoints', checkpoints, 'network', network, 'allowed_hosts', allowed_hosts,
    'created_at', created_at
) as resource
from repos r;

-- A host that a session was refused, until a member allows it.
create table session_hosts (
    session_id uuid not null references sessions on delete cascade,
    host text not null,
    allowed_by uuid references actors,
    created_at timestamptz not null default clock_timestamp(),
    primary key (session_id, host)
);

-- The issues that hold text from a connector or a webhook, and the sessions that hold it and have no issue.
create table outside_texts (
    issue_id uuid unique references issues on delete cascade,
    session_id uuid unique references sessions on delete cascade,
    check (num_nonnulls(issue_id, session_id) = 1)
);

-- A brief quotes the parent of its issue too.
create function holds_outside_text(session uuid) returns boolean language plpgsql stable as $$
declare
    issue uuid := (select issue_id from sessions where id = session);
begin
    return coalesce(
        (select true from outside_texts where issue_id = issue),
        (select true from outside_texts where issue_id = (select parent_id from issues where id = issue)),
        (select true from outside_texts where session_id = session),
        false);
end
$$;

create function mark_issue_as_outside() returns trigger language plpgsql as $$
begin
    insert into outside_texts (issue_id) values (new.issue_id) on conflict do nothing;
    return null;
end
$$;

create function mark_run_as_outside() returns trigger language plpgsql as $$
begin
    insert into outside_texts (session_id) values (new.session_id) on conflict do nothing;
    return null;
end
$$;

create function mark_triage_as_outside() returns trigger language plpgsql as $$
begin
    insert into outside_texts (session_id) values (new.triage_session_id) on conflict do nothing;
    return null;
end
$$;

create function mark_commented_issue() returns trigger language plpgsql as $$
begin
    if holds_outside_text((select session_id from tasks where id = new.task_id)) then
        insert into outside_texts (issue_id) values (new.issue_id) on conflict do nothing;
    end if;
    return null;
end
$$;

create trigger brings_outside_text after update of outcome on triggers for each row
when (new.outcome in ('accepted', 'followed_up') and new.issue_id is not null) execute function mark_issue_as_outside();
create trigger brings_outside_text_to_triage after update of triage_session_id on triggers for each row
when (new.triage_session_id is not null) execute function mark_triage_as_outside();
create trigger brings_outside_text after insert on autopilot_runs for each row
when (new.trigger = 'webhook' and new.issue_id is not null) execute function mark_issue_as_outside();
create trigger brings_outside_text_to_session after insert on autopilot_runs for each row
when (new.trigger = 'webhook' and new.issue_id is null and new.session_id is not null)
execute function mark_run_as_outside();
create trigger passes_on_outside_text after insert on comments for each row
when (new.task_id is not null) execute function mark_commented_issue();

-- What came in before now, and the issues that its tasks then commented on, at any remove.
insert into outside_texts (session_id)
select id from sessions
where issue_id is null and id in (select triage_session_id from triggers
                                  union all select session_id from autopilot_runs where trigger = 'webhook');

insert into outside_texts (issue_id)
with recursive reached as (
    select id from issues where id in (
        select issue_id from mandates
        union all select issue_id from triggers where outcome = 'followed_up'
        union all select issue_id from autopilot_runs where trigger = 'webhook')
    union
    select c.issue_id from reached r join tasks t on t.issue_id = r.id join comments c on c.task_id = t.id
)
select id from reached;

-- migrate: rollback
