-- An issue gets only the work that its chat had done, and a deleted chat's words are erased
-- depends: 0100_left_out 0030_inbox 0130_allow_lists

-- migrate: apply
-- Where a chat's branch stood when the chat became the issue. What it does afterwards stays private.
create table chat_handovers (
    session_id uuid not null references sessions on delete cascade,
    issue_id uuid not null references issues on delete cascade,
    repo_id uuid not null references repos,
    head text not null,
    primary key (issue_id, session_id, repo_id)
);
create index chat_handovers_by_session on chat_handovers (session_id);
insert into chat_handovers
select distinct chat.id, s.issue_id, b.repo_id, b.head
from sessions s
join sessions chat on chat.id = s.predecessor_id and chat.private_to is not null
join branches b on b.session_id = chat.id and b.head is not null
where s.issue_id is not null;

-- Leaves of a deleted chat only the rows that budgets count. It runs again when a task that was still at work ends.
create function erase_chat(chat uuid) returns void language plpgsql as $$
declare
    task_ids uuid[] := array(select id from tasks where session_id = chat);
begin
    delete from activities where session_id = chat;
    delete from prompts where session_id = chat;
    delete from notices where session_id = chat;
    delete from session_hosts where session_id = chat;
    delete from raw_output where task_id = any (task_ids);
    delete from changes where task_id = any (task_ids);
    delete from checks where task_id = any (task_ids);
    delete from left_out where task_id = any (task_ids);
    update attempts set given = '', response = null, failure = failure || '{"message": ""}' where task_id = any (task_ids);
    update tasks set failure = failure || '{"message": ""}' where id = any (task_ids) and failure is not null;
    update sessions set title = 'A deleted chat', plan = '[]' where id = chat;
end
$$;

-- Activities are deleted only from within a trigger, so both ways in are triggers.
create function erase_deleted_chat() returns trigger language plpgsql as $$
begin
    perform erase_chat(new.id);
    return null;
end
$$;
create trigger chat_deleted after update of private_to on sessions
for each row when (new.private_to = new.workspace_id) execute function erase_deleted_chat();

create function erase_late_reports() returns trigger language plpgsql as $$
begin
    perform erase_chat(id) from sessions
    where id = (select session_id from tasks where id = new.task_id) and private_to = workspace_id;
    return null;
end
$$;
create constraint trigger attempt_ended after update of ended_at on attempts deferrable initially deferred
for each row when (old.ended_at is null and new.ended_at is not null) execute function erase_late_reports();

update sessions set private_to = private_to where private_to = workspace_id;

-- migrate: rollback
