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

    let cookie = sign_in(&program, &gateway);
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
        let response = get(&gateway, &path, &cookie);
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

    let own_page = format!("{cookie}Sec-Fetch-Site: same-origin\r\n");
    let decide = |decision| form(&gateway, &format!("/oauth/consent?{asked}"), &own_page, decision);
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
