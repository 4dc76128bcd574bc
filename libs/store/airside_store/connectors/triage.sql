-- name: begin!
with spare as (update sessions set spare = true where id = :session_id)
update triggers set triage_session_id = :session_id where seq = :seq;

-- name: finish
update triggers x
set outcome = 'pending', verdict = coalesce(
    (select body from activities
     where t.outcome = 'completed' and session_id = t.session_id and type = 'response' order by seq desc limit 1),
    concat('its task ended as ', t.outcome, '. ', replace(t.failure ->> 'message', e'\n', ' ')))
from tasks t
where t.id = any (:task_ids::uuid[]) and x.triage_session_id = t.session_id and x.outcome = 'triaging'
returning x.connector_id;
