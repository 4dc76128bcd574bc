-- Imports
-- depends: 0022_attachments

-- migrate: apply
create table imports (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null references workspaces on delete cascade,
    member_id uuid not null references members,
    -- Only an admin's import adds statuses.
    by_admin boolean not null,
    state text not null default 'previewed' check (state in ('previewed', 'running', 'completed', 'failed')),
    -- What the reader found in the file, and what importing it would do.
    contents jsonb not null,
    preview jsonb not null default '{}',
    done int not null default 0,
    created int not null default 0,
    failure text,
    created_at timestamptz not null default now()
);

create table import_batches (
    import_id uuid not null references imports on delete cascade deferrable initially deferred,
    number int not null,
    rows text not null,
    primary key (import_id, number)
);

create type import_row as (
    place int, key uuid, title text, body text, status text, priority text, labels text[], assignee text, project text,
    due_date date, created_at timestamptz, parent uuid, blockers uuid[], comments json
);

create function batch_rows(import uuid, batch int) returns setof import_row language sql stable as $$
    select * from json_populate_recordset(
        null::import_row, (select rows::json from import_batches where import_id = import and number = batch))
$$;

-- The issue that a row became, or, in a workspace's own export, the one that it came from.
-- `is true` keeps a plan that is made on an empty table from walking the workspace's index for each row.
create function imported_as(workspace uuid, wanted uuid) returns uuid language plpgsql stable strict as $$
begin
    return coalesce((select id from issues where import_key = wanted and (workspace_id = workspace) is true),
                    (select id from issues where id = wanted and (workspace_id = workspace) is true));
end
$$;

create view import_resources as
select id, workspace_id, member_id, (preview || jsonb_build_object(
    'id', id, 'state', state, 'done', done, 'created', created, 'failure', failure))::json as resource
from imports;

-- migrate: rollback
