-- name: of_issue
-- The delegate's first. A reviewer's branch is only a copy of what it read.
select json_build_object(
    'session', (select resource from session_resources where id = s.id),
    'is_delegate', is_delegate, 'part', nullif(s.part, 'reviewer'),
    'seconds', (select coalesce(extract(epoch from sum(coalesce(a.ended_at, t.finished_at, now()) - a.claimed_at)), 0)::float8
                from tasks t join attempts a on a.task_id = t.id where t.session_id = s.id),
    'response', (select left(body, 4000) from activities
                 where session_id = s.id and type = 'response' and signal is null order by seq desc limit 1),
    'opinions', array(
        select json_build_object('agent', (select resource from actors where id = r.agent_id),
                                 'body', left(a.response, 4000))
        from sessions r
        join tasks t on t.id = r.task_id and t.outcome = 'completed'
        join attempts a on a.task_id = t.id and a.number = t.attempt and a.response is not null
        where r.issue_id = s.issue_id and r.id <> s.id and r.part = 'reviewer'
          and r.reviewed <@ array(select head from branches where session_id = s.id)),
    'branches', array(
        select json_build_object(
            'repo', b.repo, 'name', b.name, 'base', b.base, 'head', b.head, 'unmerged', b.unmerged,
            'files', d.files, 'additions', d.additions, 'deletions', d.deletions, 'flagged', d.flagged,
            'checks', b.checks, 'rounds', b.rounds,
            'approved_by', array(
                select (select resource from actors where id = author_id)
                from (select distinct on (author_id) author_id, approves from reviews
                      where session_id = s.id and b.head = any (heads) order by author_id, id desc) latest
                where approves),
            'merged', (select json_build_object('by', (select resource from actors where id = m.merged_by),
                                                'target', m.target, 'commit', m.commit, 'at', m.created_at)
                       from merges m where (m.session_id, m.repo_id, m.head) = (s.id, b.repo_id, b.head)))
        from proposed_branches b, lateral (
            select count(*) as files, sum(additions) as additions, sum(deletions) as deletions, count(flag) as flagged
            from diffs where session_id = s.id and repo_id = b.repo_id) d
        where b.session_id = s.id order by b.repo),
    'left_out', left_out.paths, 'left_out_own', left_out.own
) as resource
from sessions s
join issues i on i.id = s.issue_id,
lateral (select coalesce(i.delegate_id = s.agent_id, false) as is_delegate) role,
lateral (select count(*) as paths, count(*) filter (where own_files <> '{}') as own, bool_or(reason = 'build') as built
         from left_out_of_sessions where session_id = s.id) left_out
where s.issue_id = :issue_id
  and (s.part in ('rival', 'set_aside')
       or ((is_delegate or s.part is null)
           and (left_out.own > 0 or left_out.built or exists (select from proposed_branches where session_id = s.id))))
order by is_delegate desc, s.created_at limit 200;

-- name: diff
select id as cursor, case when not :patches or sum(bytes) over (order by id) - bytes < :most_bytes then json_build_object(
    'id', id, 'repo', repo, 'path', path, 'old_path', old_path, 'status', status, 'additions', additions,
    'deletions', deletions, 'binary', "binary", 'flag', flag, 'truncated', truncated,
    'patch', case when :patches then patch end
) end as resource
from (select d.*, octet_length(patch) as bytes
      from unnest(array(
               select c.id from branches b
               join changes c on (c.task_id, c.attempt, c.repo_id) = (b.task_id, b.attempt, b.repo_id)
               where b.session_id = :session_id and c.id > coalesce(:cursor::text::bigint, 0)
               order by c.id limit :limit)) wanted,
           lateral (select * from diffs where id = wanted and session_id = :session_id offset 0) d) page
order by id;

-- name: checks
select id as cursor, case when sum(bytes) over (order by id) - bytes < :most_bytes then json_build_object(
    'repo', repo, 'round', round, 'command', command, 'exit_code', exit_code, 'seconds', seconds, 'output', output
) end as resource
from (select c.*, (select name from repos where id = b.repo_id) as repo, octet_length(c.output) as bytes
      from branches b join checks c on (c.task_id, c.attempt, c.repo_id) = (b.task_id, b.attempt, b.repo_id)
      where b.session_id = :session_id and not b.amended and c.id > coalesce(:cursor::text::bigint, 0)
      order by c.id limit :limit) page
order by id;

-- name: branches
select * from proposed_branches where session_id = :session_id and head is not null order by repo;

-- name: judged_by_others$
select array(
    select issue_id from sessions where issue_id = any (:issue_ids::uuid[]) and part = 'rival'
    union
    select x.issue_id from issue_repos x join repos r on r.id = x.repo_id
    where x.issue_id = any (:issue_ids::uuid[]) and r.reviewer_id is not null);
