//! Each guarantee, attacked with plain SQL as an application's login and as a superuser.

use balance_tests::{Book, Server, Sql, assert_has};
use serde_json::json;

const DENIED: &str = "42501";
const IMMUTABLE: &str = "23B06";

struct Scene<'a> {
    book: Book<'a>,
    application: Sql,
    /// An app key, for the superuser to authenticate with.
    key: String,
    bank: i64,
    rent: i64,
    entry: i64,
}

impl<'a> Scene<'a> {
    fn on(server: &'a Server) -> Scene<'a> {
        let book = Book::on(server, json!({"name": "Books", "currency": "EUR"}));
        let entry = book.post("2026-01-10", "80.00", "Checking", "Rent");
        book.apply("record_transaction", json!({"kind": "expense", "date": "2026-01-11", "amount": 119, "tax_rate": 19, "account": "Cash", "category": "Rent", "memo": "Stall"}));
        book.apply("lock_period", json!({"through": "2026-01-31"}));
        let mut application = book.application();
        let [bank, rent] = ["Assets:Checking", "Expenses:Rent"].map(|name| {
            application.id(&format!("SELECT balance.account_id({}, '{name}')", book.id))
        });
        let key = book.key(json!({"kind": "app", "scope": "write"})).secret;
        Scene { book, application, key, bank, rent, entry }
    }

    fn filled(&self, statement: &str) -> String {
        let ids = [
            ("$book", self.book.id),
            ("$bank", self.bank),
            ("$rent", self.rent),
            ("$entry", self.entry),
        ];
        ids.iter()
            .fold(statement.to_owned(), |text, (name, id)| text.replace(name, &id.to_string()))
    }

    /// The application may not even try; the superuser breaks the rule itself, in replica mode too.
    #[track_caller]
    fn refuses(&mut self, state: &str, statement: &str) {
        let statement = self.filled(statement);
        self.application.refuses(DENIED, &statement);
        let mut superuser = self.book.server.admin();
        for mode in ["origin", "replica"] {
            let as_key = format!(
                "SET LOCAL session_replication_role = {mode}; SELECT balance.authenticate('{}')",
                self.key
            );
            superuser.refuses(state, &format!("{as_key}; {statement}"));
        }
    }
}

const PAIR: &str = "INSERT INTO balance.entry (book_id, debit_account, credit_account, date, amount, currency, reverses) VALUES";
const LONG: &str = "INSERT INTO balance.entry (book_id, date, amount, currency, accounts, amounts, currencies) VALUES";

#[test]
fn an_entry_sums_to_zero_in_each_currency() {
    let mut scene = Scene::on(Server::shared());
    let long = |amounts: &str, currencies: &str| {
        format!(
            "{LONG} ($book, '2026-02-01', 3.00, 'EUR', ARRAY[$rent, $rent, $bank], '{{{amounts}}}', '{{{currencies}}}')"
        )
    };
    scene.refuses("23B01", &long("1.00, 2.00, -2.99", "EUR, EUR, EUR"));
    scene.refuses("23B01", &long("1.00, 2.00, -3.00", "EUR, USD, EUR"));
    scene.refuses("22023", &long("1.001, 1.999, -3.00", "EUR, EUR, EUR"));
    scene
        .refuses("23514", &format!("{PAIR} ($book, $rent, NULL, '2026-02-01', 1.00, 'EUR', NULL)"));
    scene.refuses(
        "23514",
        &format!("{PAIR} ($book, $rent, $bank, '2026-02-01', -1.00, 'EUR', NULL)"),
    );
    scene.refuses(
        "22023",
        &format!("{PAIR} ($book, $rent, $bank, '2026-02-01', 'NaN', 'EUR', NULL)"),
    );
    scene.refuses(IMMUTABLE, "INSERT INTO balance.entry_line VALUES ($book, $entry, $rent, 3, '2026-02-01', 'EUR', 1.00)");
    let statement =
        scene.filled("SELECT balance.post_entry($book, ARRAY[$rent, $bank], '{1, -2}')");
    scene.application.refuses("23B01", &statement);
}

#[test]
fn a_valid_raw_insert_is_a_post_like_any_other() {
    let scene = Scene::on(Server::shared());
    let pair =
        scene.filled(&format!("{PAIR} ($book, $rent, $bank, '2026-02-01', 1.00, 'EUR', NULL)"));
    let long = scene.filled(&format!("{LONG} ($book, '2026-02-01', 3.00, 'EUR', ARRAY[$rent, $rent, $bank], '{{1.00, 2.00, -3.00}}', '{{EUR, EUR, EUR}}')"));
    let mut superuser = scene.book.server.admin();
    superuser.refuses("28000", &pair);
    superuser.run(&format!("SELECT balance.authenticate('{}'); {pair}; {long}", scene.key));
    assert_eq!(scene.book.balances("Assets:Checking", "2026-02-01"), json!({"EUR": "-84.00"}));
    assert_has(&scene.book.call("read_audit_log", json!({"tool": "insert"})), json!({"total": 2}));
    scene.book.assert_verifies();
}

#[test]
fn history_cannot_be_changed_or_removed() {
    // TRUNCATE waits for every other user of a table, so this has a server to itself.
    let server = Server::start();
    let mut scene = Scene::on(&server);
    for table in
        ["entry", "entry_line", "reversal", "idempotency", "seal", "audit", "bank_transaction"]
    {
        scene.refuses(IMMUTABLE, &format!("UPDATE balance.{table} SET book_id = book_id"));
        scene.refuses(IMMUTABLE, &format!("DELETE FROM balance.{table}"));
        scene.refuses(IMMUTABLE, &format!("TRUNCATE balance.{table} CASCADE"));
    }
    scene.refuses(IMMUTABLE, "DELETE FROM balance.entries WHERE id = $entry");
    scene.refuses(IMMUTABLE, "DELETE FROM balance.book WHERE id = $book");
    scene.refuses(IMMUTABLE, "INSERT INTO balance.audit (at, person_id, login, tool, outcome) VALUES (now(), 1, 'x', 'x', 'ok')");
    server.admin().refuses("2BP01", "DROP EXTENSION balance");
}

#[test]
fn nothing_is_posted_in_a_locked_period_and_the_lock_only_moves_forward() {
    let mut scene = Scene::on(Server::shared());
    scene.refuses(
        "23B02",
        &format!("{PAIR} ($book, $rent, $bank, '2026-01-31', 1.00, 'EUR', NULL)"),
    );
    for (state, date) in
        [("23B02", "'2026-01-30'"), ("23B02", "NULL"), ("22023", "current_date + 1")]
    {
        scene.refuses(
            state,
            &format!("UPDATE balance.book SET locked_through = {date} WHERE id = $book"),
        );
    }
    for (state, call) in [
        ("23B02", "transfer($book, $rent, $bank, 1, '2026-01-31')"),
        ("23B02", "lock_period($book, '2026-01-31')"),
        ("22023", "lock_period($book, (now() AT TIME ZONE 'UTC')::date + 1)"),
    ] {
        let statement = scene.filled(&format!("SELECT balance.{call}"));
        scene.application.refuses(state, &statement);
    }
    let today = scene.book.call("list_books", json!({}))["books"][0]["today"].take();
    scene.book.refuses("invalid_argument", "lock_period", json!({"through": today}));
}

#[test]
fn an_entry_is_reversed_once_and_only_by_its_opposite() {
    let mut scene = Scene::on(Server::shared());
    scene.refuses(
        "22023",
        &format!("{PAIR} ($book, $bank, $rent, '2026-02-01', 79.00, 'EUR', $entry)"),
    );
    let reverse = scene.filled("SELECT balance.reverse_entry($book, $entry)");
    scene.application.run(&reverse);
    scene.application.refuses("23B03", &reverse);
    scene.refuses(
        "23B03",
        &format!("{PAIR} ($book, $bank, $rent, '2026-02-01', 80.00, 'EUR', $entry)"),
    );
}

#[test]
fn accounts_exist_are_active_and_belong_to_the_book() {
    let (mut scene, other) = (Scene::on(Server::shared()), Scene::on(Server::shared()));
    let archived = scene
        .book
        .apply("save_account", json!({"account": "Savings", "archived": true}))["account"]["id"]
        .take();
    for (state, account) in [("P0002", json!(0)), ("P0002", json!(other.bank)), ("23B08", archived)]
    {
        scene.refuses(
            state,
            &format!("{PAIR} ($book, $rent, {account}, '2026-02-01', 1.00, 'EUR', NULL)"),
        );
        let statement =
            scene.filled(&format!("SELECT balance.transfer($book, $rent, {account}, 1)"));
        scene.application.refuses(state, &statement);
    }
    scene.refuses(
        "22023",
        &format!("{PAIR} ($book, $rent, $bank, '2026-02-01', 1.00, 'USD', NULL)"),
    );
    for change in ["type = 'liability'", "currency = 'USD'", "archived = true"] {
        scene.refuses(
            "23503",
            &format!("UPDATE balance.account SET {change} WHERE book_id = $book AND id = $bank"),
        );
    }
    scene.refuses("23503", "DELETE FROM balance.account WHERE book_id = $book AND id = $rent");
    scene.refuses(IMMUTABLE, "UPDATE balance.book SET currency = 'USD' WHERE id = $book");
}

#[test]
fn every_object_is_locked_down() {
    let mut admin = Server::shared().admin();
    let relations = "FROM pg_class WHERE relnamespace = 'balance'::regnamespace AND";
    let functions = "FROM pg_proc WHERE pronamespace = 'balance'::regnamespace AND";
    for fault in [
        // Row-level security covers no other kind, and neither do the checks below.
        format!("relname {relations} relkind NOT IN ('r', 'v', 'i', 'S')"),
        format!("relname {relations} relkind = 'r' AND NOT (relrowsecurity AND relforcerowsecurity)"),
        format!("relname {relations} relkind = 'v' AND NOT coalesce('security_invoker=true' = ANY (reloptions), false)"),
        format!("relname {relations} relkind IN ('r', 'v') AND (relowner <> 'balance_owner'::regrole OR obj_description(oid) IS NULL)"),
        format!("relname {relations} relkind IN ('r', 'v') AND (has_any_column_privilege('balance_client', oid, 'INSERT, UPDATE, REFERENCES')
            OR has_table_privilege('balance_client', oid, 'DELETE, TRUNCATE, TRIGGER') OR has_table_privilege('balance_engine', oid, 'TRUNCATE, TRIGGER'))"),
        format!("relname {relations} EXISTS (SELECT FROM aclexplode(relacl || ARRAY(SELECT unnest(attacl) FROM pg_attribute WHERE attrelid = pg_class.oid)
            || acldefault('r', relowner)) WHERE grantee NOT IN (relowner, 'balance_engine'::regrole, 'balance_client'::regrole))"),
        format!("polname FROM pg_policy WHERE polrelid IN (SELECT oid {relations} true) AND (0 = ANY (polroles)
            OR polroles <> ARRAY['balance_owner'::regrole::oid] AND 'true' IN (pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid)))"),
        format!("tgname FROM pg_trigger WHERE tgrelid IN (SELECT oid {relations} true) AND NOT tgisinternal AND tgenabled <> 'A'"),
        "rolname FROM pg_roles WHERE rolname ~ '^balance_(owner|engine|client|signin|admin)$'
            AND (rolsuper OR rolbypassrls OR rolcanlogin OR has_schema_privilege(oid, 'balance', 'CREATE'))".to_owned(),
        "objid FROM pg_depend JOIN pg_extension e ON e.oid = refobjid, pg_identify_object(classid, objid, 0) o
            WHERE extname = 'balance' AND deptype = 'e' AND o.schema <> 'balance'".to_owned(),
        format!("proname {functions} (has_function_privilege('public', oid, 'EXECUTE') OR obj_description(oid) IS NULL)"),
        format!("proname {functions} (prosecdef OR probin IS NULL) AND NOT coalesce('search_path=pg_catalog, pg_temp' = ANY (proconfig), false)"),
        format!("proname {functions} prosecdef AND proowner NOT IN ('balance_engine'::regrole, 'balance_owner'::regrole)"),
        "member::regrole FROM pg_auth_members WHERE roleid IN ('balance_owner'::regrole, 'balance_engine'::regrole)".to_owned(),
    ] {
        assert_eq!(admin.run(&format!("SELECT {fault}")), [""; 0], "{fault}");
    }
}

/// Released books have seals of this form, so a change here makes them all read as tampered with.
#[test]
fn a_seal_has_its_released_form() {
    let book = Book::new("business");
    let dollars = json!({"name": "Assets:Dollars", "type": "asset", "currency": "USD"});
    book.apply("save_account", dollars);
    book.apply(
        "set_prices",
        json!({"prices": [{"date": "2026-01-02", "commodity": "USD", "price": "0.9"}]}),
    );
    book.apply(
        "save_account",
        json!({"account": "Checking", "opening_balance": "500", "opening_date": "2026-01-01"}),
    );
    let lines = json!([
        {"account": "Meals", "amount": "11.90", "tax_rate": 19}, {"account": "Sales", "amount": "-119", "tax_rate": 19},
        {"account": "Checking", "amount": "107.10"},
    ]);
    book.apply(
        "post_entry",
        json!({"date": "2026-01-03", "lines": lines, "payee": "P", "memo": "M", "reference": "R"}),
    );
    crate::prices::exchange(&book, "2026-01-04", ("9", "Checking"), ("10", "Dollars"));
    let seal = book.apply("lock_period", json!({"through": "2026-01-31"}))["seal"].take();

    let mut admin = book.server.admin();
    let mut form = [
        r#"[{book},"EUR",null,"2026-01-31"]"#,
        r#"[{id0},"2026-01-01","opening",[[{Checking},["asset","cash"],"500.00","EUR",null],"#,
        r#"[{Opening Balances},["equity","opening"],"-500.00","EUR",null]],[null,null,null,null],null,null,{origin0}]"#,
        r#"[{id1},"2026-01-03","income",[[{Meals},["expense",null],"10.00","EUR","19"],"#,
        r#"[{Input Tax},["asset","input_tax"],"1.90","EUR","19"],[{Sales},["income",null],"-100.00","EUR","19"],"#,
        r#"[{Sales Tax},["liability","sales_tax"],"-19.00","EUR","19"],[{Checking},["asset","cash"],"107.10","EUR",null]],"#,
        r#"["P","M","R",null],null,null,{origin1}]"#,
        r#"[{id2},"2026-01-04","transfer",[[{Checking},["asset","cash"],"-9.00","EUR",null],"#,
        r#"[{Conversion},["equity","conversion"],"9.00","EUR",null],[{Conversion},["equity","conversion"],"-10.00","USD",null],"#,
        r#"[{Dollars},["asset","cash"],"10.00","USD",null]],[null,null,null,null],null,null,{origin2}]"#,
        r#"["USD","EUR","2026-01-02","0.9"]"#,
    ]
    .concat();
    let values = format!(
        "WITH e AS (SELECT *, row_number() OVER (ORDER BY id) - 1 AS n FROM balance.entry WHERE book_id = {0})
         SELECT 'book', '{0}' UNION ALL SELECT 'id' || n, id::text FROM e
         UNION ALL SELECT 'origin' || n, format('[%s,%s,null]', credential_id,
             (extract(epoch FROM created_at - '2000-01-01Z') * 1000000)::bigint) FROM e
         UNION ALL SELECT split_part(name, ':', -1), id::text FROM balance.account WHERE book_id = {0}",
        book.id
    );
    for row in admin.run(&values) {
        let (name, value) = row.split_once('|').unwrap();
        form = form.replace(&format!("{{{name}}}"), value);
    }
    assert_eq!(seal, admin.value(&format!("SELECT encode(sha256('{form}'), 'hex')")), "{form}");
}
