-- A repository's run command, folder and setup secrets
-- depends: 0051_reviews

-- migrate: apply
alter table repos
    add column run text,
    add column folder text;

-- The row of the repository's owner is the repository's own. Another member's row is for that member's machines.
create table setup_secrets (
    repo_id uuid not null references repos on delete cascade,
    member_id uuid not null references members on delete cascade,
    names text[] not null,
    sealed bytea not null,
    primary key (repo_id, member_id)
);

drop view repo_resources;
create view repo_resources as
select r.*, json_build_object(
    'id', id, 'name', name, 'path', path, 'url', url, 'folder', folder,
    'owner', (select resource from actors where id = r.owner_id), 'setup', setup, 'checks', checks, 'run', run,
    'setup_env', coalesce((select names from setup_secrets where repo_id = r.id and member_id = r.owner_id), '{}'),
    'members_setup_env', array(
        select json_build_object('member', (select resource from actors where id = s.member_id), 'names', names)
        from setup_secrets s where repo_id = r.id and member_id <> r.owner_id order by member_id),
    'copy_ignored', copy_ignored, 'checkpoints', checkpoints, 'created_at', created_at
) as resource
from repos r;

-- migrate: rollback
