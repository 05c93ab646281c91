
-- The change in the made-up release that scripts/test-versions builds and upgrades to.
ALTER TABLE balance.member ADD COLUMN since date;
CREATE TABLE balance.remark (
    book_id  bigint NOT NULL REFERENCES balance.book,
    entry_id bigint NOT NULL,
    memo     text NOT NULL,
    PRIMARY KEY (book_id, entry_id)
);
COMMENT ON TABLE balance.remark IS 'A copy of the memos.';
INSERT INTO balance.remark SELECT book_id, id, memo FROM balance.entry WHERE memo IS NOT NULL;
CALL pg_temp.refuse('UPDATE OR DELETE OR TRUNCATE', 'balance.remark');
GRANT INSERT ON balance.remark TO balance_engine;
