-- How comments look through the API
-- depends: 0006_session_resources

-- migrate: apply
create view comment_resources as
select c.*, row_to_json(shown) as resource from comments c, lateral (select
    c.id, (select key from issues where id = c.issue_id) as issue, c.parent_id,
    (select resource from actors where id = c.author_id) as author,
    (select resource from actors where id = c.acting_for_id) as acting_for, c.body,
    array(select json_build_object(
              'agent', (select resource from actors where id = s.agent_id), 'state', p.state, 'arrives', p.arrives)
          from prompts p join sessions s on s.id = p.session_id where p.comment_id = c.id order by p.id) as prompts,
    array(select json_build_object('emoji', emoji, 'actors', json_agg(
              (select resource from actors where id = r.actor_id) order by r.created_at))
          from reactions r where comment_id = c.id group by emoji order by min(r.created_at)) as reactions,
    c.edited_at, c.deleted, c.refusals, c.task_id, c.created_at) shown;

-- For the rows that the calling statement has just written, which only a volatile function sees.
create function written_comments(wanted uuid[]) returns table (id uuid, resource json) language plpgsql as $$
begin
    return query select c.id, c.resource from comment_resources c where c.id = any (wanted);
end
$$;

-- A query that named all of these views would set all of them up, whichever it came to read.
create function resource_of(kind text, wanted uuid) returns json language plpgsql stable strict as $$
begin
    case kind
        when 'issue' then return (select resource from issue_resources where id = wanted);
        when 'comment' then return (select resource from comment_resources where id = wanted);
        when 'task' then return (select resource from task_resources where id = wanted);
        when 'session' then return (select resource from session_resources where id = wanted);
    end case;
end
$$;

-- migrate: rollback
