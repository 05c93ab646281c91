-- Books, or anything of an application's own beside them. pg_depend ties each table, view,
-- function, type and extension to its schema.
SELECT FROM balance.book
UNION ALL
SELECT FROM pg_depend JOIN pg_namespace schema ON refclassid = 'pg_namespace'::regclass AND refobjid = schema.oid
WHERE nspname <> ALL ('{balance, information_schema}') AND nspname !~ '^pg_'
UNION ALL
SELECT FROM pg_largeobject_metadata
LIMIT 1
