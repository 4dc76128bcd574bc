-- name: page
select resource, created_at::text as cursor from attachment_resources
where issue_id = :issue_id and created_at > coalesce(:cursor::text::timestamptz, '-infinity')
order by created_at limit :limit;

-- name: find^
select * from attachment_resources
where id = :id and workspace_id = :workspace_id and (issue_id is not null or uploader_id in (:actor_id, :member_id));

-- name: expect$
-- Also refuses a bad name before the upload.
insert into stray_files (remove_at) select now() + interval '1 day' where :name::text::one_line is not null returning id;

-- name: add!
with finished as (delete from stray_files where id = :id)
insert into attachments (id, workspace_id, issue_id, uploader_id, name, size, content_type, voice)
values (:id, :workspace_id, :issue_id, :actor_id, :name::text, :size, :content_type, :voice);

-- name: adopt
update attachments set issue_id = :issue_id
where id = any (:ids::uuid[]) and issue_id is null and uploader_id = :actor_id
returning id, name;

-- name: delete!
delete from attachments where id = :id;

-- name: stray$
select array(select id from stray_files where remove_at <= now() limit 100)
where pg_try_advisory_xact_lock_shared(hashtext('files'));

-- name: keep_files!
select pg_advisory_lock(hashtext('files'));

-- name: snapshot^
select pg_export_snapshot(), array(select id::text from attachments);

-- name: forget!
delete from stray_files where id = :id;

-- name: for_task
-- Those of the task's issue and its parent, and these ids, if its agent may fetch them.
select a.id, a.name, a.size, a.resource ->> 'url' as url, a.resource -> 'uploader' ->> 'name' as uploader
from tasks t, lateral (
    select * from attachment_resources
    where id = any (:ids::uuid[] || array(
            select id from attachments
            where issue_id in (t.issue_id, (select parent_id from issues where id = t.issue_id))))
      and workspace_id = t.workspace_id and (issue_id is not null or uploader_id in (t.agent_id, t.sponsor_id))
    order by created_at desc limit :most) a
where t.id = :task_id
order by a.created_at;

-- name: machine_of^
select m.id, m.lease_id from tasks t join machines m on m.id = t.machine_id where t.id = :task_id and m.lease_id is not null;
