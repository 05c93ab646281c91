//! OAuth's rules, as the database keeps them.

use balance_tests::{Book, assert_has, find};
use serde_json::{Value, json};

use super::{CHALLENGE, Signin, VERIFIER, audited, expire, key, with};

const BACK: &str = "https://assistant.example.com/back";

struct Client {
    signin: Signin,
    registered: Value,
}

impl Client {
    fn new(confidential: bool) -> Self {
        let mut signin = Signin::new();
        let metadata = json!({"client_name": "Assistant", "redirect_uris": [BACK], "confidential": confidential});
        Self { registered: signin.step("register_client", metadata), signin }
    }

    fn request(&self) -> Value {
        json!({
            "client_id": self.registered["client_id"], "redirect_uri": BACK,
            "code_challenge": CHALLENGE, "code_challenge_method": "S256",
            "resource": "https://books.example.com/mcp",
        })
    }

    fn consent(&mut self, book: &Book, email: &str, scope: &str) -> Value {
        let session = self.signin.session(email).secret;
        json!({"session": session, "request": self.request(), "book": book.id, "scope": scope})
    }

    /// The arguments that exchange a new code.
    fn code(&mut self, book: &Book, email: &str, scope: &str) -> Value {
        let consent = self.consent(book, email, scope);
        let code = self.signin.step("consent", consent);
        with(with(self.registered.clone(), "code", code), "code_verifier", VERIFIER)
    }

    fn connect(&mut self, book: &Book, email: &str, scope: &str) -> Value {
        let code = self.code(book, email, scope);
        self.signin.step("exchange_code", code)
    }

    fn refreshing(&self, tokens: &Value) -> Value {
        with(self.registered.clone(), "refresh_token", tokens["refresh_token"].clone())
    }

    fn refresh(&mut self, tokens: &Value) -> Value {
        self.signin.step("refresh", self.refreshing(tokens))
    }

    #[track_caller]
    fn assert_ended(&mut self, tokens: &Value) {
        key(&tokens["access_token"]).refuses("unauthenticated", "list_books", json!({}));
        self.signin.refuses("invalid_grant", "refresh", self.refreshing(tokens));
    }
}

fn open_book() -> Book<'static> {
    let book = Book::new("empty");
    book.switch("write");
    book
}

fn account() -> Value {
    json!({"name": "Assets:Cash", "type": "asset"})
}

#[test]
fn a_grant_is_one_credential_across_refreshes() {
    let (book, mut client) = (open_book(), Client::new(false));
    let first = client.connect(&book, &book.owner, "write");
    assert_has(&first, json!({"token_type": "Bearer", "expires_in": 900, "scope": "read write"}));
    key(&first["refresh_token"]).refuses("unauthenticated", "list_books", json!({}));
    let proposal = json!({"proposal": key(&first["access_token"]).call("save_account", account())["proposal"]});
    assert!(key(&first["access_token"]).manage("approve", proposal.clone()).is_err());

    expire("token", &first["access_token"]);
    key(&first["access_token"]).refuses("unauthenticated", "list_books", json!({}));
    let second = client.refresh(&first);
    let confirmed = key(&second["access_token"]).over_mcp("confirm", proposal, Some("accept"));
    assert_eq!(confirmed.unwrap()["status"], "applied");

    let keys = book.manage("list_keys", json!({})).unwrap();
    let grant = find(&keys["keys"], json!({"source": "oauth"}));
    assert_has(grant, json!({"name": "Assistant", "kind": "assistant", "book": "Books"}));
    book.manage("revoke_key", json!({"id": grant["id"]})).unwrap();
    client.assert_ended(&second);
    assert_eq!(audited(&book, "connect_client"), 1);
}

#[test]
fn scope_role_and_switches_hold_from_the_next_call() {
    let (book, mut client) = (open_book(), Client::new(false));
    let reader = key(&client.connect(&book, &book.owner, "read")["access_token"]);
    assert!(reader.tools().iter().any(|tool| tool["name"] == "save_account"));
    reader.refuses("insufficient_scope", "save_account", account());
    book.call("create_book", json!({"name": "Other", "currency": "EUR"}));
    reader.refuses("not_found", "list_accounts", json!({"book": "Other"}));

    let email = book.member("editor");
    let writer = key(&client.connect(&book, &email, "write")["access_token"]);
    writer.call("save_account", account());
    book.manage("add_member", json!({"book": book.id, "email": email, "role": "viewer"})).unwrap();
    writer.refuses("forbidden", "save_account", account());
    book.switch("off");
    writer.refuses("assistant_access_off", "list_accounts", json!({}));
}

#[test]
fn a_request_needs_its_own_redirect_s256_and_a_book_of_the_persons() {
    let (book, mut client) = (open_book(), Client::new(false));
    let consent = client.consent(&book, &book.owner, "write");
    for (field, value, code) in [
        ("client_id", json!("unknown"), "invalid_client"),
        ("redirect_uri", json!(format!("{BACK}/")), "invalid_client"),
        ("code_challenge_method", json!("plain"), "invalid_argument"),
        ("code_challenge_method", json!(null), "invalid_argument"),
        ("code_challenge", json!("short"), "invalid_argument"),
        ("scope", json!("read offline_access"), "forbidden"),
    ] {
        let changed = with(consent.clone(), "request", with(client.request(), field, value));
        client.signin.refuses(code, "consent", changed);
    }
    client.signin.refuses("not_found", "consent", with(consent.clone(), "book", open_book().id));
    client.signin.refuses("unauthenticated", "consent", with(consent, "session", &*book.secret));
}

#[test]
fn a_code_is_for_one_client_verifier_redirect_and_resource_once() {
    let (book, mut client) = (open_book(), Client::new(true));
    let code = client.code(&book, &book.owner, "read");
    for (field, value, error) in [
        ("client_id", Client::new(false).registered["client_id"].take(), "invalid_grant"),
        ("client_secret", json!(null), "invalid_client"),
        ("client_secret", json!("wrong"), "invalid_client"),
        ("code_verifier", json!(CHALLENGE), "invalid_grant"),
        ("redirect_uri", json!("https://assistant.example.com/"), "invalid_grant"),
        ("resource", json!("https://other.example.com/mcp"), "invalid_grant"),
    ] {
        client.signin.refuses(error, "exchange_code", with(code.clone(), field, value));
    }
    let tokens = client.signin.step("exchange_code", code.clone());
    client.signin.refuses("invalid_grant", "exchange_code", code);
    client.assert_ended(&tokens);

    let late = client.code(&book, &book.owner, "read");
    expire("oauth_code", &late["code"]);
    client.signin.refuses("invalid_grant", "exchange_code", late);
}

#[test]
fn reusing_a_refresh_token_ends_its_family_and_no_other() {
    let (book, mut client) = (open_book(), Client::new(false));
    let [first, other] = [(); 2].map(|()| client.connect(&book, &book.owner, "read"));
    let second = client.refresh(&first);
    let third = client.refresh(&second);
    client.assert_ended(&with(first, "access_token", "none"));
    client.assert_ended(&third);
    assert_eq!(audited(&book, "disconnect_client"), 1);
    client.refresh(&other);
}

#[test]
fn of_several_refreshes_at_once_one_succeeds() {
    let (book, mut client) = (open_book(), Client::new(false));
    let tokens = client.connect(&book, &book.owner, "read");
    let (asked, start) = (client.refreshing(&tokens), std::sync::Barrier::new(4));
    let race = || {
        let mut signin = Signin::new();
        start.wait();
        signin.attempt("refresh", &asked).is_ok()
    };
    let won = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(race)).map(|racer| racer.join().unwrap())
    });
    assert_eq!(won.iter().filter(|won| **won).count(), 1);
}

#[test]
fn a_client_revokes_only_its_own_grants_and_no_secret_is_stored() {
    let (book, mut client, mut other) = (open_book(), Client::new(true), Client::new(false));
    let code = client.code(&book, &book.owner, "read");
    let tokens = client.signin.step("exchange_code", code.clone());
    let revoking =
        |client: &Client| with(client.registered.clone(), "token", tokens["access_token"].clone());
    other.signin.step("revoke_token", revoking(&other));
    other.signin.refuses("invalid_grant", "refresh", other.refreshing(&tokens));
    key(&tokens["access_token"]).call("list_books", json!({}));
    client.signin.step("revoke_token", revoking(&client));
    client.assert_ended(&tokens);

    let stored = ["token", "oauth_code", "oauth_client", "credential", "audit"]
        .map(|table| book.server.admin().value(&format!("SELECT * FROM balance.{table}")))
        .concat();
    for secret in
        [&tokens["access_token"], &tokens["refresh_token"], &code["code"], &code["client_secret"]]
    {
        assert!(!stored.contains(&secret.as_str().unwrap()[4..]));
    }
}
