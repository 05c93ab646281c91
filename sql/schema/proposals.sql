CREATE TABLE balance.proposal (
    book_id       bigint NOT NULL REFERENCES balance.book,
    id            text COLLATE "C" NOT NULL,
    credential_id bigint NOT NULL REFERENCES balance.credential,
    expires_at    timestamptz NOT NULL,
    state         text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'applied', 'denied', 'stale')),
    tool          text NOT NULL,
    today         date NOT NULL,
    digest        bytea NOT NULL,
    summary       text NOT NULL,
    card_secret   text NOT NULL,
    decided_by    text,
    effect        jsonb,
    -- Text, because jsonb would reorder the fields.
    shown         text NOT NULL,
    arguments     text,
    PRIMARY KEY (book_id, id)
);
COMMENT ON TABLE balance.proposal IS 'A previewed write. Its arguments are kept only while it is open.';
-- A statement is written once and read once, so compressing it would only cost time.
ALTER TABLE balance.proposal ALTER arguments SET STORAGE EXTERNAL;
CREATE INDEX proposal_by_id ON balance.proposal (id);
CREATE INDEX proposal_open_by_credential ON balance.proposal (credential_id, expires_at) WHERE state = 'open';
CREATE INDEX proposal_open_by_book ON balance.proposal (book_id, expires_at) WHERE state = 'open';
CREATE TRIGGER decide_once BEFORE UPDATE OR DELETE ON balance.proposal FOR EACH ROW WHEN (OLD.state <> 'open')
    EXECUTE FUNCTION balance.refuse_change();

CREATE POLICY read ON balance.proposal FOR SELECT TO balance_engine
    USING (book_id = ANY ((SELECT balance.books_with('read'))::bigint[])
        AND (credential_id = (SELECT balance.current_credential()) OR expires_at <= statement_timestamp()
            OR (SELECT balance.person_who('approve')) IS NOT NULL));
GRANT INSERT, UPDATE (state, decided_by, effect, arguments), DELETE ON balance.proposal TO balance_engine;
