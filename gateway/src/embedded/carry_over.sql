-- A database's owner, grants and settings are not in it, so the restored one gets those of the one in use.
DO $$
DECLARE
    used record;
    given record;
BEGIN
    SELECT * INTO used FROM pg_database WHERE datname = 'balance';
    EXECUTE format('ALTER DATABASE balance_restoring OWNER TO %s', used.datdba::regrole);
    EXECUTE format('ALTER DATABASE balance_restoring CONNECTION LIMIT %s', used.datconnlimit);
    EXECUTE format('REVOKE ALL ON DATABASE balance_restoring FROM PUBLIC, %s', used.datdba::regrole);
    FOR given IN SELECT * FROM aclexplode(coalesce(used.datacl, acldefault('d', used.datdba))) LOOP
        EXECUTE format('GRANT %s ON DATABASE balance_restoring TO %s %s', given.privilege_type,
            CASE given.grantee WHEN 0 THEN 'PUBLIC' ELSE given.grantee::regrole::text END,
            CASE WHEN given.is_grantable THEN 'WITH GRANT OPTION' END);
    END LOOP;
    -- As rows, since ALTER DATABASE would quote a list such as search_path a second time.
    INSERT INTO pg_db_role_setting (setdatabase, setrole, setconfig)
    SELECT restoring.oid, setrole, setconfig FROM pg_db_role_setting, pg_database restoring
    WHERE setdatabase = used.oid AND datname = 'balance_restoring';
END
$$;
