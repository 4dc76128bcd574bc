-- name: create^
-- An issue that an agent creates inherits the count of automatic wakes, so a chain of new issues ends too.
with counter as (
    update issue_counters set last = last + 1 where workspace_id = :workspace_id returning last
), created as (
    insert into issues (workspace_id, number, key, title, body, status, category, priority, creator_id, base_branch,
                        label_ids, project_id, due_date, position, assignee_id, delegate_id, delegated_by_id,
                        sponsor_id, voice, automatic_wakes)
    select :workspace_id, last, (select key_prefix from workspaces where id = :workspace_id) || '-' || last, title, body,
           status, category, priority, :actor_id, base_branch, label_ids, project_id, due_date,
           coalesce(position, (select position - 1 from issues where workspace_id = :workspace_id and number > 0
                               order by position limit 1), 0),
           assignee_id, delegate_id, delegated_by_id, sponsor_id, :voice,
           coalesce((select i.automatic_wakes from tasks t join issues i on i.id = t.issue_id where t.id = :task_id), 0)
    from counter, jsonb_populate_record(null::issues, :columns)
    returning *
), announced as (
    insert into outbox (workspace_id, type, actor_id, issue_id, subject_id, data, traceparent)
    select workspace_id, 'issue.created', creator_id, id, id, :data, :traceparent from created
)
select *, written_issue(id) as resource from created;

-- name: update$
update issues i
set (title, body, priority, base_branch, label_ids, project_id, due_date, position) = (
        select title, body, priority, base_branch, label_ids, project_id, due_date, position
        from jsonb_populate_record(i, :columns)),
    snapshot = snapshot + :snapshots
where id = :id
returning written_issue(id);

-- name: touch!
update issues set updated_at = clock_timestamp() where id = :id;

-- name: position_before$
select (position + coalesce((select max(position) from issues
                             where workspace_id = i.workspace_id and number > 0 and position < i.position),
                            position - 2)) / 2
from issues i where id = :id;

-- name: lock_all!
select from issues where id = any (:ids::uuid[]) order by number for no key update;

-- name: related
select id, 'parent' from issues where parent_id = :id
union all
select issue_id, 'blocked_by' from blockers where blocker_id = :id
union all
select id, 'sub_issues' from issues where id = :parent_id;

-- name: delete!
delete from issues where id = :id;

-- name: set_asked_from!
update issues set asked_from = :home_id where id = :id;
