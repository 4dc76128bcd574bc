-- An issue that takes over a chat's work starts on the machine that has it
-- depends: 0121_chat_privacy 0120_chosen_machines

-- migrate: apply
alter function home_of rename to home_of_clones;

-- The `home_id` of a session's next task. A chat's work is on no remote, so its heir goes to the chat's home if it may.
create function home_of(session uuid) returns text language plpgsql stable as $$
begin
    return coalesce(nullif(home_of_clones(session), ''), (
        select chat.home_id
        from sessions s, lateral (select * from chat_handovers where issue_id = s.issue_id offset 0) h,
             lateral (select id, home_id from sessions where id = h.session_id offset 0) chat
        where s.id = session and s.predecessor_id is not null and chat.id = source_of(s.id)
          and may_use_home(s.agent_id, chat.home_id)
        limit 1), '');
end
$$;

-- migrate: rollback
