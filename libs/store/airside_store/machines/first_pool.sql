-- name: member^
select m.workspace_id, m.id from members m join workspaces w on w.id = m.workspace_id
where w.slug = :slug and m.user_id = :user_id;
