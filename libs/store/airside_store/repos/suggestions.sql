-- name: histories
-- Each repository with the titles of the recent issues that were worked on in it.
with recent as (
    select x.repo_id, i.title
    from (select distinct issue_id from (select issue_id from tasks where workspace_id = :workspace_id and created_at <= now()
                                         order by created_at desc limit 1000) t) t
    join issues i on i.id = t.issue_id and i.id <> :issue_id
    join issue_repos x on x.issue_id = i.id
)
select r.id, r.name, array(select title from recent where repo_id = r.id) as titles
from repos r
where r.workspace_id = :workspace_id and not r.removed and (:repo_ids::uuid[] is null or r.id = any (:repo_ids))
order by lower(r.name);

-- name: text$
select title || ' ' || left(body, :characters) from issues where id = :issue_id;
