-- name: start!
update imports set state = 'running', failure = null
where id = :id and workspace_id = :workspace_id and member_id = :actor_id and state in ('previewed', 'failed');

-- name: forget_old!
delete from imports where created_at < now() - interval '1 day' and state <> 'running';

-- name: waiting
select * from imports where state = 'running' order by created_at;

-- name: take_turn$
-- One at a time in a workspace, so that two files with the same rows make no doubles.
select true from pg_advisory_xact_lock(hashtext('import'), hashtext(:workspace_id));

-- name: is_running$
select state = 'running' from imports where id = :id;

-- name: bottom$
select coalesce(max(position), 0) + 1 from issues where workspace_id = :workspace_id and number > 0;

-- name: reserve_numbers$
update issue_counters set last = last + :count where workspace_id = :workspace_id returning last;

-- name: add_batch!
insert into issues (workspace_id, number, key, title, body, status, category, priority, assignee_id, creator_id,
                    label_ids, project_id, parent_id, due_date, position, import_key, created_at)
select :workspace_id, number, (select key_prefix from workspaces where id = :workspace_id) || '-' || number, title, body,
       coalesce(:status::jsonb -> r.status ->> 'name', 'todo'), coalesce(:status::jsonb -> r.status ->> 'category', 'todo'),
       priority, (:assignee::jsonb ->> r.assignee)::uuid, :actor_id,
       array(select (:labels::jsonb ->> label)::uuid from unnest(r.labels) label), (:project::jsonb ->> r.project)::uuid,
       imported_as(:workspace_id, parent), due_date, :bottom::float8 + place, key, coalesce(created_at, now())
from (select *, :after + row_number() over (order by place) as number from batch_rows(:id, :number)
      where imported_as(:workspace_id, key) is null) r;

-- name: add_blockers!
-- Only for the issues that are new, so that a link that was since removed stays so.
insert into blockers
select distinct issue_id, imported_as(:workspace_id, blocker)
from batch_rows(:id, :number) r, unnest(r.blockers) blocker, imported_as(:workspace_id, r.key) issue_id
where (select number > :after from issues where id = issue_id);

-- name: add_comments!
-- Ids follow from the issue and the place, so that a reply can name its thread. A name that would not fit is left off.
insert into comments (id, workspace_id, issue_id, parent_id, author_id, body, created_at, edited_at)
select md5(issue::text || c.place)::uuid, :workspace_id, issue, md5(issue::text || c.parent)::uuid,
       coalesce(known, :actor_id),
       case when known is null and octet_length(signed) <= 1048576 then signed else c.body end, c.created_at, c.edited_at
from batch_rows(:id, :number) r, imported_as(:workspace_id, r.key) issue,
     json_to_recordset(r.comments) c (
         place int, parent int, author text, member text, body text, created_at timestamptz, edited_at timestamptz),
     cast(:author::jsonb ->> c.member as uuid) known, concat(c.author, E' wrote:\n\n', c.body) signed
where (select number > :after from issues where id = issue)
order by r.place, c.place;

-- name: subscribe_assignees!
insert into subscriptions (issue_id, actor_id, subscribed, since)
select id, assignee_id, true, now() from issues
where workspace_id = :workspace_id and number > :after and number <= :last and assignee_id is not null;

-- name: analyze!
-- Lists are planned from these statistics, which autovacuum would bring up to date only a minute later.
analyze (skip_locked) issues, issue_words;

-- name: report!
update imports set done = :done where id = :id;

-- name: complete!
with emptied as (delete from import_batches where import_id = :id)
update imports set state = 'completed', created = :created, done = :created where id = :id;

-- name: fail!
update imports set state = 'failed', failure = :failure, done = 0 where id = :id and state = 'running';
