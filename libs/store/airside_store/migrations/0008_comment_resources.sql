-- How comments look through the API
-- depends: 0006_session_resources

-- migrate: apply
create view comment_resources as
select c.*, json_build_object(
    'id', c.id, 'issue', (select key from issues where id = c.issue_id), 'parent_id', c.parent_id,
    'author', (select resource from actor_resources where id = c.author_id),
    'acting_for', (select resource from actor_resources where id = c.acting_for_id), 'body', c.body,
    'prompts', array(
        select json_build_object(
            'agent', (select resource from actor_resources where id = s.agent_id), 'state', p.state, 'arrives', p.arrives)
        from prompts p join sessions s on s.id = p.session_id where p.comment_id = c.id order by p.id),
    'reactions', array(
        select json_build_object('emoji', emoji, 'actors', json_agg(
            (select resource from actor_resources where id = r.actor_id) order by r.created_at))
        from reactions r where comment_id = c.id group by emoji order by min(r.created_at)),
    'edited_at', c.edited_at, 'deleted', c.deleted,
    'refusals', c.refusals, 'task_id', c.task_id, 'created_at', c.created_at
) as resource
from comments c;

-- Volatile, so that it sees the row that the calling statement has just written.
create function written_comment(wanted uuid) returns json language plpgsql as $$
begin
    return (select resource from comment_resources where id = wanted);
end
$$;

-- migrate: rollback
