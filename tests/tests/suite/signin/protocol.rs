//! OAuth's answers to clients that get something wrong.

use serde_json::{Value, json};

use super::{CHALLENGE, VERIFIER, form, get, header, sign_in};
use crate::mcp::{Gateway, status};
use crate::program::Program;

fn body(response: &str) -> Value {
    response.split_once("\r\n\r\n").unwrap().1.parse().unwrap()
}

#[test]
fn each_fault_gets_the_answer_that_its_rfc_names() {
    let (program, _) = Program::with_book();
    let gateway = Gateway::start(&program, "--rate-limit 0");
    let register =
        |metadata: Value| body(&form(&gateway, "/oauth/register", "", &metadata.to_string()));
    assert_eq!(register(json!([]))["error"], "invalid_client_metadata");
    assert_eq!(
        register(json!({"redirect_uris": ["http://example.com/"]}))["error"],
        "invalid_redirect_uri"
    );
    let client = register(json!({"redirect_uris": ["app://back", "http://localhost/back"]}));
    let client = format!("client_id={}", client["client_id"].as_str().unwrap());
    let asked = format!(
        "{client}&redirect_uri=http://localhost:7/back&response_type=code&state=a%26b\
         &code_challenge={CHALLENGE}&code_challenge_method=S256&resource=http://{}/mcp",
        gateway.address
    );

    let issuer = format!(
        "&state=a%26b&iss=http%3A%2F%2F{}",
        gateway.address.replace("127.0.0.1:", "localhost%3A")
    );
    for (right, wrong, error) in [
        ("/back", "/other", None),
        ("client_id=", "client_id=0", None),
        ("S256", "plain", Some("invalid_request")),
        ("=code", "=token", Some("unsupported_response_type")),
        ("/mcp", "/other", Some("invalid_target")),
    ] {
        let path = format!("/oauth/authorize?{}", asked.replace(right, wrong));
        assert_eq!(status(&get(&gateway, &path, "")), "400", "{wrong}");
        let response = get(&gateway, &path, &sign_in(&program, &gateway));
        let Some(error) = error else {
            assert_eq!(status(&response), "400", "{wrong}");
            continue;
        };
        let back = header(&response, "location");
        assert!(
            back.starts_with(&format!("http://localhost:7/back?error={error}&"))
                && back.ends_with(&issuer),
            "{back}"
        );
    }

    let own_page = || format!("{}Sec-Fetch-Site: same-origin\r\n", sign_in(&program, &gateway));
    let decide =
        |decision| form(&gateway, &format!("/oauth/consent?{asked}"), &own_page(), decision);
    assert!(header(&decide("decision=deny"), "location").contains("error=access_denied"));
    let allowed = decide("decision=allow&book=1&scope=read");
    let code = header(&allowed, "location").split(['?', '&']).nth(1).unwrap();
    let exchange =
        format!("{client}&grant_type=authorization_code&{code}&code_verifier={VERIFIER}");
    for (sent, expected, error) in [
        (exchange.replace("authorization_code", "password"), "400", "unsupported_grant_type"),
        (exchange.replace("code_verifier", "verifier"), "400", "invalid_request"),
        (format!("{exchange}&{code}"), "400", "invalid_request"),
        (format!("{exchange}%00"), "400", "invalid_request"),
        (format!("{exchange}0"), "400", "invalid_grant"),
        (format!("{exchange}&resource=https://example.com/mcp"), "400", "invalid_target"),
        (exchange.replace("client_id=", "client_id=0"), "401", "invalid_client"),
    ] {
        let response = form(&gateway, "/oauth/token", "", &sent);
        assert_eq!(
            (status(&response), &body(&response)["error"]),
            (expected, &json!(error)),
            "{sent}"
        );
    }

    let tokens = body(&form(&gateway, "/oauth/token", "", &exchange));
    let token = tokens["access_token"].as_str().unwrap();
    assert!(gateway.call(token, "list_accounts", json!({})).contains("Assets:Bank"));
    let write = gateway.call(token, "remove_account", json!({"account": "Bank"}));
    assert_eq!(status(&write), "403");
    assert!(
        header(&write, "www-authenticate")
            .starts_with(r#"Bearer error="insufficient_scope", resource_metadata="#)
    );
    let elsewhere = Gateway::start(&program, "--public-url https://other.example.com");
    assert_eq!(status(&elsewhere.call(token, "list_accounts", json!({}))), "401");
    assert!(!gateway.stop().contains("bal_"));
}

/// Registers a client, and returns the query of a sound request from it.
fn request_to(gateway: &Gateway, redirect: &str) -> String {
    let metadata = json!({"redirect_uris": [redirect]}).to_string();
    let client = body(&form(gateway, "/oauth/register", "", &metadata));
    format!(
        "client_id={}&redirect_uri={redirect}&response_type=code\
         &code_challenge={CHALLENGE}&code_challenge_method=S256",
        client["client_id"].as_str().unwrap()
    )
}

#[test]
fn whatever_cookie_a_local_client_sees_is_dead() {
    let (program, _) = Program::with_book();
    let gateway = Gateway::start(&program, "--attempt-limit 1000");
    for redirect in ["http://127.0.0.1:7/sign-in", "http://localhost:7/back"] {
        let asked = request_to(&gateway, redirect);
        for decision in [Some("decision=allow&book=1&scope=read"), Some("decision=deny"), None] {
            let cookie = sign_in(&program, &gateway);
            let consent = format!("/oauth/authorize?{asked}");
            assert!(get(&gateway, &consent, &cookie).contains("signs you out"));
            let own_page = format!("{cookie}Sec-Fetch-Site: same-origin\r\n");
            let answer = match decision {
                Some(sent) => form(&gateway, &format!("/oauth/consent?{asked}"), &own_page, sent),
                None => get(&gateway, &consent.replace("S256", "plain"), &cookie),
            };
            assert!(header(&answer, "location").starts_with(redirect));
            assert!(header(&answer, "set-cookie").starts_with("balance_session=;"));
            assert!(!answer.contains(cookie.split_once('=').unwrap().1.trim()));
            assert!(
                header(&get(&gateway, "/approvals", &cookie), "location").starts_with("/sign-in")
            );
        }
    }
}

#[test]
fn a_faulty_request_leads_to_another_site_only_by_a_click() {
    let (program, _) = Program::with_book();
    let gateway = Gateway::start(&program, "");
    let asked = request_to(&gateway, "https://app.example.com/back");
    let cookie = sign_in(&program, &gateway);
    for (faulty, error) in [
        (asked.replace("=code", "=x"), "unsupported_response_type"),
        (asked.replace("S256", "plain"), "invalid_request"),
        (format!("{asked}&resource=https://example.com/mcp"), "invalid_target"),
    ] {
        let page = get(&gateway, &format!("/oauth/authorize?{faulty}"), &cookie);
        assert_eq!(status(&page), "400");
        assert!(page.contains(&format!(r#"href="https://app.example.com/back?error={error}"#)));
        assert!(page.contains("Return to app.example.com") && !page.contains("\nlocation:"));
    }
}
