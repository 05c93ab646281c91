//! Links, sessions and passkeys, as the database keeps them.

use balance_tests::{Book, assert_has};
use serde_json::json;

use super::{Signin, audited, expire, key};

#[test]
fn only_the_signin_login_signs_in_and_it_can_do_nothing_else() {
    let book = Book::new("empty");
    let issue = format!(r#"SELECT balance.signin('issue_link', '{{"email": "{}"}}')"#, book.owner);
    book.server.client().refuses("42501", &issue);
    book.application().refuses("42501", "SELECT * FROM balance.token");
    let mut signin = Signin::new();
    signin.0.refuses("42501", &format!("SELECT balance.call('{}', 'list_books')", book.secret));
    for table in ["token", "signin_link", "credential", "person", "entries"] {
        signin.0.refuses("42501", &format!("SELECT * FROM balance.{table}"));
    }
}

#[test]
fn a_link_works_once_and_looking_at_it_does_not_spend_it() {
    let (book, mut signin) = (Book::new("empty"), Signin::new());
    let asked = json!({"email": format!(" {} ", book.owner.to_uppercase())});
    let link = signin.step("issue_link", asked.clone());
    key(&link["token"]).refuses("unauthenticated", "list_books", json!({}));
    assert_eq!(signin.step("inspect_link", link.clone()), book.owner);
    let started = signin.step("use_link", link.clone());
    assert_has(&started, json!({"seconds": 43_200}));
    assert_eq!(key(&started["session"]).call("list_books", json!({}))["total"], 1);
    signin.refuses("unauthenticated", "use_link", link);
    assert_eq!(audited(&book, "sign_in"), 1);

    let late = signin.step("issue_link", asked);
    expire("signin_link", &late["token"]);
    signin.refuses("unauthenticated", "use_link", late);
    expire("token", &started["session"]);
    key(&started["session"]).refuses("unauthenticated", "list_books", json!({}));
}

#[test]
fn a_mailbox_gets_five_links_at_a_time() {
    let (book, mut signin) = (Book::new("empty"), Signin::new());
    let mailed = json!({"email": book.owner, "mailed": true});
    let links: Vec<_> = (0..5).map(|_| signin.step("issue_link", mailed.clone())).collect();
    signin.refuses("busy", "issue_link", mailed.clone());
    signin.step("issue_link", json!({"email": book.owner}));
    signin.step("use_link", links[0].clone());
    signin.step("issue_link", mailed);
}

#[test]
fn a_session_is_no_key_and_its_keys_outlive_it() {
    let (book, mut signin) = (Book::new("empty"), Signin::new());
    let session = signin.session(&book.owner);
    assert_eq!(
        session.over_mcp("list_books", json!({}), None).unwrap_err()["code"],
        "unauthenticated"
    );
    let made = session.manage("create_key", json!({"kind": "person"})).unwrap();
    assert_eq!(made["expires_at"], json!(null));
    let listed = session.manage("list_keys", json!({})).unwrap();
    assert_has(&listed, json!({"keys": [{"source": "key"}, {"id": made["id"]}]}));

    let (second, third) = (signin.session(&book.owner), signin.session(&book.owner));
    let others = signin.session(&book.member("viewer"));
    signin.step("sign_out", json!({"session": session.secret}));
    session.refuses("unauthenticated", "list_books", json!({}));
    signin.step("sign_out", json!({"session": second.secret, "everywhere": true}));
    third.refuses("unauthenticated", "list_books", json!({}));
    for untouched in [key(&made["key"]), others] {
        untouched.call("list_books", json!({}));
    }
}

#[test]
fn a_passkey_is_added_and_removed_only_in_its_persons_session() {
    let (book, mut signin) = (Book::new("empty"), Signin::new());
    let (own, others) = (signin.session(&book.owner), signin.session(&book.member("owner")));
    let passkey =
        |session: &str| json!({"session": session, "id": book.owner, "name": "", "verifier": "v"});
    signin.refuses("unauthenticated", "add_passkey", passkey(&book.secret));
    signin.step("add_passkey", passkey(&own.secret));
    signin.refuses("already_exists", "add_passkey", passkey(&others.secret));
    signin.refuses("not_found", "remove_passkey", passkey(&others.secret));
    signin.step("remove_passkey", passkey(&own.secret));
    signin.refuses("not_found", "use_passkey", passkey(""));

    let ticket = json!({"ticket": signin.step("keep_challenge", json!({"state": "asked"}))});
    assert_eq!(signin.step("take_challenge", ticket.clone()), "asked");
    signin.refuses("unauthenticated", "take_challenge", ticket);
}

#[test]
fn what_expired_yesterday_is_swept_away() {
    let (book, mut signin) = (Book::new("empty"), Signin::new());
    let stored = format!("hash = sha256('{}')", signin.session(&book.owner).secret);
    let mut admin = book.server.admin();
    let age =
        format!("UPDATE balance.token SET expires_at = '2020-01-01' WHERE {stored} RETURNING 1");
    assert_eq!(admin.value(&age), "1");
    signin.session(&book.owner);
    // Another test's sweep may hold the row, and this waits for it.
    assert_eq!(admin.value(&format!("SELECT 1 FROM balance.token WHERE {stored} FOR UPDATE")), "");
}
