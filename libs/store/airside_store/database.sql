-- name: write_events!
insert into outbox (workspace_id, type, actor_id, issue_id, subject_id, private_to, data, traceparent)
select workspace_id, type, actor_id, issue_id, subject_id, private_to, data, :traceparent
from jsonb_populate_recordset(null::outbox, :events);
