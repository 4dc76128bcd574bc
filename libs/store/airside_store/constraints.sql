-- name: comment$
select coalesce((select obj_description(oid, 'pg_constraint') from pg_constraint where conname = :name::text limit 1),
                obj_description(to_regclass(:name::text), 'pg_class'));
