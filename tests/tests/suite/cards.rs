use balance_tests::{Book, assert_has};
use serde_json::{Value, json};

fn lunch() -> Value {
    json!({"kind": "expense", "date": "2026-03-01", "amount": "12.50", "account": "Checking",
           "category": "Meals", "payee": "Cafe \u{202e}Rio"})
}

#[test]
fn a_card_lays_out_the_whole_effect_and_follows_the_decision() {
    let book = Book::new("business");
    book.switch("write");
    let preview = book.key(json!({"scope": "write"})).call("record_transaction", lunch());
    let named = json!({"proposal": preview["proposal"]});
    let card = book.manage("show_proposal", named.clone()).unwrap();
    assert_has(&card, json!({"state": "open", "may_decide": true, "undo": preview["undo"]}));
    let lines = &preview["effect"]["entry"]["lines"];
    let amount = format!("12.50 {}", lines[0]["currency"].as_str().unwrap());
    assert_eq!(
        card["sections"],
        json!([
            {"heading": "Entry", "columns": [], "rows": [],
             "facts": [["Date", "2026-03-01"], ["Kind", "expense"], ["Payee", "Cafe  Rio"]]},
            {"heading": "", "facts": [], "columns": ["Account", "Debit", "Credit"],
             "rows": [[lines[0]["account"], amount, ""], [lines[1]["account"], "", amount]]},
        ])
    );

    let viewer = book.key_of(&book.member("viewer"), json!({"kind": "person", "scope": "write"}));
    assert_eq!(viewer.manage("show_proposal", named.clone()).unwrap()["may_decide"], false);
    let stranger = Book::new("business");
    assert_eq!(stranger.manage("show_proposal", named.clone()).unwrap_err()["code"], "not_found");

    book.manage("approve", named.clone()).unwrap();
    let decided = book.manage("show_proposal", named).unwrap();
    assert_has(&decided, json!({"state": "applied", "sections": card["sections"]}));
    assert!(decided["decided_by"].is_string());
}

#[test]
fn only_the_proposing_key_gets_the_secret_and_no_tool_shows_it() {
    let book = Book::new("business");
    book.switch("write");
    let card = |key: &str, proposal: &Value| -> Value {
        let query =
            format!("SELECT balance.proposal_card('{key}', '{}')", proposal.as_str().unwrap());
        serde_json::from_str(&book.server.client().value(&query)).unwrap()
    };
    for (approval, needs_approval, may_decide) in
        [("prompt", true, true), ("signed-in", true, false), ("client", false, true)]
    {
        let key = book.key(json!({"scope": "write", "approval": approval}));
        let preview = key.call("record_transaction", lunch());
        assert_eq!(preview["needs_approval"], needs_approval, "{approval}");
        let own = &card(&key.secret, &preview["proposal"])["result"];
        assert_eq!(own["card"]["may_decide"], may_decide, "{approval}");
        let seen = json!([
            preview,
            key.call("list_books", json!({})),
            key.call("read_audit_log", json!({}))
        ]);
        assert!(!seen.to_string().contains(own["secret"].as_str().unwrap()));

        let other = book.key(json!({"scope": "write"}));
        assert_eq!(card(&other.secret, &preview["proposal"])["error"]["code"], "not_found");
        book.switch("off");
        assert_eq!(
            card(&key.secret, &preview["proposal"])["error"]["code"],
            "assistant_access_off"
        );
        book.switch("write");
    }
}
