-- Makes statements of these kinds fail on a table, for superusers and in replica mode too.
-- Balance's own direct writes fire no triggers, so refusing INSERT leaves only those.
CREATE PROCEDURE pg_temp.refuse(statements text, guarded regclass) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TRIGGER refuse_change BEFORE %s ON %s EXECUTE FUNCTION balance.refuse_change()',
        statements, guarded);
END $$;

-- For tables whose rows backends keep in memory between transactions.
CREATE PROCEDURE pg_temp.announce_changes(VARIADIC cached regclass[]) LANGUAGE plpgsql AS $$
DECLARE
    one regclass;
BEGIN
    FOREACH one IN ARRAY cached LOOP
        EXECUTE format('CREATE TRIGGER announce_change AFTER UPDATE OR DELETE ON %s
            FOR EACH ROW EXECUTE FUNCTION balance.announce_change()', one);
    END LOOP;
END $$;
