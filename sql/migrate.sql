-- The part of balance.migrate() that brings an earlier release's tables up to this one.

-- Waits for running calls, and holds new ones until the transaction ends. Each call locks
-- schema_version first, but a query of a view does not. So this gives way sooner than a deadlock
-- would be found, which also keeps callers from queueing behind someone's forgotten transaction.
DO $$
DECLARE
    usual_timeout text := current_setting('lock_timeout');
    deadline timestamptz := clock_timestamp() + '1 minute';
    tables text := (
        SELECT string_agg(oid::regclass::text, ', ' ORDER BY relname <> 'schema_version', relkind DESC, oid)
        FROM pg_class WHERE relnamespace = 'balance'::regnamespace AND relkind IN ('r', 'v'));
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE invalid_transaction_state USING
            MESSAGE = 'An upgrade at this isolation level would miss the rows that were committed while it waited.',
            HINT = 'Run it after BEGIN ISOLATION LEVEL READ COMMITTED.';
    END IF;
    PERFORM set_config('lock_timeout', '500ms', true);
    LOOP
        BEGIN
            EXECUTE format('LOCK TABLE %s', tables);
            EXIT;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            IF clock_timestamp() > deadline THEN
                RAISE lock_not_available USING MESSAGE = 'Other transactions have used the books for a whole minute.',
                    HINT = 'Nothing was changed. pg_stat_activity shows them; try again when they have ended.';
            END IF;
        END;
        PERFORM pg_sleep(0.1);
    END LOOP;
    PERFORM set_config('lock_timeout', usual_timeout, true);
END $$;

DO $$
DECLARE
    reached text := (SELECT version FROM balance.schema_version);
    wanted text := (SELECT extversion FROM pg_extension WHERE extname = 'balance');
    source regprocedure;
    step text[];
BEGIN
    -- First, so that the steps can call Balance's functions.
    UPDATE balance.schema_version SET version = wanted;
    WHILE reached <> wanted LOOP
        SELECT p.oid INTO source FROM pg_proc p JOIN pg_roles r ON r.oid = proowner
        WHERE p.oid = to_regproc(format('balance.%I', 'upgrade_from_' || replace(reached, '.', '_'))) AND rolsuper;
        IF source IS NULL THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('Balance %s cannot upgrade tables from %s.', wanted, reached),
                HINT = format('Nothing was changed. Install Balance %s again, or a release that upgrades it.', reached);
        END IF;
        EXECUTE format('SELECT %s', source) INTO step;
        EXECUTE step[2];
        reached := step[1];
    END LOOP;
END $$;
