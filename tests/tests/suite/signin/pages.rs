//! Cookies, forms and the commands that sign someone in.

use std::io::{BufRead, BufReader};

use super::{form, get, header, sign_in};
use crate::mcp::{Gateway, status};
use crate::program::{Program, signal};

#[test]
fn a_form_must_come_from_the_gateways_own_page() {
    let (program, key) = Program::with_book();
    let gateway = Gateway::start(&program, "");
    assert!(program.text("login-link").starts_with(&format!("http://{}/", gateway.address)));
    for cookie in [String::new(), format!("Cookie: balance_session={key}\r\n")] {
        assert_eq!(
            header(&get(&gateway, "/passkeys", &cookie), "location"),
            "/sign-in?next=%2Fpasskeys"
        );
    }

    let cookie = sign_in(&program, &gateway);
    let page = get(&gateway, "/passkeys", &cookie);
    assert!(
        header(&page, "content-security-policy")
            .starts_with("default-src 'none'; script-src 'self';")
    );
    assert_eq!(header(&page, "cache-control"), "no-store");
    let token = page.split(r#"name="csrf" value=""#).nth(1).unwrap().split('"').next().unwrap();
    let token = format!("csrf={token}");
    for (headers, body, expected) in [
        ("", "", "403"),
        ("", "csrf=00000000000000000000000000000000", "403"),
        ("Origin: http://localhost:1\r\n", &token, "403"),
        ("Origin: null\r\n", &token, "403"),
        ("Sec-Fetch-Site: same-site\r\n", &token, "403"),
        ("Host: other.example.com\r\n", &token, "403"),
        ("", &token, "303"),
    ] {
        let response = form(&gateway, "/sign-out", &format!("{cookie}{headers}"), body);
        assert_eq!(status(&response), expected, "{headers}{body}");
    }
    assert_eq!(status(&get(&gateway, "/passkeys", &cookie)), "303");
    assert_eq!(status(&form(&gateway, "/sign-in", "", &"a".repeat(65 << 10))), "413");
}

#[test]
fn without_the_signin_login_a_gateway_takes_only_keys() {
    let (mut program, key) = Program::with_book();
    let link = program.text("login-link");
    let url = program.text("db url");
    program.set("BALANCE_DATABASE_URL", &url);
    assert!(
        program.error("login-link owner@localhost")["hint"]
            .to_string()
            .contains("BALANCE_SIGNIN_URL")
    );
    let gateway = Gateway::start(&program, "");
    assert!(gateway.call(&key, "list_accounts", serde_json::json!({})).contains("Assets:Bank"));
    assert_eq!(header(&form(&gateway, "/mcp", "", ""), "www-authenticate"), "Bearer");
    assert_eq!(status(&get(&gateway, "/.well-known/oauth-authorization-server", "")), "404");
    assert_eq!(
        status(&form(&gateway, "/sign-in/link", "", link.split_once('?').unwrap().1)),
        "404"
    );

    program.set("BALANCE_SIGNIN_URL", &url);
    assert!(
        program.error("serve --listen 127.0.0.1:0")["hint"].to_string().contains("balance_signin")
    );
    program.set("BALANCE_SIGNIN_URL", &url.replace("balance_gateway", "balance_gateway_signin"));
    assert!(program.text("login-link owner@localhost").contains("/sign-in/link?token="));
    program.set("BALANCE_KEY", &key);
    for command in ["login-link", "login-link owner@localhost", "open"] {
        assert_eq!(program.error(command)["code"], "forbidden");
    }
}

#[test]
fn open_hands_the_browser_a_private_file_and_removes_it() {
    let (mut program, _) = Program::with_book();
    let folder = program.folder.path().to_str().unwrap().to_owned();
    program.set("BROWSER", "true");
    program.set("TMPDIR", &folder);
    program.set("HOME", &folder);
    let mut open = program.command("open").spawn().unwrap();
    let mut link = String::new();
    BufReader::new(open.stdout.take().unwrap()).read_line(&mut link).unwrap();
    let pages = || {
        let files = std::fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path());
        files.filter(|path| path.extension().is_some_and(|kind| kind == "html")).collect::<Vec<_>>()
    };
    let found = pages()
        .pop()
        .map(|page| (page.metadata().unwrap(), std::fs::read_to_string(page).unwrap()));
    signal("INT", &open.id().to_string());
    assert!(open.wait().unwrap().success() && pages().is_empty());
    let (file, page) = found.unwrap();
    assert!(page.contains(link.trim()));
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file) & 0o077, 0);
}

#[test]
fn a_key_gains_nothing_by_signing_in() {
    let (mut program, _) = Program::with_book();
    program.text("member add other@example.com --role viewer");
    let key = |options: &str| {
        let made = program.result(&format!("key create --kind person --scope {options}"));
        made["key"].as_str().unwrap().to_owned()
    };
    let limited =
        ["read", "write --book Shop", "write --tools list_books", "write --expires 1d"].map(key);
    let whole = key("write");
    for key in limited {
        program.set("BALANCE_KEY", &key);
        let refusal = program.error("login-link");
        assert!(refusal["message"].to_string().contains("cannot sign anyone in"), "{refusal}");
        assert_eq!(program.error("open --no-browser"), refusal);
    }
    program.set("BALANCE_KEY", &whole);
    assert_eq!(program.error("login-link other@example.com")["code"], "forbidden");
    assert_eq!(program.result("login-link Owner@localhost")["email"], "owner@localhost");
}

#[test]
fn a_dead_end_is_a_page_with_a_way_out() {
    let (program, _) = Program::with_book();
    let gateway = Gateway::start(&program, "");
    let cookie = sign_in(&program, &gateway);
    let unknown = get(&gateway, "/reports/nope", &cookie);
    assert!(status(&unknown) == "400" && unknown.contains("Go to the overview"), "{unknown}");
    assert!(get(&gateway, "/?book=99", &cookie).contains("Sign out"));
}
