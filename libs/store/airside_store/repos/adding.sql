-- name: of_source
-- The repositories that a source may be, likeliest first: those with its URL or its path, then those of its remote
-- that have no other path in its home. One with neither a remote nor a path, as `apply` makes, is known by its name.
select r.id, r.folder, r.owner_id, coalesce(p.path = :path, false) as is_here, lower(r.name) = lower(:name) as is_named
from repos r
left join repo_paths p on p.repo_id = r.id and p.home_id = :home_id
where r.workspace_id = :workspace_id and not r.removed
  and (r.url = :url or p.path = :path
       or :path::text is not null and p.path is null and (
           r.remote = :remote
           or num_nonnulls(r.url, r.remote) = 0 and lower(r.name) = lower(:name)
              and not exists (select from repo_paths where repo_id = r.id)))
order by is_here desc, is_named desc, r.created_at;

-- name: free_name$
select candidate
from generate_series(1, 1000) n, concat(:name::text, '-' || nullif(n, 1)) candidate
where not exists (select from repos where workspace_id = :workspace_id and not removed and lower(name) = lower(candidate))
order by n limit 1;

-- name: create^
insert into repos (workspace_id, name, owner_id, url)
values (:workspace_id, :name, :member_id, :url) returning *;
