-- name: show$
select resource from import_resources where id = :id and workspace_id = :workspace_id and member_id = :actor_id;

-- name: keep_batch!
insert into import_batches values (:id, :number, :rows);

-- name: count_new$
select count(*) from batch_rows(:id, :number) where imported_as(:workspace_id, key) is null;

-- name: create!
insert into imports (id, workspace_id, member_id, by_admin, contents, preview)
values (:id, :workspace_id, :actor_id, :by_admin, :contents, :preview);

-- name: statuses
select name, category from statuses where workspace_id = :workspace_id;

-- name: resolve^
-- An assignee is a name or an email address that exactly one member has.
select
    (select coalesce(jsonb_object_agg(given, (
         select id from labels where workspace_id = :workspace_id and lower(name) = lower(given))), '{}')
     from unnest(:labels::text[]) given) as labels,
    (select coalesce(jsonb_object_agg(given, (
         select id from projects where workspace_id = :workspace_id and lower(name) = lower(given))), '{}')
     from unnest(:project::text[]) given) as project,
    (select coalesce(jsonb_object_agg(given, (
         select min(a.id::text) from actors a join members m using (id) join users u on u.id = m.user_id
         where a.workspace_id = :workspace_id and a.active and lower(given) in (lower(a.name), lower(u.email))
         having count(*) = 1)), '{}')
     from unnest(:assignee::text[]) given) as assignee;
