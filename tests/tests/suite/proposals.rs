//! Preview, approval and confirm.

use balance_tests::{Book, Key, assert_has};
use serde_json::{Value, json};

fn rent(amount: &str) -> Value {
    json!({"kind": "expense", "date": "2026-01-05", "amount": amount, "account": "Checking", "category": "Rent", "payee": "Land\nlord"})
}

fn with_assistant(approval: &str) -> (Book<'static>, Key) {
    let book = Book::new("business");
    book.switch("write");
    let assistant = book.key(json!({"scope": "write", "approval": approval}));
    (book, assistant)
}

fn propose(key: &Key, tool: &str, arguments: Value) -> Value {
    json!({"proposal": key.call(tool, arguments)["proposal"]})
}

#[track_caller]
fn assert_entries(book: &Book, count: u32) {
    assert_has(&book.call("search_entries", json!({})), json!({"total": count}));
}

#[test]
fn a_preview_changes_nothing_and_is_the_effect_without_ids() {
    let book = Book::new("business");
    let preview = book.call("record_transaction", rent("900"));
    assert_has(
        &preview,
        json!({"status": "preview", "summary": "Post 900.00 EUR on 2026-01-05 from Assets:Checking to Expenses:Rent (\"Land lord\")."}),
    );
    assert_entries(&book, 0);
    book.post("2026-01-01", "5.00", "Sales", "Checking");
    let confirm = json!({"proposal": preview["proposal"]});
    let mut applied = book.call("confirm", confirm.clone());
    assert_eq!(book.call("confirm", confirm), applied);
    assert!(applied["effect"]["entry"].as_object_mut().unwrap().remove("id").is_some());
    assert_eq!((&applied["status"], &applied["effect"]), (&json!("applied"), &preview["effect"]));
    assert_entries(&book, 2);
}

#[test]
fn a_changed_book_makes_it_stale_or_names_the_broken_rule() {
    let book = Book::new("business");
    let [renamed, locked] =
        [rent("1"), rent("2")].map(|arguments| propose(&book, "record_transaction", arguments));
    let lock = propose(&book, "lock_period", json!({"through": "2026-01-31"}));
    book.apply("save_account", json!({"account": "Rent", "name": "Expenses:Premises:Rent"}));
    for _ in 0..2 {
        book.refuses("stale_preview", "confirm", renamed.clone());
    }
    book.post("2026-01-01", "5.00", "Sales", "Checking");
    book.refuses("stale_preview", "confirm", lock);
    book.apply("lock_period", json!({"through": "2026-01-31"}));
    book.refuses("period_locked", "confirm", locked);
    assert_entries(&book, 1);

    let old = propose(&book, "save_account", json!({"name": "Late", "type": "asset"}));
    book.server.admin().run(&format!(
        "UPDATE balance.proposal SET expires_at = now() WHERE id = '{}'",
        old["proposal"].as_str().unwrap()
    ));
    book.refuses("stale_preview", "confirm", old);
}

#[test]
fn an_assistant_cannot_approve_its_own_write() {
    let (book, assistant) = with_assistant("prompt");
    let preview = assistant.call("record_transaction", rent("900"));
    let proposal = json!({"proposal": preview["proposal"]});
    let hint = assistant.refuses(
        "approval_required",
        "confirm",
        json!({"proposal": preview["proposal"], "summary": preview["summary"]}),
    );
    assert!(hint.contains("balance approve p_"));
    assistant.refuses(
        "invalid_argument",
        "confirm",
        json!({"proposal": preview["proposal"], "answer": "accept"}),
    );
    let viewer = book.key_of(&book.member("viewer"), json!({"kind": "person", "scope": "write"}));
    for key in [
        &assistant,
        &viewer,
        &book.key(json!({"kind": "app", "scope": "write"})),
        &book.key(json!({"kind": "person"})),
    ] {
        assert_has(
            &key.manage("approve", proposal.clone()).unwrap_err(),
            json!({"code": "forbidden"}),
        );
    }
    book.refuses("not_found", "confirm", proposal.clone());
    assert_entries(&book, 0);

    let editor = book.member("editor");
    let approver = book.key_of(&editor, json!({"kind": "person", "scope": "write"}));
    let waiting = approver.manage("list_proposals", json!({})).unwrap();
    let question = waiting["proposals"][0]["question"].as_str().unwrap();
    assert!(
        ["2026-01-05", "Assets:Checking", "Expenses:Rent", "900.00", "can be undone"]
            .iter()
            .all(|part| question.contains(part)),
        "{question}"
    );
    let approved = approver.manage("approve", proposal.clone()).unwrap();
    assert_eq!(assistant.call("confirm", proposal), approved);
    assert_has(
        &book.call("read_audit_log", json!({"tool": "approve", "outcome": "applied"}))["events"],
        json!([{"approved_by": editor}]),
    );
    assert_entries(&book, 1);

    let lock = propose(&assistant, "lock_period", json!({"through": "2026-01-31"}));
    assert_has(&approver.manage("approve", lock).unwrap_err(), json!({"code": "forbidden"}));
}

#[test]
fn a_denial_is_final() {
    let (book, assistant) = with_assistant("prompt");
    let [by_command, by_client] = [rent("1"), rent("2")]
        .map(|arguments| propose(&assistant, "record_transaction", arguments));
    book.manage("deny", by_command.clone()).unwrap();
    assert!(
        assistant.over_mcp("confirm", by_client.clone(), None).unwrap_err()["question"].is_string()
    );
    assistant.over_mcp("confirm", by_client.clone(), Some("decline")).unwrap_err();
    for proposal in [by_command, by_client] {
        assert_has(
            &assistant.over_mcp("confirm", proposal.clone(), Some("accept")).unwrap_err(),
            json!({"code": "denied"}),
        );
        assert_has(&book.manage("approve", proposal).unwrap_err(), json!({"code": "denied"}));
    }
    assert_entries(&book, 0);
}

#[test]
fn a_signed_in_key_takes_no_answer_from_the_client() {
    let (book, assistant) = with_assistant("signed-in");
    let proposal = propose(&assistant, "record_transaction", rent("1"));
    let refusal = assistant.over_mcp("confirm", proposal.clone(), Some("accept")).unwrap_err();
    assert_has(&refusal, json!({"code": "approval_required", "question": null}));
    book.manage("approve", proposal).unwrap();
}

#[test]
fn a_client_key_confirms_with_the_true_summary_but_never_locks() {
    let (book, assistant) = with_assistant("client");
    let preview = assistant.call("record_transaction", rent("900"));
    let padded = format!("Only 9.00. {}", preview["summary"].as_str().unwrap());
    for summary in [json!(null), json!("Post 9.00 EUR"), json!(padded)] {
        assistant.refuses(
            "approval_required",
            "confirm",
            json!({"proposal": preview["proposal"], "summary": summary}),
        );
    }
    assistant.apply("record_transaction", rent("900"));
    let lock = assistant.call("lock_period", json!({"through": "2026-01-31"}));
    assistant.refuses(
        "approval_required",
        "confirm",
        json!({"proposal": lock["proposal"], "summary": lock["summary"]}),
    );
    assert_entries(&book, 1);
}

#[test]
fn access_is_checked_again_when_it_is_applied() {
    let (book, assistant) = with_assistant("prompt");
    let proposal = propose(&assistant, "record_transaction", rent("1"));
    book.switch("read");
    for refusal in [
        assistant.over_mcp("confirm", proposal.clone(), Some("accept")),
        book.manage("approve", proposal.clone()),
    ] {
        assert_has(&refusal.unwrap_err(), json!({"code": "assistant_access_off"}));
    }
    book.switch("write");
    let key = book.manage("list_keys", json!({})).unwrap()["keys"][1]["id"].take();
    book.manage("revoke_key", json!({"id": key})).unwrap();
    assert_has(&book.manage("approve", proposal).unwrap_err(), json!({"code": "forbidden"}));
    assert_entries(&book, 0);
}

#[test]
fn proposals_confirmed_together_apply_all_or_none() {
    let book = Book::new("business");
    let entry = book.post("2026-01-01", "5.00", "Sales", "Checking");
    let id = |tool: &str, arguments: Value| propose(&book, tool, arguments)["proposal"].take();
    let [first, second] =
        [rent("1"), rent("2")].map(|arguments| id("record_transaction", arguments));
    let reversals = [(); 2].map(|()| id("reverse_entry", json!({"entry": entry})));
    book.refuses("already_reversed", "confirm", json!({"proposal": first, "with": reversals}));
    book.refuses("invalid_argument", "confirm", json!({"proposal": first, "with": [first]}));
    assert_entries(&book, 1);
    assert_has(
        &book.call("confirm", json!({"proposal": first, "with": [second]})),
        json!({"status": "applied", "with": [{"status": "applied"}]}),
    );
    assert_entries(&book, 3);
}

#[test]
fn a_person_approves_several_all_or_none() {
    let (book, assistant) = with_assistant("signed-in");
    let entry = book.post("2026-01-01", "5.00", "Sales", "Checking");
    let id = |tool: &str, arguments: Value| propose(&assistant, tool, arguments)["proposal"].take();
    let [first, second] = ["1", "2"].map(|amount| id("record_transaction", rent(amount)));
    let reversals = [(); 2].map(|()| id("reverse_entry", json!({"entry": entry})));
    let failed = book.manage("approve", json!({"proposal": first, "with": reversals}));
    assert_has(&failed.unwrap_err(), json!({"code": "already_reversed"}));
    assert_entries(&book, 1);

    let both = json!({"proposal": first, "with": [second]});
    let refusal = assistant.attempt("confirm", both.clone()).unwrap_err();
    let command = format!("balance approve {first} {second}.").replace('"', "");
    assert!(refusal["hint"].as_str().unwrap().contains(&command), "{refusal}");
    let applied = book.manage("approve", both.clone()).unwrap();
    assert_eq!(assistant.call("confirm", both), applied);
    assert_entries(&book, 3);
}

#[test]
fn open_proposals_are_capped_for_each_key() {
    let (book, assistant) = with_assistant("prompt");
    let open: Vec<_> =
        (0..100).map(|_| propose(&assistant, "record_transaction", rent("1"))).collect();
    assistant.refuses("too_large", "record_transaction", rent("1"));
    assert_has(
        &assistant.call("list_books", json!({}))["books"][0],
        json!({"open_proposal_count": 100}),
    );
    book.call("record_transaction", rent("1"));
    book.manage("deny", open[0].clone()).unwrap();
    assistant.call("record_transaction", rent("1"));
}

#[test]
fn two_confirms_at_once_apply_once() {
    let book = Book::new("business");
    let confirm = format!(
        "SELECT balance.call('{}', 'confirm', '{}')",
        book.secret,
        propose(&book, "record_transaction", rent("1"))
    );
    let server = book.server;
    let answers = std::thread::scope(|scope| {
        let racers = [(); 4].map(|()| scope.spawn(|| server.client().value(&confirm)));
        racers.map(|racer| racer.join().unwrap())
    });
    assert!(
        answers.iter().all(|answer| *answer == answers[0] && answer.contains("applied")),
        "{answers:?}"
    );
    assert_entries(&book, 1);
}
