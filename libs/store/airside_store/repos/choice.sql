-- name: set_repos!
with dropped as (delete from issue_repos where issue_id = :issue_id and repo_id <> all (:repo_ids::uuid[]))
insert into issue_repos select :issue_id, unnest(:repo_ids::uuid[]) on conflict do nothing;

-- name: choices
-- A sub-issue is worked on where its parent is, unless it says otherwise.
select r.id, r.name, c.tier
from (select repo_id, tier, min(tier) over () as best
      from (select repo_id, tier from issue_repo_choices where issue_id = :issue_id
            union all
            select x.repo_id, 1.5 from issues i join issue_repos x on x.issue_id = i.parent_id where i.id = :issue_id) c) c
join repos r on r.id = c.repo_id and not r.removed
where c.tier = c.best
order by lower(r.name);
