CREATE TABLE balance.security (
    book_id          bigint NOT NULL,
    symbol           text COLLATE "C" NOT NULL,
    dividend_account bigint,
    PRIMARY KEY (book_id, symbol),
    FOREIGN KEY (book_id, symbol) REFERENCES balance.currency,
    FOREIGN KEY (book_id, dividend_account) REFERENCES balance.account
);
COMMENT ON TABLE balance.security IS 'A unit that is kept in lots, and of which no account can hold less than none.';
CALL pg_temp.refuse('DELETE OR TRUNCATE OR UPDATE OF book_id, symbol', 'balance.security');
GRANT INSERT, UPDATE (dividend_account) ON balance.security TO balance_engine;

CREATE TABLE balance.trade (
    book_id  bigint NOT NULL,
    symbol   text COLLATE "C" NOT NULL,
    entry_id bigint NOT NULL,
    PRIMARY KEY (book_id, symbol, entry_id)
);
COMMENT ON TABLE balance.trade IS 'The entries with a line in each security. Lots are derived from them.';
CALL pg_temp.refuse('INSERT OR UPDATE OR DELETE OR TRUNCATE', 'balance.trade');

CREATE TABLE balance.share_grant (
    book_id      bigint NOT NULL REFERENCES balance.book,
    folded_name  text COLLATE "C" NOT NULL CHECK (folded_name = balance.fold(name)),
    name         text NOT NULL,
    symbol       text NOT NULL,
    shares       numeric NOT NULL CHECK (shares > 0),
    start        date NOT NULL,
    months       integer NOT NULL CHECK (months > 0),
    cliff_months integer NOT NULL CHECK (cliff_months BETWEEN 0 AND months),
    every_months integer NOT NULL CHECK (every_months BETWEEN 1 AND months),
    ends_on      date,
    saved_at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (book_id, folded_name)
);
COMMENT ON TABLE balance.share_grant IS 'Shares that vest over time. It is a plan, and posts nothing.';
GRANT INSERT, DELETE ON balance.share_grant TO balance_engine;
