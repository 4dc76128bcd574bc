-- Skills and their versions
-- depends: 0008_comment_resources

-- migrate: apply
create table skills (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null references workspaces on delete cascade,
    name text not null,
    owner_id uuid not null references members,
    version int not null default 0,
    unique (workspace_id, name)
);

create table skill_versions (
    skill_id uuid not null references skills on delete cascade,
    version int not null,
    description text not null,
    files text[] not null,
    digest text not null,
    archive bytea not null,
    author_id uuid not null references actors,
    created_at timestamptz not null default now(),
    primary key (skill_id, version)
);

-- A skill is code that runs on machines, so an agent keeps the version that someone who may change it chose.
create table agent_skills (
    agent_id uuid not null references agents on delete cascade,
    skill_id uuid not null,
    version int not null,
    primary key (agent_id, skill_id),
    foreign key (skill_id, version) references skill_versions on delete cascade
);
create index agent_skills_by_skill on agent_skills (skill_id);

create view skill_resources as
select s.*, json_build_object(
    'id', s.id, 'name', s.name, 'description', v.description, 'version', s.version, 'files', v.files,
    'owner', (select resource from actors where id = s.owner_id),
    'agents', array(select json_build_object('id', a.id, 'name', a.name, 'version', x.version)
                    from agent_skills x join actors a on a.id = x.agent_id where x.skill_id = s.id order by lower(a.name)),
    'updated_at', v.created_at
) as resource
from skills s
join skill_versions v on v.skill_id = s.id and v.version = s.version;

-- migrate: rollback
