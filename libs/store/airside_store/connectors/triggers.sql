-- name: take$
-- The connector may have been removed while it polled.
with moved as (
    update connectors set cursor = cursor || :cursor where id = :connector_id and cursor || :cursor <> cursor
), taken as (
    insert into triggers (connector_id, id, thread, kind, sender_id, sender_name, summary, url, happened_at, sealed)
    select :connector_id, id, thread, kind, sender_id, sender_name, summary, url, happened_at, sealed
    from jsonb_populate_recordset(null::triggers, :rows) with ordinality
    where exists (select from connectors where id = :connector_id for key share)
    order by ordinality
    on conflict (connector_id, id) do nothing returning 1
)
select count(*) from taken;

-- name: pending
-- A thread waits while one of its triggers is in triage.
select t.*, exists (select from threads where connector_id = t.connector_id and key = t.thread and issue_id is not null)
            as has_issue
from triggers t
where connector_id = :connector_id and outcome = 'pending' and (
    select 1 from triggers where connector_id = t.connector_id and thread = t.thread and outcome = 'triaging' limit 1
) is null
order by seq limit :most;

-- name: page
select resource, seq as cursor from trigger_resources
where connector_id = :connector_id and outcome = coalesce(:outcome, outcome)
  and seq < coalesce(:cursor::text::bigint, 9223372036854775807)
order by seq desc limit :limit;

-- name: show$
select resource from trigger_resources where seq = :seq;

-- name: retry$
update triggers set outcome = 'pending', reason = '', verdict = null
where seq = :seq and connector_id = :connector_id and outcome = 'ignored' and sealed is not null returning true;

-- name: forget_texts!
update triggers set sealed = null, summary = ''
where connector_id = :connector_id and sealed is not null and created_at < now() - interval '14 days'
  and outcome not in ('pending', 'triaging');
