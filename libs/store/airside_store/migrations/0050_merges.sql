-- Branches that were merged, by Airside or on a forge
-- depends: 0007_dispatch

-- migrate: apply
create table merges (
    session_id uuid not null references sessions on delete cascade,
    repo_id uuid not null references repos,
    head text not null,
    target text,
    commit text,
    merged_by uuid not null references actors,
    created_at timestamptz not null default clock_timestamp(),
    primary key (session_id, repo_id, head)
);

-- migrate: rollback
