-- name: create^
-- An issue that an agent creates inherits the count of automatic wakes, so a chain of new issues ends too.
with counter as (update issue_counters set last = last + 1 where workspace_id = :workspace_id returning last)
insert into issues (workspace_id, number, key, title, body, status, category, priority, creator_id, base_branch,
                    automatic_wakes)
select :workspace_id, last, (select key_prefix from workspaces where id = :workspace_id) || '-' || last, :title, :body,
       :status, :category, :priority, :actor_id, :base_branch,
       coalesce((select i.automatic_wakes from tasks t join issues i on i.id = t.issue_id where t.id = :task_id), 0)
from counter
returning *;

-- name: update!
update issues i
set (title, body, priority, base_branch) =
        (select title, body, priority, base_branch from jsonb_populate_record(i, :changes)),
    snapshot = snapshot + :snapshots, updated_at = now()
where id = :id;
