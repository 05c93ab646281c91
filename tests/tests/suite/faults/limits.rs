//! Past each documented limit the answer is a refusal, from a server and a gateway whose memory is
//! capped. A backend that found no memory would restart the server.

use std::process::Command;

use balance_tests::{Server, program};
use serde_json::{Value, json};

use super::{assistant_key, call, household, server_log};
use crate::mcp::{Gateway, status};

const CAP_IN_KB: usize = 512 << 10;

/// `balance`, and any server that it starts, with so much memory for each process.
fn capped(server: &Server) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!(r#"ulimit -d {CAP_IN_KB}; exec "$0" "$@""#)]).arg(program());
    command
        .env("BALANCE_HOME", &server.home)
        .env_remove("BALANCE_DATABASE_URL")
        .env_remove("BALANCE_KEY");
    command
}

fn capped_server() -> Server {
    let server = Server::start();
    server.stop();
    assert!(capped(&server).args(["db", "url"]).output().unwrap().status.success());
    server
}

#[test]
fn sql_functions_refuse_what_is_past_a_limit() {
    let server = capped_server();
    let book = household(&server);
    let mut application = book.application();
    let [cash, health] = ["Assets:Cash", "Expenses:Health"]
        .map(|name| application.id(&format!("SELECT balance.account_id({}, '{name}')", book.id)));
    let (id, key) = (book.id, &book.secret);
    let many = |count: usize, more: &str| {
        let [debits, credits] =
            [health, cash].map(|account| format!("array_fill({account}::bigint, '{{{count}}}')"));
        format!("transfer_many({id}, {debits}, {credits}, array_fill(1.00, '{{{count}}}'){more})")
    };
    let transfer = |rest: &str| format!("transfer({id}, {health}, {cash}, {rest})");
    // Stored compressed, so that only Balance would unpack it.
    server.admin().run("CREATE TABLE huge AS SELECT repeat(repeat('x', 1 << 20), 100) AS text; GRANT SELECT ON huge TO PUBLIC");
    for (call, limit) in [
        (transfer("1e15"), "15 digits"),
        (transfer("1, memo => repeat('x', 2001)"), "2000 characters"),
        (transfer("1, memo => (TABLE huge)"), "64 MB"),
        (transfer("1, idempotency_key => repeat('x', 201)"), "200 characters"),
        (transfer("1, metadata => to_jsonb(repeat('x', 16 << 10))"), "16384 bytes"),
        (many(100_001, ""), "100000"),
        (many(1_000_001, ""), "1000000 items"),
        (many(100_000, ", memos => array_fill(repeat('x', 2000), '{100000}')"), "64 MB"),
        (
            format!(
                "post_entry({id}, array_fill({cash}::bigint, '{{1001}}'), array_fill(1.00, '{{1001}}'))"
            ),
            "1000",
        ),
        (format!("create_account({id}, repeat('x', 256), 'asset')"), "255"),
        (format!("create_account({id}, repeat('x:', 30000000), 'asset')"), "255"),
        (
            format!("call('{key}', 'list_books', to_jsonb(repeat(repeat('x', 1 << 20), 65)))"),
            "64 MB",
        ),
        ("authenticate((TABLE huge))".into(), "64 MB"),
    ] {
        let (state, message) = application.attempt(&format!("SELECT balance.{call}")).unwrap_err();
        assert!(
            ["54000", "22023"].contains(&&*state) && message.contains(limit),
            "{call}: {state} {message}"
        );
    }
    assert!(!server_log(&server).contains("terminated by signal"));
}

fn past_a_limit(entry: i64) -> Vec<(&'static str, Value, &'static str)> {
    let file = |content: String| json!({"account": "Checking", "content": content});
    let (header, date) = ("Date,Description,Amount\n", "2026-03-01");
    let mail =
        "From MAILER-DAEMON Thu Jan  1 00:00:00 1970\nFrom: bank@example.com\nSubject: x\n\nx\n\n";
    let deep = (0..40).fold(json!([]), |inner, _| json!([inner]));
    let deep_accounts = String::from_iter(
        (0..3_000)
            .map(|number| format!("{date},Assets:{number}:c:d:e:f:g:h:i,1\n{date},Cash,-1\n")),
    );
    let friends = Vec::from_iter((0..101).map(|number| format!("Friend {number}")));
    vec![
        ("list_books", json!({"cursor": deep}), "32"),
        ("list_books", json!({"cursor": vec![0; 500_001]}), "500000"),
        ("import_statement", file(" ".repeat((32 << 20) + 1)), "32 MB"),
        (
            "import_statement",
            file(format!("!Type:Bank\n{}", "D2026-03-01\nT1\n^\n".repeat(250_001))),
            "250000",
        ),
        (
            "import_statement",
            file(format!("{header}{date},x,1{}", ",x".repeat(1 << 20))),
            "200 columns",
        ),
        (
            "import_statement",
            file(format!("{header}{}", "x,x,x\n".repeat(510_000))),
            "500000 lines",
        ),
        ("import_statement", file("<BkToCstmrStmt>".repeat(100_000)), "nested"),
        ("import_statement", file(format!("<OFX>{}", "<STMTRS></STMTRS>".repeat(20_002))), "20000"),
        ("import_statement", file(format!("\u{c}sheet: S\n{header}").repeat(101)), "100 sheets"),
        ("import_statement", file(mail.repeat(10_001)), "10000"),
        (
            "import_statement",
            file("You paid EUR 5.00 at the kiosk on 1 March 2026.\n\n".repeat(5_000)),
            "200 KB",
        ),
        ("import_journal", json!({"content": " ".repeat((32 << 20) + 1)}), "32 MB"),
        (
            "import_journal",
            json!({"content": format!("date,account,amount\n{deep_accounts}")}),
            "20000 accounts",
        ),
        (
            "import_statement",
            file(format!("{header}{}", format!("{date},split,-900\n").repeat(10_000))),
            "1000000 lines",
        ),
        ("set_prices", json!({"content": " ".repeat((32 << 20) + 1)}), "32 MB"),
        (
            "post_entry",
            json!({"date": date, "lines": vec![json!({"account": "Cash", "amount": "1"}); 1_001]}),
            "1000",
        ),
        (
            "categorize_transactions",
            json!({"items": vec![json!({"transaction": 1, "ignore": true}); 5_001]}),
            "5000",
        ),
        ("save_rule", json!({"pattern": "x".repeat(501), "account": "Rent"}), "500"),
        ("save_rule", json!({"pattern": "((\\w{99}){99}){99}", "account": "Rent"}), "too complex"),
        (
            "save_rule",
            json!({"contains": "x", "splits": vec![json!({"account": "Rent", "amount": "1"}); 51]}),
            "50",
        ),
        (
            "add_shared_expense",
            json!({"date": date, "description": "x", "amount": "9", "category": "Rent", "paid_by": "Friend 0", "participants": friends}),
            "100",
        ),
        (
            "save_grant",
            json!({"name": "G", "symbol": "ACME", "shares": "1", "start": date, "months": 241}),
            "240",
        ),
        ("forecast", json!({"months": 121}), "120"),
        (
            "income_statement",
            json!({"from": "1900-01-01", "to": "2199-12-31", "by": "month"}),
            "180",
        ),
        (
            "confirm",
            json!({"proposal": "p", "with": Vec::from_iter((0..20).map(|number| number.to_string()))}),
            "20",
        ),
        (
            "upload_statement",
            json!({"filename": "a.csv", "content": "x".repeat((32 << 20) + 1)}),
            "32 MB",
        ),
        (
            "attach_receipt",
            json!({"entry": entry, "filename": "a.pdf", "content": "AAAA".repeat(7 << 20)}),
            "20 MB",
        ),
    ]
}

#[test]
fn tools_refuse_what_is_past_a_limit() {
    let server = capped_server();
    let book = household(&server);
    let entry = book.post("2026-01-10", "1.00", "Cash", "Rent");
    let splits = vec![json!({"account": "Rent", "percent": "2", "tax_rate": "19"}); 50];
    book.apply("save_rule", json!({"contains": "split", "splits": splits}));
    let mut faults = Vec::new();
    for (name, arguments, limit) in past_a_limit(entry) {
        let error = match ["upload_statement", "attach_receipt"].contains(&name) {
            true => book.manage(name, arguments),
            false => book.attempt(name, arguments),
        };
        let error = error.err().unwrap_or_default();
        let is_refusal = ["too_large", "invalid_argument", "unreadable_file"]
            .iter()
            .any(|code| error["code"] == *code);
        if !is_refusal || !error.to_string().replace(',', "").contains(limit) {
            faults.push(format!("{name}, {limit}: {error}"));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");

    let key = assistant_key(&book);
    let gateway = Gateway::run(capped(&server).args(["serve", "--listen", "127.0.0.1:0"]));
    assert_eq!(status(&gateway.post(&key, "", &" ".repeat((16 << 20) + 1))), "413");
    assert_eq!(status(&gateway.post(&key, "", &"[".repeat(1 << 20))), "400");
    let wide = call(&gateway, &key, "list_books", json!({"cursor": vec![0; 600_000]}));
    assert_eq!(wide.unwrap()["code"], "too_large");
    assert_eq!(call(&gateway, &key, "list_books", json!({})).unwrap()["total"], 1);
    assert!(!server_log(&server).contains("terminated by signal"));
}
