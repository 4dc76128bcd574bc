-- name: last_task$
-- The task under which a note about a session's files is shown, if the session ran in this home.
select task_id from sessions where id = :session_id and workspace_id = :workspace_id and home_id = :home_id;

-- name: finished$
-- Those of the sessions that have no live task, and whose issue is closed or whose chat is deleted. A deleted
-- chat waits for the issue that has yet to take its work over.
select array(
    select s.id from sessions s
    where s.id = any (:session_ids::uuid[]) and s.workspace_id = :workspace_id
      and ((select category from issues where id = s.issue_id) in ('done', 'cancelled') or s.private_to = s.workspace_id)
      and (select 1 from tasks where session_id = s.id and live) is null
      and (select 1 from chat_handovers h, lateral (select id from sessions where issue_id = h.issue_id
                                                    and predecessor_id = s.id offset 0) heir
           where h.session_id = s.id
             and (select category from issues where id = h.issue_id) not in ('done', 'cancelled') limit 1) is null);

-- name: concerned
-- The online machines that hold the files of these issues and sessions, or may want to set up these repositories.
-- A subject is a session or a repository. A merge names its session, whose repositories have a new target.
with held as (
    select workspace_id, home_id, null::uuid as repo_id from sessions where issue_id = any (:issue_ids::uuid[])
    union
    select s.workspace_id, s.home_id, x.repo_id
    from sessions s left join session_repos x on x.session_id = s.id and s.issue_id is not null
    where s.id = any (:subject_ids::uuid[])
)
select m.id, m.lease_id, held.repo_id from held join machines m using (workspace_id, home_id) where m.online
union
select m.id, m.lease_id, r.id from repos r join machines m using (workspace_id)
where r.id = any (:subject_ids::uuid[]) and m.online;
