-- Issues, statuses, labels, projects and comments
-- depends: 0003_fleet

-- migrate: apply
-- A built-in status has the name of its category.
create table statuses (
    workspace_id uuid not null references workspaces on delete cascade,
    name text not null check (name::one_line is not null),
    category text not null
        check (category in ('backlog', 'todo', 'in_progress', 'in_review', 'blocked', 'done', 'cancelled')),
    primary key (workspace_id, name, category)
);
create unique index status_name_key on statuses (workspace_id, lower(translate(name, ' -', '__')));
comment on index status_name_key is 'name_taken: Another status has that name; choose a different one.';
comment on constraint statuses_pkey on statuses is 'name_taken: Another status has that name; choose a different one.';

create view status_resources as
select *, json_build_object('name', name, 'category', category, 'built_in', name = category) as resource from statuses;

create table labels (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null references workspaces on delete cascade,
    name one_line not null,
    color text not null
);
create unique index label_name_key on labels (workspace_id, lower(name));
comment on index label_name_key is 'name_taken: Another label has that name; choose a different one.';

create function default_color(name text) returns text language sql immutable
return ('{#e5484d,#f08a24,#d9a406,#30a46c,#12a5b8,#4465e0,#8e4ec6,#d6409f}'::text[])[1 + (hashtext(name) & 7)];

create view label_resources as
select *, json_build_object('id', id, 'name', name, 'color', color) as resource from labels;

create table projects (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null references workspaces on delete cascade,
    name one_line not null,
    notes text not null default '' check (octet_length(notes) <= 1048576),
    lead_id uuid references members,
    repo_ids uuid[] not null default '{}',
    created_at timestamptz not null default now()
);
create unique index project_name_key on projects (workspace_id, lower(name));
comment on index project_name_key is 'name_taken: Another project has that name; choose a different one.';
comment on constraint projects_notes_check on projects is 'too_large: The notes of a project are at most 1 MiB.';

create view project_resources as
select p.*, json_build_object(
    'id', id, 'name', name, 'notes', notes, 'lead', (select resource from actors where id = p.lead_id),
    'repos', array(select name from repos where id = any (p.repo_ids) and not removed order by 1),
    'created_at', created_at
) as resource
from projects p;

-- Apart from the workspace row, which every foreign key check reads.
create table issue_counters (
    workspace_id uuid primary key references workspaces on delete cascade,
    last int not null default 0
);

create table issues (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null,
    number int not null,
    key text not null,
    title text not null check (title ~ '\S' and length(title) <= 500),
    body text not null default '' check (octet_length(body) <= 1048576),
    status text not null,
    category text not null,
    priority text not null default 'none' check (priority in ('urgent', 'high', 'medium', 'low', 'none')),
    assignee_id uuid references members,
    delegate_id uuid references agents,
    delegated_by_id uuid references actors,
    -- The member on whose authority the delegate works.
    sponsor_id uuid references members,
    -- Delegated, but waiting to leave the backlog or for its blockers.
    awaiting_start boolean not null default false,
    automatic_wakes int not null default 0,
    creator_id uuid not null references actors,
    base_branch text check (base_branch !~ '^-|[\s~^:?*\[\\]|\.\.|^$'),
    snapshot int not null default 0,
    -- An array, so that a filter on labels needs no join.
    label_ids uuid[] not null default '{}',
    project_id uuid references projects on delete set null,
    parent_id uuid references issues on delete set null,
    due_date date,
    position float8 not null default 0,
    -- What tells an imported row from the others, so that it is imported only once.
    import_key uuid,
    created_at timestamptz not null default now(),
    updated_at timestamptz not null default now(),
    unique (workspace_id, number),
    foreign key (workspace_id, status, category) references statuses on update cascade,
    constraint delegate_has_assignee check (delegate_id is null or assignee_id is not null),
    constraint delegate_has_origin check (num_nulls(delegate_id, delegated_by_id, sponsor_id) in (0, 3))
);
create index issues_by_parent on issues (parent_id) where parent_id is not null;
create unique index issue_import_key on issues (import_key, workspace_id) where import_key is not null;
comment on constraint issues_title_check on issues is 'invalid: A title is 1 to 500 characters and not blank.';
comment on constraint issues_body_check on issues is 'too_large: A description is at most 1 MiB.';
comment on constraint issues_base_branch_check on issues is 'invalid: The base branch is not a valid git branch name.';

create table issue_repos (
    issue_id uuid not null references issues on delete cascade,
    repo_id uuid not null references repos,
    primary key (issue_id, repo_id)
);

create table blockers (
    issue_id uuid not null references issues on delete cascade,
    blocker_id uuid not null references issues on delete cascade,
    primary key (issue_id, blocker_id),
    check (issue_id <> blocker_id)
);
create index blockers_by_blocker on blockers (blocker_id);

create table comments (
    id uuid primary key default gen_random_uuid(),
    seq bigint generated always as identity,
    workspace_id uuid not null,
    issue_id uuid not null references issues on delete cascade,
    -- The first comment of the thread.
    parent_id uuid references comments,
    author_id uuid not null references actors,
    acting_for_id uuid,
    task_id uuid,
    body text not null check (octet_length(body) <= 1048576),
    refusals text[] not null default '{}',
    edited_at timestamptz,
    -- Its row stays, to hold its thread together.
    deleted boolean not null default false check (not deleted or body = ''),
    created_at timestamptz not null default clock_timestamp()
);
create index comments_by_issue on comments (issue_id, seq);
create index comments_by_parent on comments (parent_id) where parent_id is not null;
comment on constraint comments_body_check on comments is 'too_large: A comment is at most 1 MiB.';

create table reactions (
    comment_id uuid not null references comments on delete cascade,
    emoji text not null,
    actor_id uuid not null references actors,
    created_at timestamptz not null default now(),
    primary key (comment_id, emoji, actor_id)
);

-- A board reads hundreds of these, so a link is followed only if it is there. `limit 1` stands for `exists`, which
-- a plan made on a small table would answer by reading all of it.
create view issue_resources as
select i.*, row_to_json(shown) as resource from issues i
left join lateral (select resource from actors where id = i.creator_id offset 0) c on true, lateral (select
    i.id, i.key, i.title, i.body, i.status, i.category, i.priority,
    case when i.assignee_id is not null then (select resource from actors where id = i.assignee_id)
    end as assignee,
    case when i.delegate_id is not null then (select resource from actors where id = i.delegate_id)
    end as delegate,
    case when i.delegate_id is not null then (select resource from actors where id = i.delegated_by_id)
    end as delegated_by,
    c.resource as creator,
    case when (select true from issue_repos where issue_id = i.id limit 1)
        then array(select (select name from repos where id = x.repo_id) from issue_repos x where issue_id = i.id order by 1)
        else '{}' end as repos,
    case when i.label_ids <> '{}'
        then array(select resource from label_resources where id = any (i.label_ids) order by lower(name))
        else '{}' end as labels,
    case when i.project_id is not null
        then (select json_build_object('id', id, 'name', name) from projects where id = i.project_id) end as project,
    case when i.parent_id is not null then (select key from issues where id = i.parent_id) end as parent,
    case when (select true from issues where parent_id = i.id limit 1)
        then (select json_build_object('done', count(*) filter (where category in ('done', 'cancelled')), 'total', count(*))
              from issues where parent_id = i.id)
        else '{"done":0,"total":0}' end as sub_issues,
    case when (select true from blockers where issue_id = i.id limit 1)
        then array(select (select key from issues where id = b.blocker_id) from blockers b where issue_id = i.id order by 1)
        else '{}' end as blocked_by,
    i.due_date, i.position, i.base_branch, i.created_at, i.updated_at) shown;

-- For the row that the calling statement has just written, which only a volatile function sees.
create function written_issue(wanted uuid) returns json language plpgsql as $$
begin
    return (select resource from issue_resources where id = wanted);
end
$$;

-- A parent shows how many of its sub-issues are closed, so the live feed must send it again.
create function announce_parent() returns trigger language plpgsql as $$
begin
    insert into outbox (workspace_id, type, actor_id, issue_id, subject_id, data)
    values (new.workspace_id, 'issue.updated', new.workspace_id, new.parent_id, new.parent_id, '{"changes": {}}');
    return null;
end
$$;
create trigger sub_issue_closes after update of category on issues for each row
when (new.parent_id is not null and (old.category in ('done', 'cancelled')) <> (new.category in ('done', 'cancelled')))
execute function announce_parent();

-- The repositories that an issue may be worked on in. Those of the lowest tier count, and if they were not
-- named by the issue and are several, a member is asked to choose.
create view issue_repo_choices as
select issue_id, repo_id, 1 as tier from issue_repos
union all
select i.id, r.id, 2 from issues i join projects p on p.id = i.project_id
join repos r on r.id = any (p.repo_ids) and not r.removed
union all
select i.id, r.id, 3 from issues i join repos r on r.workspace_id = i.workspace_id and not r.removed;

-- migrate: rollback
