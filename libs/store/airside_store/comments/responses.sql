-- name: unposted$
-- The attempt's last response, unless its task has already commented with those words.
select response from attempts a
where task_id = :task_id and number = :attempt and response ~ '\S'
  and (select 1 from comments where issue_id = :issue_id and task_id = :task_id and body = a.response limit 1) is null;
