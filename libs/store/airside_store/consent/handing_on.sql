-- name: mark!
-- Tasks that have yet to start will read it too. A member's next prompt takes the mark off the issue.
with waiting as (
    update prompts set asks = true
    where state = 'pending' and session_id = any (array(select id from sessions where issue_id = :id))
)
update issues set asks = true where id = :id and not asks;
