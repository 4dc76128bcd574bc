-- Diffs as they are reviewed, reviews, reviewer agents and comparisons
-- depends: 0050_merges

-- migrate: apply
alter table repos add column reviewer_id uuid references agents;

alter table sessions
    add column part text check (part in ('reviewer', 'rival', 'set_aside')),
    -- The heads that a reviewer was last asked to read.
    add column reviewed text[];

create table reviews (
    id bigint generated always as identity primary key,
    session_id uuid not null references sessions on delete cascade,
    author_id uuid not null references actors,
    heads text[] not null,
    approves boolean not null,
    body text not null,
    comments jsonb not null,
    created_at timestamptz not null default clock_timestamp()
);
create index reviews_by_session on reviews (session_id, id);

create view review_resources as
select r.*, json_build_object(
    'id', id, 'author', (select resource from actors where id = r.author_id), 'approves', approves,
    'body', body, 'comments', comments, 'created_at', created_at
) as resource
from reviews r;

-- Whether a change could make the checks pass without making the code right. A new test cannot, but a new build file can.
create function flag_of(path text, is_new boolean, checks text[]) returns text language sql immutable
return case
    when path ~* ('(^|/)((gnu)?makefile|justfile|rakefile|gemfile|pipfile|jenkinsfile|dockerfile[^/]*|cmakelists\.txt'
                  '|package(-lock)?\.json|pnpm-[a-z]+\.yaml|pyproject\.toml|setup\.(py|cfg)|(tox|pytest|mypy)\.ini'
                  '|(conftest|noxfile|sitecustomize)\.py|requirements[^/]*\.(txt|in)|\.?ruff\.toml|\.coveragerc'
                  '|cargo\.toml|build\.rs|go\.(mod|sum)|pom\.xml|composer\.json|mix\.exs|meson\.build|taskfile\.ya?ml'
                  '|tsconfig[^/]*\.json|biome\.jsonc?|\.(eslintrc|mocharc|npmrc|gitlab-ci|pre-commit-config|golangci)[^/]*'
                  '|\.gitattributes|[^/]+\.(lock|mk|cmake|gradle(\.kts)?|csproj|bazel|bzl|config\.[cm]?[jt]s))$'
                  '|^\.(github/(workflows|actions)|circleci|ci)/') then 'build'
    when not is_new and (
        path ~* '(^|/)(tests?|specs?|__tests__|__snapshots__|testdata|e2e)/|(^|/)test_[^/]+$|[._-](tests?|spec)\.[a-z]+$'
        or path ~ '[a-z](Tests?|Spec)\.[a-z]+$') then 'test'
    when path = any (regexp_split_to_array(array_to_string(checks, ' '), '(^|[\s;&|<>"''=]+)(\./)?')) then 'build'
end;

-- A session's diff is that of the attempt that last delivered each branch.
create view diffs as
select b.session_id, r.name as repo, c.*,
       coalesce(flag_of(c.path, c.status = 'added', r.checks),
                case when c.old_path is not null then flag_of(c.old_path, false, r.checks) end) as flag
from branches b
join repos r on r.id = b.repo_id
join changes c on (c.task_id, c.attempt, c.repo_id) = (b.task_id, b.attempt, b.repo_id);

create view proposed_branches as
select b.*, r.name as repo, checked.rounds,
       case when checked.failed then 'failed'
            when checked.rounds > 0 and t.outcome = 'completed' and t.attempt = b.attempt then 'passed'
            when cardinality(r.checks) > 0 then 'not_run'
            else 'none' end as checks
from branches b
join repos r on r.id = b.repo_id
join tasks t on t.id = b.task_id
cross join lateral (
    select coalesce(max(round), 0) as rounds, max(round) filter (where exit_code <> 0) = max(round) as failed
    from checks c where (c.task_id, c.attempt, c.repo_id) = (b.task_id, b.attempt, b.repo_id)) checked
where exists (select from changes c where (c.task_id, c.attempt, c.repo_id) = (b.task_id, b.attempt, b.repo_id));

-- migrate: rollback
