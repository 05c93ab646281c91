-- Roles and functions. The tables are not the extension's: balance.migrate() creates them from
-- schema/, so that pg_dump restores them before their guards and DROP EXTENSION leaves them.
-- This is also every update script: it makes the functions what they should be, whatever they were.
\echo Use "CREATE EXTENSION balance" to load this file. \quit

DO $$
DECLARE
    wanted text;
BEGIN
    IF getdatabaseencoding() <> 'UTF8' THEN
        RAISE 'Balance needs a UTF8 database, but this one is %.', getdatabaseencoding()
            USING HINT = 'CREATE DATABASE books ENCODING UTF8 TEMPLATE template0.';
    END IF;
    IF NOT (SELECT rolsuper FROM pg_namespace n JOIN pg_roles r ON r.oid = nspowner WHERE nspname = 'balance') THEN
        RAISE 'The schema balance belongs to a role that is not a superuser.'
            USING HINT = 'Rename or drop that schema: its owner could replace what Balance installs.';
    END IF;
    -- Roles belong to the cluster, so they may be there from another database, and are not in a dump.
    FOREACH wanted IN ARRAY ARRAY[
        'balance_owner', 'balance_engine', 'balance_client', 'balance_signin', 'balance_admin'
    ] LOOP
        IF to_regrole(wanted) IS NULL THEN
            EXECUTE format('CREATE ROLE %I NOLOGIN', wanted);
        ELSIF EXISTS (
            SELECT FROM pg_roles r
            WHERE rolname = wanted AND (
                rolsuper OR rolbypassrls OR rolcanlogin OR rolcreaterole OR rolreplication
                OR EXISTS (SELECT FROM pg_auth_members WHERE member = r.oid)
                OR wanted IN ('balance_owner', 'balance_engine')
                    AND EXISTS (SELECT FROM pg_auth_members WHERE roleid = r.oid))
        ) THEN
            RAISE 'The role % exists with rights or members that would undo row-level security.', wanted
                USING HINT = 'Make it a plain NOLOGIN role that is a member of nothing, or drop it.';
        END IF;
    END LOOP;
END $$;

GRANT USAGE ON SCHEMA balance TO balance_owner, balance_engine, balance_client, balance_signin, balance_admin;

CREATE TEMP TABLE declared (id oid);

-- Declares one function: who may call it, and whose rights it runs with (NULL: the caller's).
-- Without a body it is the library's symbol balance_NAME.
CREATE PROCEDURE pg_temp.expose(
    signature text, result text, callers text, runs_as text, comment text,
    traits text DEFAULT '', body text DEFAULT NULL
) LANGUAGE plpgsql AS $$
DECLARE
    name text := split_part(signature, '(', 1);
    owner text := coalesce(runs_as, 'CURRENT_USER');
    earlier regprocedure := to_regproc(format('balance.%I', name));
    definition text := format('CREATE OR REPLACE FUNCTION balance.%s RETURNS %s %s %s %s %s', signature, result, traits,
        CASE WHEN runs_as IS NOT NULL THEN 'SECURITY DEFINER' END,
        CASE WHEN runs_as IS NOT NULL OR body IS NOT NULL THEN 'SET search_path = pg_catalog, pg_temp' END,
        CASE WHEN body IS NULL THEN format('LANGUAGE c AS %L, %L', 'MODULE_PATHNAME', 'balance_' || name)
             ELSE format('LANGUAGE plpgsql AS %L', body) END);
BEGIN
    -- Replacing keeps what depends on a function, but cannot change its result or its parameters.
    BEGIN
        EXECUTE definition;
    EXCEPTION WHEN invalid_function_definition THEN
        IF earlier IS NULL THEN RAISE; END IF;
        EXECUTE format('DROP FUNCTION %s', earlier);
        EXECUTE definition;
    END;
    IF earlier IS NOT NULL AND to_regproc(format('balance.%I', name)) IS NULL THEN
        EXECUTE format('DROP FUNCTION %s', earlier);
    END IF;
    INSERT INTO pg_temp.declared VALUES (format('balance.%I', name)::regproc);

    EXECUTE format('COMMENT ON FUNCTION balance.%I IS %L', name, comment);
    EXECUTE format('REVOKE ALL ON FUNCTION balance.%I
        FROM PUBLIC, balance_owner, balance_engine, balance_client, balance_signin, balance_admin', name);
    EXECUTE format('ALTER FUNCTION balance.%I OWNER TO %s', name, owner);
    EXECUTE format('GRANT EXECUTE ON FUNCTION balance.%I TO %s', name, concat_ws(', ', owner, callers));
END $$;

-- Versions --------------------------------------------------------------------------------------

CALL pg_temp.expose('migrate()', 'text', NULL, NULL,
    'Creates the tables, or upgrades them to this release, and returns it. For superusers.',
    'SET search_path = pg_catalog, pg_temp');
CALL pg_temp.expose('version()', 'text', 'balance_client, balance_signin, balance_admin', NULL,
    'The release, if the library, the functions and the tables agree on it. Else an error that names the fix.');

-- migrate() runs the steps, not this script: a restored dump has new functions over old tables,
-- and a table created here would be the extension's.
CREATE PROCEDURE pg_temp.upgrade(earlier text, later text, script text) LANGUAGE plpgsql AS $$
BEGIN
    CALL pg_temp.expose(format('upgrade_from_%s()', replace(earlier, '.', '_')), 'text[]', NULL, NULL,
        'For migrate(): the next release, and the statements that bring the tables to it.', 'IMMUTABLE',
        format('BEGIN RETURN ARRAY[%L, %L]; END', later, script));
END $$;
-- The build puts the files of upgrade/ here.

-- Tools -----------------------------------------------------------------------------------------

CALL pg_temp.expose('call(key text, tool text, args jsonb DEFAULT NULL)', 'jsonb',
    'balance_client', 'balance_engine', 'Runs a tool as the key, audits it, and answers {ok, result or error}.');
CALL pg_temp.expose('mcp_call(key text, tool text, args jsonb, answer text DEFAULT NULL)', 'jsonb',
    'balance_client', 'balance_engine',
    'call for an MCP gateway: assistant keys only. answer is the person''s accept or decline of a confirm.');
CALL pg_temp.expose('manage(key text, action text, args jsonb DEFAULT NULL)', 'jsonb',
    'balance_client', 'balance_engine', 'call for what only a person may do: approvals, keys, members, switches.');
CALL pg_temp.expose('proposal_card(key text, proposal text)', 'jsonb', 'balance_client', 'balance_engine',
    'For an MCP gateway: the key''s own proposal as a card, and the secret that the card''s answer must carry.');
CALL pg_temp.expose('tools(key text)', 'jsonb', 'balance_client', 'balance_engine',
    'The MCP definitions of the tools that the key is offered.');
CALL pg_temp.expose('whoami(key text)', 'jsonb', 'balance_client', NULL,
    'Describes the key, as {ok, result or error}.');
CALL pg_temp.expose('record_failure(key text, tool text, code text, message text)', 'void',
    'balance_client', NULL, 'Audits a tool call that failed outside the database, or timed out in it.');
CALL pg_temp.expose('check_login()', 'void', 'balance_client', NULL,
    'Raises an error if a gateway must not serve through this login.', 'SET search_path = pg_catalog, pg_temp');

-- Sign-in ---------------------------------------------------------------------------------------

CALL pg_temp.expose('signin(step text, args jsonb)', 'jsonb', 'balance_signin', 'balance_owner',
    'One step of signing in or of OAuth, as {ok, result or error}. Its caller can become any person.');

-- Applications ----------------------------------------------------------------------------------

CALL pg_temp.expose('authenticate(key text)', 'void', 'balance_client', NULL,
    'Acts as this app key until the transaction ends.');
CALL pg_temp.expose('book_id(name text)', 'bigint', 'balance_client', NULL,
    'The id of the caller''s book with this name.', 'STABLE PARALLEL RESTRICTED');
CALL pg_temp.expose('account_id(book bigint, name text)', 'bigint', 'balance_client', NULL,
    'The id of the account with this whole path, in any letter case.', 'STABLE PARALLEL RESTRICTED');
CALL pg_temp.expose('create_account(book bigint, name text, type text, currency text DEFAULT NULL,
        min_balance numeric DEFAULT NULL, places integer DEFAULT NULL, idempotency_key text DEFAULT NULL)',
    'bigint', 'balance_client', NULL,
    'Creates an account and its missing parents. places defines a currency that ISO 4217 lacks.');
CALL pg_temp.expose('set_min_balance(book bigint, account bigint, min_balance numeric,
        idempotency_key text DEFAULT NULL)',
    'void', 'balance_client', 'balance_engine', 'Sets an account''s lowest allowed balance, or lifts it with NULL.');
CALL pg_temp.expose('archive_account(book bigint, account bigint, idempotency_key text DEFAULT NULL)',
    'void', 'balance_client', 'balance_engine', 'Closes an empty account to new entries.');
CALL pg_temp.expose('transfer(book bigint, debit_account bigint, credit_account bigint, amount numeric,
        date date DEFAULT NULL, memo text DEFAULT NULL, idempotency_key text DEFAULT NULL,
        metadata jsonb DEFAULT NULL, allow_overdraft boolean DEFAULT false)',
    'bigint', 'balance_client', NULL, 'Posts a two-line entry and returns its id.');
CALL pg_temp.expose('transfer_many(book bigint, debit_accounts bigint[], credit_accounts bigint[],
        amounts numeric[], dates date[] DEFAULT NULL, memos text[] DEFAULT NULL,
        idempotency_keys text[] DEFAULT NULL, metadata jsonb[] DEFAULT NULL)',
    'SETOF bigint', 'balance_client', NULL, 'Posts all the transfers or none, and returns their ids in order.');
CALL pg_temp.expose('post_entry(book bigint, accounts bigint[], amounts numeric[], currencies text[] DEFAULT NULL,
        date date DEFAULT NULL, memo text DEFAULT NULL, idempotency_key text DEFAULT NULL,
        metadata jsonb DEFAULT NULL, allow_overdraft boolean DEFAULT false)',
    'bigint', 'balance_client', NULL, 'Posts an entry of many lines, debits positive, and returns its id.');
CALL pg_temp.expose('reverse_entry(book bigint, entry bigint, date date DEFAULT NULL, memo text DEFAULT NULL,
        idempotency_key text DEFAULT NULL, metadata jsonb DEFAULT NULL, allow_overdraft boolean DEFAULT false)',
    'bigint', 'balance_client', NULL, 'Posts the opposite of an entry, once, and returns its id.');
CALL pg_temp.expose('hold(book bigint, debit_account bigint, credit_account bigint, amount numeric,
        expires_in interval DEFAULT ''7 days'', memo text DEFAULT NULL, idempotency_key text DEFAULT NULL,
        metadata jsonb DEFAULT NULL)',
    'bigint', 'balance_client', NULL, 'Reserves a transfer''s money until it is captured, released or expires.');
CALL pg_temp.expose('capture(book bigint, hold bigint, amount numeric DEFAULT NULL, idempotency_key text DEFAULT NULL)',
    'bigint', 'balance_client', NULL,
    'Posts all or part of a hold, frees the rest, and returns the entry''s id.');
CALL pg_temp.expose('release(book bigint, hold bigint, idempotency_key text DEFAULT NULL)', 'void',
    'balance_client', NULL, 'Frees a hold without posting.');
CALL pg_temp.expose('account_balance(book bigint, account bigint, as_of date DEFAULT NULL, currency text DEFAULT NULL)',
    'numeric', 'balance_client', 'balance_engine',
    'An account''s balance in its natural sign at the end of a day, by default today.');
CALL pg_temp.expose('available_balance(book bigint, account bigint)', 'numeric',
    'balance_client', 'balance_engine', 'Today''s balance less open holds.');
CALL pg_temp.expose('lock_period(book bigint, through date, accept_open_work boolean DEFAULT false,
        idempotency_key text DEFAULT NULL)',
    'text', 'balance_client', 'balance_engine', 'Locks the book through a past day for good, and returns the seal.');

-- Administration --------------------------------------------------------------------------------

CALL pg_temp.expose('manage_as(email text, action text, args jsonb DEFAULT NULL)', 'jsonb',
    'balance_admin', 'balance_engine', 'manage as any person, without a key.');
CALL pg_temp.expose('administer(email text, action text, args jsonb)', 'jsonb',
    'balance_admin, balance_owner', 'balance_engine', 'manage_as, returning the result or raising the error.');
CALL pg_temp.expose('add_person(email text)', 'bigint', 'balance_admin, balance_engine', NULL,
    'The id of the person with this address, who is created if new.');
CALL pg_temp.expose('owner_of(book bigint)', 'text', NULL, 'balance_owner',
    'The address of the book''s first owner.', 'STABLE', $$
    DECLARE
        address text := (SELECT email FROM balance.member JOIN balance.person ON id = person_id
                         WHERE book_id = book AND role = 'owner' ORDER BY id LIMIT 1);
    BEGIN
        IF address IS NULL THEN
            RAISE no_data_found USING MESSAGE = format('There is no book %s.', book),
                HINT = 'Pass the id that balance.add_book returned; balance.all_books() lists them.';
        END IF;
        RETURN address;
    END $$);
CALL pg_temp.expose('all_books()', 'TABLE (id bigint, name text, owner text)', 'balance_admin', 'balance_owner',
    'Every book, with its first owner.', 'STABLE', $$
    BEGIN
        RETURN QUERY SELECT b.id, b.name, balance.owner_of(b.id) FROM balance.book b ORDER BY b.id;
    END $$);
CALL pg_temp.expose('all_keys()', 'TABLE (id bigint, person text, name text, kind text, scope text, book_id bigint,
        expires_at timestamptz, revoked_at timestamptz)', 'balance_admin', 'balance_owner',
    'Every key, OAuth grant and live session, without its secret.', 'STABLE', $$
    BEGIN
        RETURN QUERY SELECT c.id, p.email, c.name, c.kind, c.scope, c.book_id, c.expires_at, c.revoked_at
        FROM balance.credential c JOIN balance.person p ON p.id = c.person_id
        WHERE c.source <> 'session' OR c.revoked_at IS NULL AND c.expires_at > now() ORDER BY c.id;
    END $$);
CALL pg_temp.expose('add_book(owner text, name text, currency text, chart text DEFAULT ''empty'',
        language text DEFAULT NULL, time_zone text DEFAULT NULL, fiscal_year_start integer DEFAULT NULL)',
    'bigint', 'balance_admin', 'balance_owner', 'Creates a book that this person owns, and returns its id.', '', $$
    BEGIN
        RETURN balance.administer(owner, 'create_book', jsonb_build_object('name', name, 'currency', currency,
            'chart', chart, 'language', language, 'time_zone', time_zone,
            'fiscal_year_start', fiscal_year_start)) #> '{book,id}';
    END $$);
CALL pg_temp.expose('add_member(book bigint, email text, role text)', 'void', 'balance_admin', 'balance_owner',
    'Gives a person the role owner, editor or viewer in a book.', '', $$
    BEGIN
        PERFORM balance.administer(balance.owner_of(book), 'add_member',
            jsonb_build_object('book', book, 'email', email, 'role', role));
    END $$);
CALL pg_temp.expose('remove_member(book bigint, email text)', 'void', 'balance_admin', 'balance_owner',
    'Takes a person''s role in a book away.', '', $$
    BEGIN
        PERFORM balance.administer(balance.owner_of(book), 'remove_member',
            jsonb_build_object('book', book, 'email', email));
    END $$);
CALL pg_temp.expose('set_assistant_access(book bigint, level text)', 'void', 'balance_admin', 'balance_owner',
    'Sets a book''s two switches for assistants: off, read or write.', '', $$
    BEGIN
        PERFORM balance.administer(balance.owner_of(book), 'set_access',
            jsonb_build_object('book', book, 'assistant', level));
    END $$);
CALL pg_temp.expose('create_key(email text, kind text DEFAULT NULL, scope text DEFAULT NULL, book bigint DEFAULT NULL,
        tools text[] DEFAULT NULL, expires_in interval DEFAULT NULL, approval text DEFAULT NULL,
        name text DEFAULT NULL)',
    'text', 'balance_admin', 'balance_owner', 'Makes a key for a person. Only its hash is kept.', '', $$
    BEGIN
        RETURN balance.administer(email, 'create_key', jsonb_build_object('kind', kind, 'scope', scope,
            'book', book, 'tools', tools, 'approval', approval, 'name', name,
            'expires_in', ceil(extract(epoch FROM expires_in)) || 's')) ->> 'key';
    END $$);
CALL pg_temp.expose('revoke_key(id bigint)', 'void', 'balance_admin', 'balance_owner',
    'Revokes a key from its next call on. balance.all_keys() has the ids.', '', $$
    DECLARE
        address text := (SELECT person FROM balance.all_keys() k WHERE k.id = revoke_key.id);
    BEGIN
        IF address IS NULL THEN
            RAISE no_data_found USING MESSAGE = format('There is no key %s.', id),
                HINT = 'balance.all_keys() lists them.';
        END IF;
        PERFORM balance.administer(address, 'revoke_key', jsonb_build_object('id', id));
    END $$);
-- Sessions and OAuth grants have no hash, and an id alone may be another database's.
CALL pg_temp.expose('revocations()', 'jsonb', NULL, NULL,
    'Which keys, sessions and OAuth grants are revoked, for keep_revoked. For superusers.', 'STABLE', $$
    BEGIN
        RETURN (SELECT coalesce(jsonb_agg(r ORDER BY r.id), '[]')
                FROM (SELECT id, created_at, revoked_at FROM balance.credential WHERE revoked_at IS NOT NULL) r);
    END $$);
CALL pg_temp.expose('keep_revoked(revocations jsonb)', 'void', NULL, NULL,
    'In a restored backup, revokes what the database that it replaces had revoked. For superusers.', '', $$
    BEGIN
        UPDATE balance.credential c SET revoked_at = r.revoked_at
        FROM jsonb_to_recordset(revocations) r (id bigint, created_at timestamptz, revoked_at timestamptz)
        WHERE (c.id, c.created_at) = (r.id, r.created_at) AND c.revoked_at IS NULL;
    EXCEPTION WHEN data_exception THEN
        RAISE invalid_parameter_value USING MESSAGE = 'That is not a list of revocations.',
            HINT = 'Pass what balance.revocations() returned in the other database.';
    END $$);
CALL pg_temp.expose('rebuild_totals(book bigint)', 'bigint', 'balance_admin', 'balance_owner',
    'Recomputes a book''s totals from its entries, while its writers wait. Returns how many were wrong.', '', $$
    BEGIN
        RETURN balance.administer(balance.owner_of(book), 'rebuild_totals',
            jsonb_build_object('book', book)) -> 'corrected';
    END $$);
CALL pg_temp.expose('bind_role(login name, key text)', 'void', 'balance_admin', 'balance_owner',
    'Makes a login act as this app key without calling authenticate.');
CALL pg_temp.expose('unbind_role(login name)', 'void', 'balance_admin', 'balance_owner', 'Undoes bind_role.');

-- For policies, constraints and triggers --------------------------------------------------------

-- The caller's identity is in the backend's memory, which parallel workers do not share.
CALL pg_temp.expose('books_with(needed text)', 'bigint[]', 'balance_client, balance_engine, balance_owner', NULL,
    'The books in which the caller has a right: read, write, own or manage.', 'STABLE PARALLEL RESTRICTED');
CALL pg_temp.expose('person_who(may text)', 'bigint', 'balance_client, balance_engine', NULL,
    'The caller''s person, if the credential may do this: act, approve, manage or create_book.',
    'STABLE PARALLEL RESTRICTED');
CALL pg_temp.expose('current_credential()', 'bigint', 'balance_client, balance_engine', NULL,
    'The id of the caller''s credential.', 'STABLE PARALLEL RESTRICTED');
CALL pg_temp.expose('fold(text)', 'text', 'balance_engine', NULL,
    'The form in which names are compared, whatever the locale.', 'IMMUTABLE STRICT PARALLEL SAFE');
CALL pg_temp.expose('contains(text, folded text)', 'boolean', 'balance_engine', NULL,
    'Whether a text contains a folded one.', 'IMMUTABLE STRICT PARALLEL SAFE');
CALL pg_temp.expose('days_total(days bytea, first integer, last integer)', 'numeric', 'balance_engine', NULL,
    'The total of some days of a row of balance.total.', 'IMMUTABLE STRICT PARALLEL SAFE');
CALL pg_temp.expose('balances(amounts numeric[], currencies text[])', 'boolean', NULL, NULL,
    'True if the lines sum to zero in each currency, else an error.', 'IMMUTABLE STRICT PARALLEL SAFE');
CALL pg_temp.expose('search_candidates(book bigint, wanted integer[], most integer)', 'SETOF bigint',
    'balance_engine', 'balance_owner',
    'Ids of rows that may hold a text. Row-level security would keep the planner from using the GIN index.',
    'STABLE', $$
    BEGIN
        IF book = ANY (balance.books_with('read')) THEN
            RETURN QUERY SELECT unnest(ids) FROM balance.search_chunk
            WHERE trigrams @> wanted AND book_id = book LIMIT most;
        END IF;
    END $$);
CALL pg_temp.expose('guard_entry()', 'trigger', NULL, NULL,
    'Holds an INSERT into balance.entry to the rules of posting.', 'SET search_path = pg_catalog, pg_temp');
CALL pg_temp.expose('guard_account()', 'trigger', NULL, NULL,
    'Refuses a change to an account that its entries or holds rule out.');
CALL pg_temp.expose('guard_book()', 'trigger', NULL, NULL,
    'Lets the lock date only move forward, and only to the past.');
CALL pg_temp.expose('announce_change()', 'trigger', NULL, NULL,
    'Makes every backend forget the rows that it keeps in memory.');
CALL pg_temp.expose('guard_price()', 'trigger', NULL, NULL, 'Freezes prices on locked days.');
CALL pg_temp.expose('add_founder()', 'trigger', NULL, 'balance_owner', 'Makes a new book''s creator its owner.', '', $$
    BEGIN
        INSERT INTO balance.member VALUES (NEW.id, NEW.created_by, 'owner');
        RETURN NULL;
    END $$);
CALL pg_temp.expose('refuse_change()', 'trigger', NULL, NULL, 'Keeps history as it is.', '', $$
    BEGIN
        RAISE '% on balance.% is refused: history cannot be changed.', TG_OP, TG_TABLE_NAME
            USING ERRCODE = '23B06', HINT = 'Use Balance''s functions. A mistake is undone by a reversal.';
    END $$);

-- Functions that only an earlier release had.
DO $$
DECLARE
    retired regprocedure;
BEGIN
    FOR retired IN
        SELECT objid FROM pg_depend
        WHERE classid = 'pg_proc'::regclass AND refclassid = 'pg_extension'::regclass AND deptype = 'e'
            AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'balance')
            AND objid IN (SELECT oid FROM pg_proc WHERE pronamespace = 'balance'::regnamespace)
        EXCEPT TABLE pg_temp.declared
    LOOP
        EXECUTE format('DROP FUNCTION %s', retired);
    END LOOP;
END $$;

DROP PROCEDURE pg_temp.expose, pg_temp.upgrade;
DROP TABLE pg_temp.declared;
