-- name: page
select (select resource from issue_resources where id = p.id) as resource, concat(p.rank, '_', p.number) as cursor
from issue_page(:workspace_id, jsonb_populate_record(null::issue_filter, :filter), :order,
                string_to_array(:cursor, '_')::float8[], :limit) p;

-- name: counts$
select coalesce(json_object_agg(coalesce(value, 'none'), issues), '{}')
from issue_counts(:workspace_id, jsonb_populate_record(null::issue_filter, :filter), :facet);
