-- Every release reads this table to learn what the others are, so its shape never changes.
CREATE TABLE balance.schema_version (
    version text NOT NULL,
    one_row boolean PRIMARY KEY DEFAULT true CHECK (one_row)
);
COMMENT ON TABLE balance.schema_version IS 'The release that these tables are for, which balance.migrate() keeps.';
CALL pg_temp.announce_changes('balance.schema_version');
INSERT INTO balance.schema_version SELECT extversion FROM pg_extension WHERE extname = 'balance';
