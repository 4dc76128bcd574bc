-- Subscriptions and inboxes
-- depends: 0008_comment_resources

-- migrate: apply
-- `since` orders a member's own choice against the events that subscribe them, which are handled a moment later.
create table subscriptions (
    issue_id uuid not null references issues on delete cascade,
    actor_id uuid not null references actors on delete cascade,
    subscribed boolean not null,
    since timestamptz not null,
    primary key (issue_id, actor_id)
);

create table notices (
    id bigint generated always as identity primary key,
    member_id uuid not null references members on delete cascade,
    type text not null,
    actor_id uuid not null,
    issue_id uuid references issues on delete cascade,
    session_id uuid references sessions on delete cascade,
    task_id uuid,
    -- Its text is read when the notice is, so that an edit or a deletion shows.
    comment_id uuid,
    title text,
    body text,
    read boolean not null default false,
    archived boolean not null default false,
    created_at timestamptz not null
);
create index notices_by_member on notices (member_id, archived, id);
create index notices_unread on notices (member_id, archived, id) where not read;
create index notices_by_issue on notices (issue_id) where issue_id is not null;
create index notices_by_session on notices (session_id) where session_id is not null;
create unique index one_approval_notice on notices (task_id, member_id) where type = 'approval';

create view notice_resources as
select n.*, json_build_object(
    'id', n.id::text, 'type', n.type, 'actor', json_build_object('id', a.id, 'type', a.type, 'name', a.name),
    'issue', i.key, 'session_id', n.session_id, 'task_id', n.task_id, 'comment_id', n.comment_id,
    'title', coalesce(n.title, i.title, s.title, ''),
    'summary', case when n.type = 'notice' then '' else a.name || case n.type
        when 'assigned' then ' assigned it to you'
        when 'mentioned' then ' mentioned you'
        when 'comment' then ' commented'
        when 'status' then ' changed its status'
        when 'question' then ' has a question'
        when 'approval' then ' waits for your approval to run on your machine'
        when 'task_completed' then ' finished'
        when 'task_parked' then ' is parked until its question is answered'
        when 'task_failed' then ' failed'
        when 'task_cancelled' then ' ended the agent''s task'
        when 'task_stranded' then ' has no machine to run on'
        when 'needs_person' then ' reached the limit of automatic wakes, so a member must step in'
    end end,
    'body', coalesce(n.body, (select substr(body, 1, 500) from comments where id = n.comment_id), ''),
    'path', concat('/', (select slug from workspaces where id = a.workspace_id), case
        when i.key is not null then '/issues/' || i.key
        when s.private_to is not null then '/chats/' || s.id
        when s.id is not null then '/sessions/' || s.id
        else '/inbox' end),
    'read', n.read, 'archived', n.archived, 'created_at', n.created_at
) as resource
from notices n
join actors a on a.id = n.actor_id
left join issues i on i.id = n.issue_id
left join sessions s on s.id = n.session_id;

-- migrate: rollback
