-- Filtering, ordering and counting issues, and saved views
-- depends: 0008_comment_resources

-- migrate: apply
-- Every order is (rank, -number), ascending, so that one kind of cursor serves them all.
create function issue_rank(ordering text, i issues) returns float8 language sql immutable
return case ordering
    when 'manual' then i.position
    when 'priority' then array_position('{urgent,high,medium,low,none}'::text[], i.priority)
    when 'updated' then -date_part('epoch', i.updated_at - timestamptz '1970-01-01Z')
    when 'due' then coalesce(i.due_date - date '1970-01-01', 1e9)
    else -i.number end;

-- These spell the ranks out, since an index on the whole row would be rewritten by every update.
-- `number > 0` is always true. It keeps them from other queries, whose plans are fixed while the table is still empty.
create index issues_by_column on issues (workspace_id, status, position, (-number)) where number > 0;
create index issues_by_position on issues (workspace_id, position, (-number)) where number > 0;
create index issues_by_priority on issues
    (workspace_id, (array_position('{urgent,high,medium,low,none}'::text[], priority)::float8), (-number)) where number > 0;
create index issues_by_update on issues
    (workspace_id, (-date_part('epoch', updated_at - timestamptz '1970-01-01Z')), (-number)) where number > 0;
create index issues_by_due_date on issues
    (workspace_id, (coalesce(due_date - date '1970-01-01', 1e9)::float8), (-number)) where number > 0;
create index issues_by_age on issues (workspace_id, ((-number)::float8), (-number)) where number > 0;
create index issues_by_assignee on issues (assignee_id, status, priority) where assignee_id is not null;
create index issues_by_delegate on issues (delegate_id, status, priority) where delegate_id is not null;
create index issues_by_project on issues (project_id, status, priority) where project_id is not null;
create index issues_by_label on issues using gin (label_ids) with (fastupdate = off) where label_ids <> '{}';

-- A null field lets everything through. A null among the ids stands for "none".
create type issue_filter as (
    status text[], category text[], priority text[], assignee uuid[], delegate uuid[], label uuid[], project uuid[],
    parent uuid[]
);

-- One value is compared with `=`, which lets an index give its rows in order.
create function is_among(value anycompatible, wanted anycompatiblearray) returns boolean language sql immutable as $$
    select case when wanted is null then true
                when array_position(wanted, null) is not null then value is null or value = any (wanted)
                when cardinality(wanted) = 1 then value = wanted[1]
                else value = any (wanted) end
$$;

create function filtered_issues(workspace uuid, f issue_filter) returns setof issues language sql stable as $$
    select * from issues
    where workspace_id = workspace and number > 0 and is_among(status, f.status) and is_among(category, f.category)
      and is_among(priority, f.priority) and is_among(assignee_id, f.assignee) and is_among(delegate_id, f.delegate)
      and is_among(project_id, f.project) and is_among(parent_id, f.parent)
      and (f.label is null or (label_ids <> '{}' and label_ids && array_remove(f.label, null))
           or (label_ids = '{}' and array_position(f.label, null) is not null))
$$;

-- Planned for each call: the unused filters fold away, and the rarest of the others picks the index.
create function issue_page(workspace uuid, f issue_filter, ordering text, after float8[], most int)
returns table (id uuid, rank float8, number int) language plpgsql stable set plan_cache_mode = force_custom_plan as $$
begin
    return query
    select i.id, issue_rank(ordering, i), i.number from filtered_issues(workspace, f) i
    where after is null or (issue_rank(ordering, i), -i.number) > (after[1], -after[2]::int)
    order by issue_rank(ordering, i), -i.number limit most;
end
$$;

-- How many issues have each status: the sum of its rows. A writer takes a row that no other holds, or adds one.
create table status_tallies (
    id bigint generated always as identity primary key,
    workspace_id uuid not null references workspaces on delete cascade,
    status text not null,
    issues int not null
) with (fillfactor = 20);
create index status_tallies_by_status on status_tallies (workspace_id, status);

create function add_to_tally(workspace uuid, tallied text, change bigint) returns void language plpgsql as $$
begin
    update status_tallies set issues = issues + change
    where id = (select id from status_tallies where workspace_id = workspace and status = tallied
                limit 1 for update skip locked);
    if not found then
        insert into status_tallies (workspace_id, status, issues)
        select id, tallied, change from workspaces where id = workspace;
    end if;
end
$$;

create function tally_statuses() returns trigger language plpgsql as $$
begin
    if tg_op = 'UPDATE' then
        perform add_to_tally(workspace_id, status, sum(change))
        from (select workspace_id, status, 1 as change from touched
              union all
              select workspace_id, status, -1 from replaced) changes
        group by workspace_id, status having sum(change) <> 0;
    else
        perform add_to_tally(workspace_id, status, count(*) * case tg_op when 'INSERT' then 1 else -1 end)
        from touched group by workspace_id, status;
    end if;
    return null;
end
$$;
create trigger tally_inserted after insert on issues referencing new table as touched
for each statement execute function tally_statuses();
create trigger tally_updated after update on issues referencing old table as replaced new table as touched
for each statement execute function tally_statuses();
create trigger tally_deleted after delete on issues referencing old table as touched
for each statement execute function tally_statuses();

create function issue_counts(workspace uuid, f issue_filter, facet text) returns table (value text, issues bigint)
language plpgsql stable set plan_cache_mode = force_custom_plan set enable_seqscan = on as $$
begin
    if facet = 'status' and num_nonnulls(f.category, f.priority, f.assignee, f.delegate, f.label, f.project, f.parent) = 0 then
        return query
        select status, sum(t.issues) from status_tallies t where workspace_id = workspace and is_among(status, f.status)
        group by 1 having sum(t.issues) > 0;
    elsif facet = 'label' then
        return query
        select label::text, count(*) from filtered_issues(workspace, f) left join unnest(label_ids) label on true
        group by label;
    else
        return query
        select coalesce(word, actor_or_project::text), count(*) from filtered_issues(workspace, f), lateral (
            select case facet when 'status' then status when 'priority' then priority end as word,
                   case facet when 'assignee' then assignee_id when 'delegate' then delegate_id
                              when 'project' then project_id end as actor_or_project) grouped
        group by word, actor_or_project;
    end if;
end
$$;

create table views (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null references workspaces on delete cascade,
    owner_id uuid not null references members,
    name one_line not null,
    shared boolean not null,
    query text not null
);
create unique index view_name_key on views (workspace_id, lower(name), owner_id);
comment on index view_name_key is 'name_taken: You have a view with that name; choose a different one.';

create view view_resources as
select v.*, json_build_object(
    'id', id, 'name', name, 'owner', (select resource from actors where id = v.owner_id), 'shared', shared,
    'query', query
) as resource
from views v;

-- migrate: rollback
