//! The command line, as a person and a script use it.

use std::net::TcpListener;
use std::process::Command;

use serde_json::json;

use crate::program::{Program, succeeded};

const STATEMENT: &[u8] =
    b"Date,Description,Amount\n2026-03-02,Caf\xe9 cr\xe8me \xe0 emporter,-4.50\n";

fn sale(amount: &str) -> String {
    let lines = format!(
        r#"{{"account":"Bank","amount":{amount}}},{{"account":"Sales","amount":-{amount}}}"#
    );
    format!(r#"call post_entry {{"date":"2026-03-01","memo":"a\u001b[2Jb","lines":[{lines}]}}"#)
}

fn assets(program: &Program) -> serde_json::Value {
    program.result("call balance_sheet")["total_assets"].clone()
}

#[test]
fn a_write_is_applied_only_on_a_yes() {
    let (program, _) = Program::with_book();
    assert_eq!(program.result(&sale("1"))["status"], "preview");
    for reply in ["", "n\n", "maybe\n"] {
        assert!(!program.typing(&sale("2"), reply).status.success());
    }
    assert_eq!(assets(&program), "0.00");

    let shown = succeeded(program.typing(&sale("10.25"), "y\n"));
    assert!(shown.contains("Assets:Bank") && shown.contains("10.25"), "{shown}");
    assert!(!shown.contains('\u{1b}'));
    program.text(&format!("{} --yes", sale("100")));
    assert_eq!(assets(&program), "110.25");
}

#[test]
fn no_number_is_rounded_on_the_way() {
    let (program, _) = Program::with_book();
    // As a float, this is exactly 0.1.
    let error = program.error(&format!("{} --yes", sale("0.10000000000000000001")));
    assert_eq!(error["code"], "invalid_argument");
    for arguments in ["{", "[]", r#"{"as_of":"\u0000"}"#, r#"{"as_of":1e999999}"#] {
        let error = program.error(&format!("call balance_sheet {arguments}"));
        assert_eq!(error["code"], "invalid_argument", "{arguments}");
    }
}

#[test]
fn an_assistants_write_waits_for_a_person() {
    let (mut program, key) = Program::with_book();
    program.set("BALANCE_KEY", &key);
    let error = program.error(&format!("{} --yes", sale("7")));
    assert_eq!(error["code"], "approval_required");
    let denied = program.result(&sale("8"))["proposal"].as_str().unwrap().to_owned();
    assert_eq!(program.error(&format!("approve {denied}"))["code"], "forbidden");

    program.variables.clear();
    assert!(program.text("approve").contains("8.00"));
    program.text(&format!("deny {denied}"));
    let waiting = program.result("approve")["proposals"].clone();
    assert_eq!(waiting.as_array().unwrap().len(), 1);
    program.text(&format!("approve {}", waiting[0]["proposal"].as_str().unwrap()));
    assert_eq!(assets(&program), "7.00");
}

#[test]
fn imports_files_in_turn_and_stops_at_one_that_cannot_be_read() {
    let (program, _) = Program::with_book();
    program.write("march.csv", STATEMENT);
    assert_eq!(program.result("import march.csv --account Bank")["status"], "preview");
    let output =
        program.typing("import march.csv march.csv gone.csv --account Bank --yes --json", "");
    assert!(!output.status.success());
    let answers = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let answers: Vec<serde_json::Value> = answers.map(Result::unwrap).collect();
    assert_eq!(answers[0]["result"]["effect"]["new"], 1);
    assert_eq!(answers[1]["result"]["effect"]["new"], 0);
    assert_eq!(answers[2]["error"]["code"], "unreadable_file");
    assert!(program.text("call search_bank_transactions").contains("Café crème à emporter"));
}

#[test]
fn the_first_file_can_set_the_opening_balance() {
    let (program, _) = Program::with_book();
    let header = "Date,Description,Amount,Balance";
    program.write(
        "march.csv",
        format!("{header}\n2026-03-02,Tea,-4.50,95.50\n2026-03-09,Jam,-5.50,90.00\n"),
    );
    program.write(
        "april.csv",
        format!("{header}\n2026-04-02,Tea,-4.50,85.50\n2026-04-09,Jam,-5.50,80.00\n"),
    );
    program.text("import march.csv april.csv --account Bank --opening set --yes");
    assert_eq!(program.result("call balance_sheet")["total_assets"], "100.00");
}

#[test]
fn keys_members_and_switches() {
    let (mut program, _) = Program::with_book();
    program.text("member add partner@example.com --role viewer");
    assert!(program.text("member list").contains("partner@example.com"));
    let partner = program.text("key create --kind person --scope write --as partner@example.com");
    let narrow =
        program.result("key create --tools list_books,balance_sheet --expires 90d --name narrow");
    let narrow_key = narrow["key"].as_str().unwrap();
    let listed = program.text("key list");
    assert!(listed.contains("narrow") && !listed.contains(narrow_key));

    let mut refusal = |first: &str, key: &str, line: &str| {
        program.text(first);
        program.set("BALANCE_KEY", key);
        let code = program.error(line)["code"].clone();
        program.variables.clear();
        code
    };
    assert_eq!(refusal("member list", &partner, &sale("1")), "forbidden");
    assert_eq!(refusal("key list", narrow_key, "call list_accounts"), "forbidden");
    assert_eq!(
        refusal("access --assistant off", narrow_key, "call balance_sheet"),
        "assistant_access_off"
    );
    let revoke = format!("key revoke {}", narrow["id"]);
    assert_eq!(refusal(&revoke, narrow_key, "call list_books"), "unauthenticated");
    assert_eq!(
        refusal("member remove partner@example.com", &partner, "call balance_sheet"),
        "not_found"
    );
}

#[test]
fn init_adds_books_and_nothing_else_creates_a_database() {
    let program = Program::new();
    assert!(program.error("call list_books")["hint"].to_string().contains("balance init"));
    assert!(!program.home.exists());
    program.text("init --book Home --currency EUR --email me@example.com");
    program.text("init --book Firma --currency EUR --chart business --language de");
    let repeated = program.error("init --book Home --currency EUR");
    assert!(repeated["message"].to_string().contains("Home"), "{repeated}");
    program.error("init --book Third --currency EUR --email other@example.com");
    assert_eq!(program.result("call list_books")["books"].as_array().unwrap().len(), 2);
    assert!(program.text("call").contains("balance_sheet"));
    assert!(program.text("call post_entry --describe").contains("lines[].amount"));
}

#[test]
fn the_demo_runs_twice_apart_from_real_books_and_its_settings_work() {
    let mut program = Program::new();
    let user_home = program.folder.path().to_str().unwrap().to_owned();
    program.set("HOME", &user_home);
    program.set("BALANCE_KEY", "not for the demo");
    let tour = program.text("demo");
    assert!(tour.contains("1594.50") && tour.contains("period_locked"), "{tour}");
    let settings = &program.result("demo")["settings"]["mcpServers"]["balance"]["env"];
    assert!(!program.home.exists());

    program.home = settings["BALANCE_HOME"].as_str().unwrap().into();
    let mut client = program.stdio(settings["BALANCE_KEY"].as_str().unwrap(), "");
    assert_eq!(client.call("balance_sheet", json!({}))["total_assets"], "4094.50");
}

/// Makes an embedded server stand in for a DBA's, and returns its port.
fn listen_with_tls(server: &Program) -> u16 {
    server.sql("CREATE ROLE dba LOGIN PASSWORD 'secret' IN ROLE balance_admin, balance_client");
    let certificates = "set -e
        new='openssl req -newkey rsa:2048 -nodes'
        $new -x509 -subj /CN=authority -keyout ca.key -out ca.pem
        $new -subj /CN=localhost -keyout server.key -out server.csr
        echo subjectAltName=DNS:localhost > names
        openssl x509 -req -in server.csr -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names -out server.crt
        data=home/postgres/data
        install -m 600 -o $(ls -nd $data | awk '{print $3}') server.key server.crt $data";
    let mut shell = Command::new("sh");
    succeeded(shell.args(["-c", certificates]).current_dir(server.folder.path()).output().unwrap());
    server.sql("ALTER SYSTEM SET ssl = on");
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    server.sql("ALTER SYSTEM SET listen_addresses = '127.0.0.1'");
    server.sql(&format!("ALTER SYSTEM SET port = {port}"));
    server.text("db stop");
    server.text("db url");
    port
}

#[test]
fn uses_a_dbas_server_over_verified_tls() {
    let server = Program::new();
    let port = listen_with_tls(&server);
    let authority = format!("sslrootcert={}", server.folder.path().join("ca.pem").display());
    let url = |host: &str, options: &str| {
        format!("postgresql://dba:secret@{host}:{port}/balance?{options}")
    };
    let init = "init --book Home --currency EUR --assistant read";

    let mut program = Program::new();
    for unverified in [url("localhost", "sslmode=require"), url("127.0.0.1", &authority)] {
        program.set("BALANCE_DATABASE_URL", &unverified);
        assert!(program.error(init)["message"].to_string().contains("certificate"));
    }
    program.set("BALANCE_DATABASE_URL", &url("localhost", &authority));
    let created = program.result(init);
    assert!(!created.to_string().contains("secret"));
    program.set("BALANCE_KEY", created["owner_key"].as_str().unwrap());
    assert_eq!(program.result("call list_books")["books"][0]["name"], "Home");
    assert!(!program.home.exists());
}

#[test]
fn install_copies_the_extension_only_into_its_own_major_version() {
    let program = Program::new();
    let version = program.sql("SHOW server_version");
    program.write("share/extension/other.control", "");
    program.write("lib/balance.so", "an earlier build");
    // It stands in for an installation in the current folder.
    let pg_config = r#"printf '#!/bin/sh\necho "PostgreSQL $VERSION"\nfor name in bin lib lib share include; do echo "$PWD/$name"; done\n' > pg_config; chmod +x pg_config"#;
    let mut shell = Command::new("sh");
    succeeded(shell.args(["-c", pg_config]).current_dir(program.folder.path()).output().unwrap());
    let install = |version: &str| {
        let mut command = program.command("install --pg-config ./pg_config");
        let is_installed = command.env("VERSION", version).output().unwrap().status.success();
        let library = std::fs::read(program.folder.path().join("lib/balance.so")).unwrap();
        let control = program.folder.path().join("share/extension/balance.control");
        [is_installed, library != b"an earlier build", control.exists()]
    };
    assert_eq!(install("14.9"), [false; 3]);
    assert_eq!(install(&version), [true; 3]);
}

#[test]
fn init_makes_the_folder_for_statements() {
    let program = Program::new();
    let created =
        program.result("init --book Home --currency EUR --assistant read --files my/Statements");
    let folder = program.folder.path().join("my/Statements").canonicalize().unwrap();
    assert_eq!(created["settings"]["mcpServers"]["balance"]["args"][2], json!(folder));
}
