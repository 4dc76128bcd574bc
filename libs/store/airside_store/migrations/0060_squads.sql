-- Squads, and parents that wait for their sub-issues
-- depends: 0007_dispatch

-- migrate: apply
create table squads (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null references workspaces on delete cascade,
    name path_name not null,
    owner_id uuid not null references members,
    leader_id uuid not null references agents,
    member_ids uuid[] not null default '{}',
    instructions text not null default '',
    created_at timestamptz not null default now()
);
create unique index squad_name_key on squads (workspace_id, lower(name));
comment on index squad_name_key is 'name_taken: Another squad has that name; choose a different one.';

create view squad_resources as
select s.*, json_build_object(
    'id', id, 'name', name, 'owner', (select resource from actors where id = s.owner_id),
    'leader', (select resource from actors where id = s.leader_id),
    'members', array(select resource from actors a where a.id = any (s.member_ids) and a.active order by lower(a.name)),
    'instructions', instructions, 'created_at', created_at
) as resource
from squads s;

alter table issues
    -- The squad that its delegate leads.
    add column squad_id uuid references squads on delete set null,
    -- Its delegate has finished for now, and is woken when the sub-issues are.
    add column awaits_sub_issues boolean not null default false;
create index issues_by_squad on issues (squad_id) where squad_id is not null;
create index issues_awaiting on issues (id) where awaits_sub_issues;

-- Open sub-issues that an agent has, or that the parent's delegate handed to a member.
create function has_awaited_sub_issues(parent uuid, delegate uuid) returns boolean language plpgsql as $$
begin
    return exists (
        select from issues
        where parent_id = parent and category not in ('backlog', 'done', 'cancelled')
          and (delegate_id is not null or (creator_id = delegate and assignee_id is not null)));
end
$$;

-- migrate: rollback
