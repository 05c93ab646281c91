//! Public sample statements through the real tool, read from the folder in `BALANCE_STATEMENTS`.

use std::path::PathBuf;

use balance_tests::{Book, assert_has};
use serde_json::{Value, json};

#[test]
fn every_sample_imports_once_with_its_manifests_answer() {
    let Some(folder) = std::env::var_os("BALANCE_STATEMENTS").map(PathBuf::from) else {
        eprintln!("skipped: BALANCE_STATEMENTS is not set");
        return;
    };
    let book = Book::new("empty");
    for folder in [folder.clone(), folder.join("traps")] {
        let manifest = std::fs::read(folder.join("manifest.json")).unwrap();
        let answers: Vec<Value> = serde_json::from_slice(&manifest).unwrap();
        assert!(!answers.is_empty());
        for answer in answers {
            let file = answer["file"].as_str().unwrap();
            let content =
                balance_files::to_text(&std::fs::read(folder.join(file)).unwrap()).unwrap();
            println!("{file}");
            check(&book, file, &content, &answer);
        }
    }
    for (account, total, sum) in [
        ("daily_same_amount_1.csv", 6, json!({"USD": "2.22"})),
        ("pending_then_booked_1.xml", 2, json!({"EUR": "-76.00"})),
    ] {
        assert_has(
            &book.call("search_bank_transactions", json!({"account": account})),
            json!({"total": total, "sums": sum}),
        );
    }
}

fn check(book: &Book, file: &str, content: &str, answer: &Value) {
    let (is_card, is_second) = (
        file.contains("card") && !file.contains("bank"),
        file.contains("_2.") && !file.contains('/'),
    );
    let account = if is_second { file.replace("_2.", "_1.") } else { file.to_owned() };
    let currency =
        answer["currency"].as_str().unwrap_or(if file.contains("au_") { "AUD" } else { "USD" });
    if !is_second {
        let (r#type, places) =
            (if is_card { "liability" } else { "asset" }, if currency == "JPY" { 0 } else { 2 });
        book.apply(
            "save_account",
            json!({"name": account, "type": r#type, "currency": currency, "places": places}),
        );
    }
    let arguments = json!({"account": account, "content": content, "from_file": true});
    if let Err(error) = book.attempt("import_statement", arguments.clone()) {
        return assert!(error["code"] == "ambiguous" && answer["ambiguous"].is_string(), "{error}");
    }
    let imported = book.apply("import_statement", arguments.clone());
    let number =
        |value: &Value| value.as_str().map(|text| text.parse::<rust_decimal::Decimal>().unwrap());
    if file.starts_with("alerts/") {
        let found =
            book.call("search_bank_transactions", json!({"account": account, "status": "pending"}));
        assert_has(&found, json!({"total": answer["count"], "sums": {currency: answer["sum"]}}));
    } else {
        assert_has(
            &imported,
            json!({"rows": answer["count"], "first_date": answer["first_date"], "last_date": answer["last_date"]}),
        );
        assert_eq!(number(&imported["sum"]), number(&answer["sum"]));
        assert!(is_second || imported["new"] == answer["count"]);
    }
    if let Some(closing) = number(&answer["closing_balance"]) {
        assert_eq!(
            number(&imported["closing_balance"]),
            Some(if is_card { -closing } else { closing })
        );
    }
    assert_has(
        &book.apply("import_statement", arguments),
        json!({"new": 0, "pending": 0, "likely_duplicates": null}),
    );
}
