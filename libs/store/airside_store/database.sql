-- name: write_events!
-- It also tells the triggers that run at commit who is writing.
insert into outbox (workspace_id, type, actor_id, issue_id, subject_id, private_to, data, traceparent)
select workspace_id, type, actor_id, issue_id, subject_id, private_to, data, :traceparent
from jsonb_populate_recordset(null::outbox, :events)
where concat(set_config('airside.actor', :actor_id, true), set_config('airside.voice', coalesce(:voice, ''), true)) is not null;
