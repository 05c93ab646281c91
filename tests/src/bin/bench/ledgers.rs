//! The ledgers that are compared, and how pgbench drives each.

use balance_tests::{Book, Server, Sql};
use serde_json::json;

use crate::measure::pgbench;

pub const BATCH: u32 = 1_000;
const PGLEDGER_PREFIX: &str = "pgla_0000000000";

#[derive(Clone, Copy)]
pub struct Workload {
    pub name: &'static str,
    pub clients: u32,
    pub durable: bool,
    /// Everyone pays the first account.
    pub hot: bool,
    pub batch: bool,
    /// Each transfer has a new idempotency key.
    pub keyed: bool,
}

#[derive(Clone, Copy)]
enum Product {
    Balance { book: i64 },
    Baseline,
    Pgledger,
}

/// Accounts with consecutive numbers in one product.
#[derive(Clone)]
pub struct Ledger {
    product: Product,
    url: String,
    admin_url: String,
    first: i64,
    count: i64,
}

pub fn install_baseline(server: &Server) {
    server.admin().run(include_str!("row_lock_ledger.sql"));
}

impl Ledger {
    /// Wallets in a new book, reached through an unprivileged login. `limited` ones have a
    /// `min_balance`, so low that no transfer is refused.
    pub fn balance(server: &Server, count: i64, limited: bool) -> Ledger {
        let book =
            Book::on(server, json!({"name": "Wallets", "currency": "USD", "chart": "empty"}));
        let url = server.url(&book.application_login());
        let limit = if limited { "-1000000000000" } else { "NULL" };
        let last = Sql::connect(&url).id(&format!(
            "SELECT max(balance.create_account({}, 'Wallet ' || n, 'liability', min_balance => {limit}))
             FROM generate_series(1, {count}) n",
            book.id
        ));
        let product = Product::Balance { book: book.id };
        Ledger { product, url, admin_url: server.admin_url.clone(), first: last - count + 1, count }
    }

    pub fn baseline(server: &Server, count: i64) -> Ledger {
        let first = server.admin().id(&format!(
            "WITH added AS (INSERT INTO baseline.account (name) SELECT 'Wallet ' || n FROM generate_series(1, {count}) n RETURNING id)
             SELECT min(id) FROM added"
        ));
        Ledger {
            product: Product::Baseline,
            url: server.admin_url.clone(),
            admin_url: server.admin_url.clone(),
            first,
            count,
        }
    }

    /// In the database at `PGLEDGER_URL`, if given. Its ids are text, so the accounts get ids of
    /// the usual length that pgbench can compute.
    pub fn pgledger(count: i64) -> Option<Ledger> {
        let url = std::env::var("PGLEDGER_URL").ok()?;
        let first = 1_000_000_000_000_000 + fastrand::i64(0..1_000_000) * 10_000_000;
        Sql::connect(&url).run(&format!(
            "SELECT pgledger_create_account('Wallet {first} ' || n, 'USD') FROM generate_series(0, {count} - 1) n;
             UPDATE pgledger_accounts SET id = '{PGLEDGER_PREFIX}' || {first} + split_part(name, ' ', 3)::bigint
             WHERE name LIKE 'Wallet {first} %'"
        ));
        Some(Ledger { product: Product::Pgledger, admin_url: url.clone(), url, first, count })
    }

    /// The size of the product's tables and indexes, and how many transfers they hold.
    pub fn bytes_and_transfers(&self) -> (f64, f64) {
        let (tables, transfers) = match self.product {
            Product::Balance { .. } => ("relnamespace = 'balance'::regnamespace", "balance.entry"),
            Product::Baseline => ("relnamespace = 'baseline'::regnamespace", "baseline.entry"),
            Product::Pgledger => ("relname LIKE 'pgledger%'", "pgledger_transfers"),
        };
        let mut admin = Sql::connect(&self.admin_url);
        let bytes = admin.id(&format!(
            "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND {tables}"
        ));
        (bytes as f64, admin.id(&format!("SELECT count(*) FROM {transfers}")) as f64)
    }

    /// How many entries Balance's book has.
    pub fn entries(&self) -> i64 {
        Sql::connect(&self.url).id("SELECT count(*) FROM balance.entries")
    }

    fn script(&self, workload: Workload) -> String {
        let (first, count) = (self.first, self.count);
        if workload.batch {
            let call = match self.product {
                Product::Balance { book } => format!(
                    "balance.transfer_many({book}, array_agg(a), array_agg(b), array_agg(12.34))"
                ),
                Product::Baseline => {
                    "baseline.transfer_many(array_agg(a), array_agg(b), array_agg(12.34))"
                        .to_owned()
                }
                Product::Pgledger => format!(
                    "pgledger_create_transfers(array_agg(('{PGLEDGER_PREFIX}' || a, '{PGLEDGER_PREFIX}' || b, 12.34)::transfer_request))"
                ),
            };
            return format!(
                "SELECT count(*) FROM (SELECT {call} FROM (
                     SELECT {first} + n AS a, {first} + (n + 1 + floor(random() * ({count} - 1))::bigint) % {count} AS b
                     FROM (SELECT floor(random() * {count})::bigint AS n FROM generate_series(1, {BATCH})) drawn) pairs) posted;"
            );
        }
        let payee = if workload.hot { "0".to_owned() } else { format!("random(0, {count} - 1)") };
        let call = match self.product {
            Product::Balance { book } if workload.keyed => {
                format!("balance.transfer({book}, :a, :b, 12.34, idempotency_key => :key)")
            }
            Product::Balance { book } => format!("balance.transfer({book}, :a, :b, 12.34)"),
            Product::Baseline => "baseline.transfer(:a, :b, 12.34)".to_owned(),
            Product::Pgledger => format!(
                "id FROM pgledger_create_transfer('{PGLEDGER_PREFIX}' || :a, '{PGLEDGER_PREFIX}' || :b, 12.34)"
            ),
        };
        format!(
            "\\set n {payee}\n\\set b {first} + :n\n\\set a {first} + (:n + random(1, {count} - 1)) % {count}\n\
             \\set key random(1, 9000000000000000000)\nSELECT {call};"
        )
    }

    /// Transfers a second.
    pub fn run(&self, workload: Workload, seconds: u32) -> f64 {
        pgbench(&self.url, &self.script(workload), workload.clients, seconds, workload.durable)
            * f64::from(if workload.batch { BATCH } else { 1 })
    }
}
