-- name: page
select resource, seq as cursor from comment_resources
where issue_id = :issue_id and seq > coalesce(:cursor::text::bigint, 0)
order by seq limit :limit;

-- name: show$
select resource from comment_resources where id = :id and workspace_id = :workspace_id;

-- name: thread_of^
-- A former delegate is not woken by a reply to its old words, but an agent that was called into the thread is.
select coalesce(c.parent_id, c.id) as id,
       (select t.agent_id from tasks t where t.id = c.task_id and t.trigger = 'mention') as mentioned_agent_id
from comments c where c.id between :low and :high and c.issue_id = :issue_id;

-- name: post$
with member_acted as (
    update issues set automatic_wakes = 0 where id = :issue_id and automatic_wakes > 0 and :type = 'member'
)
insert into comments (workspace_id, issue_id, parent_id, author_id, acting_for_id, task_id, body, voice)
values (:workspace_id, :issue_id, :parent_id, :actor_id, nullif(:member_id::uuid, :actor_id), :task_id, :body, :voice)
returning id;

-- name: refuse!
update comments set refusals = refusals || :refusals::text[] where id = :id;

-- name: post_unheard
-- Only on issues with no delegate to prompt. The lock keeps it so until the comment is there, and waits for nobody.
with accepted as materialized (
    select c.*, gen_random_uuid() as id, i.id as issue_id
    from rows from (jsonb_to_recordset(:comments) as (
        workspace_id uuid, number int, key text, author_id uuid, member_id uuid, task_id uuid, body text, traceparent text,
        voice uuid
    )) with ordinality c, lateral (
        select id from issues
        where workspace_id = c.workspace_id and number = c.number and key = coalesce(c.key, key)
          and delegate_id is null and automatic_wakes = 0
        for share skip locked) i
), posted as (
    insert into comments (id, workspace_id, issue_id, author_id, acting_for_id, task_id, body, voice)
    select id, workspace_id, issue_id, author_id, nullif(member_id, author_id), task_id, body, voice from accepted
    returning id
), announced as (
    insert into outbox (workspace_id, type, actor_id, issue_id, subject_id, data, traceparent)
    select workspace_id, 'comment.created', author_id, issue_id, id, '{"mentions": []}', traceparent from accepted
)
select a.ordinality as place, w.resource
from written_comments(array(select id from posted)) w join accepted a using (id);
