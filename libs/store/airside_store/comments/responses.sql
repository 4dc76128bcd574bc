-- name: unposted$
-- The last response of any of the task's attempts, unless the task has already commented with those words.
select response
from (select response from attempts where task_id = :task_id and response ~ '\S' order by number desc limit 1) last
where (select 1 from comments where issue_id = :issue_id and task_id = :task_id and body = last.response limit 1) is null;
