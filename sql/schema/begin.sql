-- Makes statements of these kinds fail on a table, for superusers and in replica mode too.
-- Balance's own direct writes fire no triggers, so refusing INSERT leaves only those.
CREATE PROCEDURE pg_temp.refuse(statements text, guarded regclass) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TRIGGER refuse_change BEFORE %s ON %s EXECUTE FUNCTION balance.refuse_change()',
        statements, guarded);
END $$;

CREATE TABLE balance.schema_version (version integer NOT NULL);
COMMENT ON TABLE balance.schema_version IS 'The version of these tables, which balance.migrate() keeps.';
CREATE UNIQUE INDEX schema_version_key ON balance.schema_version (version);
