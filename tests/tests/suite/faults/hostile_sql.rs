//! Every function in the catalog, with each argument in turn made hostile.

use std::collections::BTreeMap;

use balance_tests::{Book, Server};
use serde_json::json;

use super::hostile_calls::{DECIMALS, ODD_TEXT};

/// SQL expressions. A type without any fails the test, so that a new one gets some.
fn hostile(r#type: &str) -> Vec<String> {
    let quoted =
        |texts: &[&str]| Vec::from_iter(texts.iter().map(|text| format!("$text${text}$text$")));
    let mut values = match r#type {
        "bigint" => quoted(&["0", "-1", "9223372036854775807", "-9223372036854775808"]),
        "integer" => quoted(&["0", "-1", "29", "2147483647", "-2147483648"]),
        "boolean" => quoted(&["true"]),
        "numeric" => quoted(
            &[DECIMALS, &["Infinity", "1e131071", "-1e-16383", "0e-16383", "1e28", "1e38"]]
                .concat(),
        ),
        "date" => quoted(&[
            "infinity",
            "-infinity",
            "4713-01-01 BC",
            "5874897-12-31",
            "1900-01-01",
            "2199-12-31",
        ]),
        "interval" => quoted(&[
            "0",
            "-1 day",
            "1 microsecond",
            "178000000 years",
            "290000 years",
            "2147483647 days",
            "-2147483648 mons 2562047788 hours",
        ]),
        "text" | "name" => {
            [quoted(&["", " ", ":", ODD_TEXT]), vec!["repeat('é', 100000)".into()]].concat()
        }
        "bytea" => quoted(&["", "\\xff", "\\x0201ffffffffffffffffffffffffffff7f", "\\x1c0102ff02"]),
        "jsonb" => [
            quoted(&["null", "1e131071", "[]", r#"{"": 1e-16383}"#]),
            vec![
                "repeat('[', 2000) || repeat(']', 2000)".into(),
                "to_jsonb(repeat('x', 100000))".into(),
            ],
        ]
        .concat(),
        array if array.ends_with("[]") => {
            let element = array.trim_end_matches("[]");
            let mut arrays = Vec::from_iter(
                hostile(element).iter().map(|item| format!("ARRAY[{item}, {item}]")),
            );
            let one = &hostile(element)[0];
            arrays.extend([
                "'{}'".to_owned(),
                format!("ARRAY[{one}]"),
                format!("ARRAY[[{one}], [{one}]]"),
                format!("array_fill({one}, '{{2}}', '{{2147483640}}')"),
                format!("array_fill({one}, '{{1001}}')"),
            ]);
            arrays
        }
        other => panic!("there are no hostile values of type {other}"),
    };
    values.push("NULL".into());
    values.iter().map(|value| format!("({value})::{type}")).collect()
}

#[test]
fn no_argument_of_a_sql_function_causes_an_internal_error() {
    // `migrate` and its like take locks that other tests would wait for.
    let mut server = Server::start();
    server.configure(&[("fsync", "off")]);
    let book = Book::on(&server, json!({"name": "Books", "currency": "EUR", "chart": "household"}));
    let (entry, member) =
        (book.post("2026-01-10", "9.00", "Salary", "Cash"), book.member("viewer"));
    let key = book.key(json!({"kind": "app", "scope": "write"})).secret;
    let (mut admin, id) = (server.admin(), book.id);
    admin.run(&format!("BEGIN; SELECT balance.authenticate('{key}')"));
    let [cash, health, unused] = ["Assets:Cash", "Expenses:Health", "Assets:Savings"]
        .map(|name| admin.id(&format!("SELECT balance.account_id({id}, '{name}')")));
    admin.run(&format!("SELECT balance.set_min_balance({id}, {cash}, 0)"));
    let hold = admin.id(&format!("SELECT balance.hold({id}, {health}, {cash}, 2)"));
    admin.run("COMMIT; BEGIN");
    let valid = json!({
        "book": id, "account": unused, "debit_account": health, "credit_account": cash, "entry": entry, "hold": hold,
        "debit_accounts": format!("{{{health}, {health}}}"), "credit_accounts": format!("{{{cash}, {cash}}}"),
        "accounts": format!("{{{health}, {cash}}}"), "amounts": "{1, 1}", "post_entry.amounts": "{1, -1}",
        "currencies": "{EUR, EUR}", "amount": 1, "min_balance": 0, "through": "2026-01-31", "key": key,
        "manage.key": book.secret, "tool": "list_books", "action": "list_keys", "args": "{}", "step": "find_client",
        "name": "Other", "type": "asset", "currency": "EUR", "email": member, "owner": book.owner, "role": "editor",
        "level": "read", "login": "balance_gateway", "code": "timeout", "needed": "read", "may": "act",
        "days": "\\x020102", "wanted": "{1}", "create_account.min_balance": 0,
    });

    let catalog = "SELECT proname, coalesce(string_agg(coalesce(nullif(name, ''), '-') || ' ' || format_type(type, NULL) || ' '
            || (place > pronargs - pronargdefaults), ',' ORDER BY place) FILTER (WHERE type IS NOT NULL), '')
        FROM pg_proc p LEFT JOIN unnest(proargtypes::oid[], proargnames) WITH ORDINALITY a (type, name, place) ON true
        WHERE pronamespace = 'balance'::regnamespace GROUP BY p.oid, proname";
    let (mut faults, mut calls, mut accepted) = (BTreeMap::new(), 0, 0);
    for row in admin.run(catalog) {
        let (function, parameters) = row.split_once('|').unwrap();
        let parameters: Vec<Vec<&str>> =
            parameters.split_terminator(',').map(|one| one.split(' ').collect()).collect();
        let usual = |parameter: &Vec<&str>| {
            let [name, r#type, is_optional] = parameter[..] else { panic!("{row}") };
            let given = valid.get(format!("{function}.{name}")).or(valid.get(name));
            let value = match (given, r#type) {
                (Some(value), _) => {
                    format!("'{}'", value.as_str().map_or(value.to_string(), str::to_owned))
                }
                (None, "boolean") => "false".into(),
                (None, "interval") => "'1 day'".into(),
                (None, _) if is_optional == "true" => "NULL".into(),
                (None, _) => "'1'".into(),
            };
            format!("{value}::{type}")
        };
        let usual: Vec<_> = parameters.iter().map(usual).collect();
        let mut variants = vec![usual.clone()];
        for (place, parameter) in parameters.iter().enumerate() {
            for (choice, value) in hostile(parameter[1]).into_iter().enumerate() {
                // Alone, and with every other array in the same shape.
                let mut alone = usual.clone();
                alone[place] = value;
                variants.push(alone.clone());
                let from_end = hostile(parameter[1]).len() - choice;
                if parameter[1].ends_with("[]") && from_end <= 6 {
                    for (other, array) in
                        parameters.iter().enumerate().filter(|(_, other)| other[1].ends_with("[]"))
                    {
                        alone[other] =
                            hostile(array[1]).into_iter().nth_back(from_end - 1).unwrap();
                    }
                    variants.push(alone);
                }
            }
        }
        for arguments in variants {
            let call = format!("balance.{function}({})", arguments.join(", "));
            let statement = format!("SELECT balance.authenticate('{key}'); SELECT {call}");
            let fault = match admin.0.simple_query(&statement) {
                Ok(rows) => {
                    accepted += 1;
                    let is_internal = |row: &postgres::SimpleQueryMessage| {
                        matches!(row,
                        postgres::SimpleQueryMessage::Row(row) if row.get(0).is_some_and(|text| text.contains(r#""code": "internal""#)))
                    };
                    rows.iter()
                        .any(is_internal)
                        .then(|| "an internal error in its answer".to_owned())
                }
                Err(error) => {
                    let error =
                        error.as_db_error().unwrap_or_else(|| panic!("{call} ended the server"));
                    // Of PostgreSQL's own refusals, those of a value or of calling a trigger have no hint.
                    let is_clear = error.hint().is_some()
                        || ["22008", "2201W", "0A000"].contains(&error.code().code());
                    let is_fault = error.code().code().starts_with("XX")
                        || !is_clear
                        || error.message().chars().count() > 1_000;
                    is_fault.then(|| format!("{} {:.200}", error.code().code(), error.message()))
                }
            };
            admin.run("ROLLBACK; BEGIN");
            faults.extend(
                fault.map(|fault| (format!("{function}: {fault}"), format!("{call:.400}"))),
            );
            calls += 1;
        }
    }
    println!("{calls} calls, {accepted} accepted");
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(accepted > calls / 10);
}
