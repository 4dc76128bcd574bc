-- name: page
select (select resource from issue_resources where id = p.id) as resource, concat(p.rank, '_', p.number) as cursor
from issue_page(:workspace_id, jsonb_populate_record(null::issue_filter, :filter), :order,
                string_to_array(:cursor, '_')::float8[], :limit) p;

-- name: column
select resource, concat(position, '_', number) as cursor
from issue_resources
where workspace_id = :workspace_id and status = :status and number > 0
  and (position, -number) > (coalesce(split_part(:cursor, '_', 1)::float8, '-infinity'),
                            -coalesce(split_part(:cursor, '_', 2)::int, 0))
order by position, -number limit :limit;

-- name: counts$
select coalesce(json_object_agg(coalesce(value, 'none'), issues), '{}')
from issue_counts(:workspace_id, jsonb_populate_record(null::issue_filter, :filter), :facet);
