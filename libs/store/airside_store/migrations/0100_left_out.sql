-- What was left out of a branch, and the checks that its machine applied
-- depends: 0051_reviews

-- migrate: apply
create table left_out (
    id bigint generated always as identity primary key,
    task_id uuid not null references tasks on delete cascade,
    attempt int not null,
    repo_id uuid not null,
    path text not null,
    reason text not null,
    files int not null,
    bytes bigint not null,
    partly_counted boolean not null,
    own_files text[] not null
);
create index left_out_by_attempt on left_out (task_id, attempt, id);

alter table branches
    -- As the daemon reported them, since they may come from the target's airside.toml.
    add column check_commands text[] not null default '{}',
    add column check_folder text,
    -- Whether a member has taken files in since the attempt, so that its checks never saw `head`.
    add column amended boolean not null default false;

-- As `flag_of`, but airside.toml is a build file too, and a check may name a file from the folder that it runs in.
create function flag_in(folder text, path text, is_new boolean, checks text[]) returns text language sql immutable
return coalesce(
    case when path = 'airside.toml' then 'build' end,
    flag_of(path, is_new, checks),
    case when starts_with(path, folder || '/') then flag_of(substr(path, length(folder) + 2), is_new, checks) end);

create or replace view diffs as
select b.session_id, r.name as repo, c.*,
       coalesce(flag_in(b.check_folder, c.path, c.status = 'added', b.check_commands || r.checks),
                case when c.old_path is not null
                     then flag_in(b.check_folder, c.old_path, false, b.check_commands || r.checks) end) as flag
from branches b
join repos r on r.id = b.repo_id
join changes c on (c.task_id, c.attempt, c.repo_id) = (b.task_id, b.attempt, b.repo_id);

drop view proposed_branches;
create view proposed_branches as
select b.*, r.name as repo, checked.rounds,
       case when checked.failed then 'failed'
            when checked.rounds > 0 and t.outcome = 'completed' and t.attempt = b.attempt then 'passed'
            when cardinality(b.check_commands || r.checks) > 0 then 'not_run'
            else 'none' end as checks
from branches b
join repos r on r.id = b.repo_id
join tasks t on t.id = b.task_id
cross join lateral (
    select coalesce(max(round), 0) as rounds, max(round) filter (where exit_code <> 0) = max(round) as failed
    from checks c where (c.task_id, c.attempt, c.repo_id) = (b.task_id, b.attempt, b.repo_id) and not b.amended) checked
where exists (select from changes c where (c.task_id, c.attempt, c.repo_id) = (b.task_id, b.attempt, b.repo_id));

-- What a session left out is what the attempt that last delivered each branch reported.
create view left_out_of_sessions as
select b.session_id, r.name as repo, l.*
from branches b
join repos r on r.id = b.repo_id
join left_out l on (l.task_id, l.attempt, l.repo_id) = (b.task_id, b.attempt, b.repo_id);

-- migrate: rollback
