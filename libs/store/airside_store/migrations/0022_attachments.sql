-- Attachments
-- depends: 0021_search

-- migrate: apply
-- Its file is named by its id. With no issue yet, it is its uploader's alone.
create table attachments (
    id uuid primary key,
    workspace_id uuid not null references workspaces on delete cascade,
    issue_id uuid references issues on delete cascade,
    uploader_id uuid not null references actors,
    name one_line not null,
    size bigint not null,
    content_type text not null,
    created_at timestamptz not null default clock_timestamp()
);
create index attachments_by_issue on attachments (issue_id, created_at);

create view attachment_resources as
select a.*, json_build_object(
    'id', id, 'issue', (select key from issues where id = a.issue_id), 'name', name, 'size', size,
    'content_type', content_type,
    'url', format('/api/v1/workspaces/%s/attachments/%s/content', (select slug from workspaces where id = a.workspace_id), id),
    'uploader', (select resource from actors where id = a.uploader_id), 'created_at', created_at
) as resource
from attachments a;

-- Files that no attachment names: deleted ones, and uploads that may never finish.
create table stray_files (
    id uuid primary key default gen_random_uuid(),
    remove_at timestamptz not null
);

create function discard_file() returns trigger language plpgsql as $$
begin
    insert into stray_files values (old.id, now());
    return null;
end
$$;
create trigger discard_file after delete on attachments for each row execute function discard_file();

-- migrate: rollback
