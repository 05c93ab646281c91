//! Random work on three accounts, after which the books must agree with the bank rows.

use serde_json::{Value, json};

use super::Bank;

const ACCOUNTS: [&str; 3] = ["Checking", "Savings", "Card"];
const TARGETS: [&str; 5] = ["Checking", "Savings", "Card", "Food", "Sales"];

#[test]
fn the_books_follow_the_rows_through_any_order_of_work() {
    for seed in 0..6 {
        let (bank, mut random) = (Bank::new(), fastrand::Rng::with_seed(seed));
        let mut imports = Vec::new();
        for _ in 0..80 {
            let (tool, arguments) = step(&bank, &mut random, &imports);
            println!("seed {seed}: {tool} {arguments}");
            match bank.attempt(tool, arguments) {
                Ok(preview) => {
                    let effect =
                        bank.call("confirm", json!({"proposal": preview["proposal"]}))["effect"]
                            .take();
                    imports.extend(effect["import"].get("id").cloned());
                }
                Err(error) => assert!(
                    error["code"] == "invalid_argument"
                        || tool == "undo_import" && error["code"] == "already_reversed",
                    "{error}"
                ),
            }
            assert_counts_agree(&bank);
        }
        for import in imports {
            if let Ok(preview) = bank.attempt("undo_import", json!({"import": import})) {
                bank.call("confirm", json!({"proposal": preview["proposal"]}));
            }
        }
        for account in TARGETS.into_iter().chain(["Transit"]) {
            assert_eq!(bank.balance(account, "12-31"), "0.00", "{account} with seed {seed}");
        }
        bank.assert_verifies();
    }
}

fn step(bank: &Bank, random: &mut fastrand::Rng, imports: &[Value]) -> (&'static str, Value) {
    let mut rows = bank.search(json!({}))["transactions"].as_array().unwrap().clone();
    random.shuffle(&mut rows);
    match random.u8(..10) {
        0 if !imports.is_empty() => ("undo_import", json!({"import": random.choice(imports)})),
        3..=9 if !rows.is_empty() => {
            let item = |row: &Value| match random.u8(..8) {
                0 => json!({"transaction": row["id"], "uncategorize": true}),
                1 => json!({"transaction": row["id"], "ignore": true}),
                _ => {
                    json!({"transaction": row["id"], "account": random.choice(TARGETS.iter().filter(|to| !row["account"].as_str().unwrap().ends_with(**to)).collect::<Vec<_>>())})
                }
            };
            (
                "categorize_transactions",
                json!({"items": rows.iter().take(4).map(item).collect::<Vec<_>>()}),
            )
        }
        _ => {
            let row = |day: u8| {
                format!(
                    "03-{:02},Move,{}10.00",
                    day + random.u8(..3),
                    if random.bool() { "-" } else { "" }
                )
            };
            let content = super::csv(&[1, 4].map(row).join("; "));
            (
                "import_statement",
                json!({"account": random.choice(ACCOUNTS), "content": content, "mapping": {"sign": "money_in"}}),
            )
        }
    }
}

/// The tally equals the rows, and no entry is linked to more than it puts on an account.
fn assert_counts_agree(bank: &Bank) {
    let mut sql = bank.server.admin();
    for status in ["uncategorized", "categorized", "ignored"] {
        let rows = format!(
            "SELECT count(*) FROM balance.bank_transactions WHERE book_id = {} AND status = '{status}'",
            bank.id
        );
        assert_eq!(
            bank.search(json!({"status": status, "limit": 1}))["total"].to_string(),
            sql.value(&rows)
        );
    }
    let unequal = format!(
        "SELECT count(*) FROM (SELECT entry_id, account_id, sum(amount) AS amount FROM balance.bank_transactions
             WHERE book_id = {} AND entry_id IS NOT NULL GROUP BY 1, 2) linked
         WHERE amount IS DISTINCT FROM (SELECT sum(amount) FROM balance.lines l WHERE (l.entry_id, l.account_id) = (linked.entry_id, linked.account_id))",
        bank.id
    );
    assert_eq!(sql.value(&unequal), "0");
}
