-- What holds for every table, so that a new one is safe without a word of its own:
-- balance_owner owns it, row-level security is forced, and its triggers fire in replica mode too.
-- One with a book_id is readable with the book, and takes the writes that the engine was granted
-- from callers who may write to the book, unless its file has its own policy for that command.
-- It runs again after each upgrade.
DO $$
DECLARE
    relation record;
    rule record;
    fired name;
BEGIN
    FOR relation IN
        SELECT oid::regclass AS name, relkind FROM pg_class
        WHERE relnamespace = 'balance'::regnamespace AND relkind IN ('r', 'v')
    LOOP
        -- ALTER DEFAULT PRIVILEGES may have granted a new one to anyone. A DBA's later grants stay.
        FOR rule IN
            SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS grantee
            FROM pg_class, aclexplode(relacl)
            WHERE oid = relation.name AND relowner <> 'balance_owner'::regrole
                AND grantee NOT IN (relowner, 'balance_engine'::regrole, 'balance_client'::regrole)
        LOOP
            EXECUTE format('REVOKE ALL ON %s FROM %s', relation.name, rule.grantee);
        END LOOP;
        EXECUTE format('ALTER TABLE %s OWNER TO balance_owner', relation.name);
        IF NOT has_any_column_privilege('balance_engine', relation.name, 'SELECT') THEN
            EXECUTE format('GRANT SELECT ON %s TO balance_engine', relation.name);
        END IF;
        IF relation.relkind = 'v' THEN
            EXECUTE format('GRANT SELECT ON %s TO balance_client', relation.name);
            CONTINUE;
        END IF;

        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', relation.name);
        FOR fired IN SELECT tgname FROM pg_trigger WHERE tgrelid = relation.name AND NOT tgisinternal LOOP
            EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I', relation.name, fired);
        END LOOP;
        CONTINUE WHEN NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = relation.name AND attname = 'book_id');

        FOR rule IN
            SELECT * FROM (VALUES
                ('read', 'SELECT', 'balance_engine, balance_client', 'USING', 'read'),
                ('add', 'INSERT', 'balance_engine', 'WITH CHECK', 'write'),
                ('change', 'UPDATE', 'balance_engine', 'USING', 'write'),
                ('remove', 'DELETE', 'balance_engine', 'USING', 'write')
            ) usual (name, command, roles, clause, needed)
            WHERE NOT EXISTS (SELECT FROM pg_policy WHERE polrelid = relation.name AND polname = usual.name)
                AND CASE command WHEN 'DELETE' THEN has_table_privilege('balance_engine', relation.name, command)
                    ELSE has_any_column_privilege('balance_engine', relation.name, command) END
        LOOP
            EXECUTE format('CREATE POLICY %I ON %s FOR %s TO %s %s (book_id = ANY ((SELECT balance.books_with(%L))::bigint[]))',
                rule.name, relation.name, rule.command, rule.roles, rule.clause, rule.needed);
        END LOOP;
    END LOOP;
END $$;

DROP PROCEDURE pg_temp.refuse, pg_temp.announce_changes;
