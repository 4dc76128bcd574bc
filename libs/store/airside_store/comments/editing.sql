-- name: find
select * from comments where id between :low and :high and workspace_id = :workspace_id limit 2;

-- name: update$
-- A prompt that a machine's owner approved stays as it was approved. Returns the agents that the comment prompted.
with edited as (
    update comments set body = :body, voice = :voice, edited_at = clock_timestamp() where id = :id
), reworded as (
    update prompts set body = :body where comment_id = :id and state = 'pending' and cleared_by in (:voice, :workspace_id)
)
select array(select (select agent_id from sessions where id = p.session_id) from prompts p where comment_id = :id);

-- name: delete!
-- A very short text is left in the record of what an agent was given, where it would match other words too.
with emptied as (
    update comments set body = '', deleted = true, refusals = '{}' where id = :id
), unreacted as (
    delete from reactions where comment_id = :id
), withdrawn as (
    update prompts set body = '(deleted)', state = case state when 'pending' then 'withdrawn' else state end
    where comment_id = :id
)
update attempts set given = replace(given, :body, '(deleted)')
where task_id = any (array(select id from tasks where issue_id = :issue_id))
  and length(:body) >= 8 and strpos(given, :body) > 0;

-- name: tasks_left_idle$
select array(
    select t.id from tasks t
    where t.session_id = any (array(select session_id from prompts where comment_id = :id)) and t.live
      and t.status = 'queued' and t.attempt = 0
      and not exists (select from prompts where session_id = t.session_id and state = 'pending'));

-- name: other_emoji$
select count(distinct emoji) from reactions where comment_id = :id and emoji <> :emoji;

-- name: react$
insert into reactions (comment_id, emoji, actor_id) values (:id, :emoji, :actor_id) on conflict do nothing returning true;

-- name: unreact$
delete from reactions where comment_id = :id and emoji = :emoji and actor_id = :actor_id returning true;
