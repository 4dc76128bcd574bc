-- Issues, statuses, projects and comments
-- depends: 0003_fleet

-- migrate: apply
create table statuses (
    workspace_id uuid not null references workspaces on delete cascade,
    name text not null,
    category text not null
        check (category in ('backlog', 'todo', 'in_progress', 'in_review', 'blocked', 'done', 'cancelled')),
    primary key (workspace_id, name, category)
);
create unique index status_name_key on statuses (workspace_id, lower(translate(name, ' -', '__')));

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
    created_at timestamptz not null default now(),
    updated_at timestamptz not null default now(),
    unique (workspace_id, number),
    foreign key (workspace_id, status, category) references statuses on update cascade,
    constraint delegate_has_assignee check (delegate_id is null or assignee_id is not null),
    constraint delegate_has_origin check (num_nulls(delegate_id, delegated_by_id, sponsor_id) in (0, 3))
);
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
    created_at timestamptz not null default clock_timestamp()
);
create index comments_by_issue on comments (issue_id, seq);
create index comments_by_parent on comments (parent_id) where parent_id is not null;
comment on constraint comments_body_check on comments is 'too_large: A comment is at most 1 MiB.';

create view issue_resources as
select i.*, json_build_object(
    'id', i.id, 'key', i.key, 'title', i.title, 'body', i.body, 'status', i.status, 'category', i.category,
    'priority', i.priority,
    'assignee', (select resource from actor_resources where id = i.assignee_id),
    'delegate', (select resource from actor_resources where id = i.delegate_id),
    'delegated_by', (select resource from actor_resources where id = i.delegated_by_id),
    'creator', (select resource from actor_resources where id = i.creator_id),
    'repos', array(select r.name from issue_repos x join repos r on r.id = x.repo_id where x.issue_id = i.id order by 1),
    'base_branch', i.base_branch, 'created_at', i.created_at, 'updated_at', i.updated_at
) as resource
from issues i;

-- The repositories that an issue may be worked on in. Those of the lowest tier count, and if they were not
-- named by the issue and are several, a member is asked to choose.
create view issue_repo_choices as
select issue_id, repo_id, 1 as tier from issue_repos
union all
select i.id, r.id, 3 from issues i join repos r on r.workspace_id = i.workspace_id and not r.removed;

-- migrate: rollback
