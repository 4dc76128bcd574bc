-- name: sealed_columns
-- Whatever the vault encrypts is kept in a bytea column whose name starts with `sealed`.
select c.oid::regclass::text as relation, quote_ident(a.attname) as name
from pg_class c join pg_attribute a on a.attrelid = c.oid
where c.relnamespace = current_schema()::regnamespace and c.relkind = 'r' and not a.attisdropped
  and a.atttypid = 'bytea'::regtype and starts_with(a.attname, 'sealed')
order by 1, 2;

-- name: services_connected$
select exists (select from pg_stat_activity where datname = current_database() and application_name = 'airside');

-- name: end_push_subscriptions
delete from endpoints where channel = 'push' returning id;
