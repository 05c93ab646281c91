CREATE TABLE balance.friend (
    book_id       bigint NOT NULL REFERENCES balance.book,
    name          text COLLATE "C" NOT NULL,
    receivable_id bigint,
    payable_id    bigint,
    PRIMARY KEY (book_id, name),
    FOREIGN KEY (book_id, receivable_id) REFERENCES balance.account,
    FOREIGN KEY (book_id, payable_id) REFERENCES balance.account
);
COMMENT ON TABLE balance.friend IS 'Someone who shares expenses, and the accounts for what they owe us and we owe them.';
GRANT INSERT, UPDATE (receivable_id, payable_id) ON balance.friend TO balance_engine;

CREATE TABLE balance.shared_group (
    book_id   bigint NOT NULL REFERENCES balance.book,
    name      text COLLATE "C" NOT NULL,
    our_heads integer NOT NULL CHECK (our_heads > 0),
    PRIMARY KEY (book_id, name)
);
COMMENT ON TABLE balance.shared_group IS 'A trip or group, and how many heads the household counts for in it.';
GRANT INSERT, UPDATE (our_heads) ON balance.shared_group TO balance_engine;

CREATE TABLE balance.shared_record (
    book_id      bigint NOT NULL REFERENCES balance.book,
    id           bigint GENERATED ALWAYS AS IDENTITY,
    kind         text NOT NULL CHECK (kind IN ('expense', 'refund', 'settlement')),
    date         date NOT NULL,
    description  text NOT NULL,
    currency     text NOT NULL,
    group_name   text COLLATE "C",
    payers       text[] NOT NULL,
    paid         numeric[] NOT NULL CHECK (cardinality(paid) = cardinality(payers)),
    participants text[] NOT NULL,
    shares       numeric[] NOT NULL CHECK (cardinality(shares) = cardinality(participants)),
    entry_id     bigint,
    corrected    boolean NOT NULL DEFAULT false,
    PRIMARY KEY (book_id, id),
    FOREIGN KEY (book_id, group_name) REFERENCES balance.shared_group
);
COMMENT ON TABLE balance.shared_record IS 'A shared expense or a settlement. It counts until its entry is reversed.';
COMMENT ON COLUMN balance.shared_record.entry_id IS 'Its latest entry. NULL if it concerns only friends.';
CREATE UNIQUE INDEX shared_record_by_entry ON balance.shared_record (book_id, entry_id);
CREATE INDEX shared_record_by_date ON balance.shared_record (book_id, date, id);
GRANT INSERT, UPDATE (date, entry_id, corrected), DELETE ON balance.shared_record TO balance_engine;

CREATE TABLE balance.shared_debt (
    book_id    bigint NOT NULL,
    record_id  bigint NOT NULL,
    group_name text COLLATE "C",
    debtor     text COLLATE "C" NOT NULL,
    creditor   text COLLATE "C" NOT NULL CHECK (debtor < creditor),
    currency   text COLLATE "C" NOT NULL,
    amount     numeric NOT NULL,
    FOREIGN KEY (book_id, record_id) REFERENCES balance.shared_record ON DELETE CASCADE
);
COMMENT ON TABLE balance.shared_debt IS 'What a record adds to the debt between two people. A negative amount goes the other way.';
CREATE INDEX shared_debt_by_record ON balance.shared_debt (book_id, record_id);
GRANT INSERT ON balance.shared_debt TO balance_engine;
