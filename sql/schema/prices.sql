CREATE TABLE balance.price (
    book_id   bigint NOT NULL REFERENCES balance.book,
    commodity text COLLATE "C" NOT NULL,
    currency  text COLLATE "C" NOT NULL CHECK (currency <> commodity),
    date      date NOT NULL,
    price     numeric NOT NULL CHECK (price > 0 AND price < 'Infinity'),
    PRIMARY KEY (book_id, commodity, currency, date)
);
COMMENT ON TABLE balance.price IS 'What one unit of a commodity cost on a day. Frozen once that day is locked.';
CREATE TRIGGER guard AFTER INSERT OR UPDATE OR DELETE ON balance.price
    FOR EACH ROW EXECUTE FUNCTION balance.guard_price();
CALL pg_temp.refuse('TRUNCATE', 'balance.price');
GRANT UPDATE (price), DELETE ON balance.price TO balance_engine;

-- Tells at once that a book has one currency, however many accounts it has.
CREATE INDEX account_by_currency ON balance.account (book_id, currency);
