-- name: append$
with session as (
    update sessions set last_seq = last_seq + :count where id = :session_id
    returning last_seq, last_seq - :count as previous_seq
), added as (
    insert into activities (session_id, seq, task_id, attempt, type, body, ephemeral, signal, tool, input, result,
                            options, url, key)
    select :session_id, previous_seq + a.ordinality, :task_id, :attempt, type, body,
           ephemeral and type in ('thought', 'action'), signal, tool, input, result, options, url, key
    from session, jsonb_populate_recordset(null::activities, :rows) with ordinality a
)
select last_seq from session;

-- name: ask!
update sessions set question_seq = :seq where id = :session_id and question_seq is distinct from :seq;

-- name: after
select resource, seq as cursor from activity_resources
where session_id = :session_id and seq > coalesce(:cursor::text::int, :after) and task_id = coalesce(:task_id, task_id)
order by seq limit :limit;

-- name: before
select resource, seq as cursor from activity_resources
where session_id = :session_id and seq < coalesce(:cursor::text::int, :before)
order by seq desc limit :limit;
