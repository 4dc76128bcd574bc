-- name: fold$
-- One replica at a time, since two would update the same days in different orders.
with taken as (
    delete from usage_entries
    where ctid = any (array(select ctid from usage_entries
                            where (select pg_try_advisory_xact_lock(hashtext('usage'))) order by workspace_id limit :most))
    returning *
), added as (
    insert into usage_days as d
    select grouping(agent_id, project_id), workspace_id, day, agent_id, project_id, sum(input_tokens), sum(output_tokens),
           sum(cache_read_tokens), sum(cache_write_tokens), sum(known_cost_ticks), sum(unpriced_tokens), sum(unmetered),
           sum(completed), sum(failed), sum(cancelled), sum(milliseconds)
    from taken group by workspace_id, day, cube (agent_id, project_id)
    on conflict (workspace_id, grain, day, agent_id, project_id) do update
    set input_tokens = d.input_tokens + excluded.input_tokens, output_tokens = d.output_tokens + excluded.output_tokens,
        cache_read_tokens = d.cache_read_tokens + excluded.cache_read_tokens,
        cache_write_tokens = d.cache_write_tokens + excluded.cache_write_tokens,
        known_cost_ticks = d.known_cost_ticks + excluded.known_cost_ticks,
        unpriced_tokens = d.unpriced_tokens + excluded.unpriced_tokens, unmetered = d.unmetered + excluded.unmetered,
        completed = d.completed + excluded.completed, failed = d.failed + excluded.failed,
        cancelled = d.cancelled + excluded.cancelled, milliseconds = d.milliseconds + excluded.milliseconds
)
select count(*) from taken;

-- name: report$
with span as (
    select coalesce(:since::date, until - 29) as since, until from coalesce(:until::date, utc_day(now())) until
), sums as (
    select grouping(day, subject_id) > 0 as is_total, day, subject_id,
           coalesce(sum(input_tokens), 0) as input_tokens, coalesce(sum(output_tokens), 0) as output_tokens,
           coalesce(sum(cache_read_tokens), 0) as cache_read_tokens, coalesce(sum(cache_write_tokens), 0) as cache_write_tokens,
           coalesce(sum(known_cost_ticks), 0) as known_cost_ticks, coalesce(sum(unpriced_tokens), 0) as unpriced_tokens,
           coalesce(sum(unmetered), 0) as unmetered, coalesce(sum(completed), 0) as completed,
           coalesce(sum(failed), 0) as failed, coalesce(sum(cancelled), 0) as cancelled,
           round(sum(completed) / nullif(sum(completed + failed), 0), 4) as success_rate,
           round(sum(milliseconds) / nullif(1000 * sum(completed), 0), 3) as mean_seconds
    from (select case when :by::text = 'day' then day end as day,
                 case :by when 'agent' then agent_id when 'project' then project_id end as subject_id,
                 input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, known_cost_ticks, unpriced_tokens,
                 unmetered, completed, failed, cancelled, milliseconds
          from usage_totals
          where workspace_id = :workspace_id and day between (select since from span) and (select until from span)
            and grain = usage_grain(:by = 'agent' or :agent_id::uuid is not null, :by = 'project' or :project_id::uuid is not null)
            and (:agent_id is null or agent_id = :agent_id) and (:project_id is null or project_id = :project_id)) u
    group by grouping sets ((day, subject_id), ())
), written as (
    select is_total, day, known_cost_ticks, to_jsonb(s) - '{is_total,day,subject_id}'::text[] || jsonb_build_object(
               'cost_ticks', case when unpriced_tokens = 0 and unmetered = 0 then known_cost_ticks end) as figures,
           coalesce(day::text, (select name from actors where id = subject_id), (select name from projects where id = subject_id),
                    case when subject_id is not null then 'A deleted project' end) as name
    from sums s
)
select json_build_object(
    'by', :by, 'since', since, 'until', until, 'total', (select figures from written where is_total),
    'rows', array(select figures || jsonb_build_object('name', name) from written where not is_total
                  order by day, known_cost_ticks desc, name))
from span;
