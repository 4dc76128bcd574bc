-- name: page
select id as cursor, json_build_object(
    'repo', repo, 'path', path, 'reason', reason, 'files', files, 'bytes', bytes, 'partly_counted', partly_counted,
    'own_files', own_files
) as resource
from left_out_of_sessions where session_id = :session_id and id > coalesce(:cursor::text::bigint, 0)
order by id limit :limit;

-- name: of_session
select repo, repo_id, path, reason from left_out_of_sessions where session_id = :session_id;

-- name: add_changes!
-- Stores one part of a delivery: some of its changed files, and some of what it left out.
with changed as (
    insert into changes (task_id, attempt, repo_id, path, old_path, status, additions, deletions, "binary", patch, truncated)
    select :task_id, :attempt, :repo_id, path, old_path, status, additions, deletions, "binary", patch, truncated
    from jsonb_populate_recordset(null::changes, :files)
)
insert into left_out (task_id, attempt, repo_id, path, reason, files, bytes, partly_counted, own_files)
select :task_id, :attempt, :repo_id, path, reason, files, bytes, partly_counted, own_files
from jsonb_populate_recordset(null::left_out, :left_out);

-- name: head_of$
select head from branches where session_id = :session_id and repo_id = :repo_id;

-- name: amend^
-- Moves the branch, unless another delivery has come since `former`, and empties its lists for the new ones.
with branch as (
    update branches
    set name = :branch, base = :base, head = :head, amended = amended or head <> :head,
        unmerged = case when head <> :head then :changed else unmerged end
    where session_id = :session_id and repo_id = :repo_id and head = :former
    returning task_id, attempt
), old_changes as (
    delete from changes c using branch b where (c.task_id, c.attempt, c.repo_id) = (b.task_id, b.attempt, :repo_id)
), old_left_out as (
    delete from left_out l using branch b where (l.task_id, l.attempt, l.repo_id) = (b.task_id, b.attempt, :repo_id)
), named as (
    update tasks t set branch = :branch from branch b where t.id = b.task_id
)
select task_id, attempt from branch;

-- name: keep_open!
update tasks set closes_as = null where id = :task_id;
