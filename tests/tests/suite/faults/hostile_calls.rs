//! Every tool, management action and step of sign-in, with each argument in turn made hostile.
//!
//! `random_calls` finds what takes several odd arguments at once. This leaves no argument out.
//! Each gets every `HOSTILE_STEP`th value, starting with another; `make soak` sends them all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use balance_tests::{Book, Sql, setting};
use serde_json::{Value, json};

use super::examples::furnish;

const NUMBERS: &[&str] = &[
    "0",
    "-1",
    "1.5",
    "2147483647",
    "-2147483648",
    "4294967295",
    "999999999999999",
    "9223372036854775808",
    "1e400",
    "1e-28",
    "1e-400",
];
pub const DECIMALS: &[&str] = &[
    "0",
    "NaN",
    "-Infinity",
    "999999999999999.99",
    "-999999999999999.99",
    "999999999999",
    "0.00000001",
    "0.0000000000000000000000000001",
    "7.9228162514264337593543950335",
    "79228162514264337593543950335",
];
const TEXTS: &[&str] = &[
    "",
    " :",
    "1900-01-01",
    "2199-12-31",
    "-9999-01-01",
    "1900-01",
    "2199-12",
    "999999999999999:0.00000001",
    "99999999999999999d",
    "2026-01-01/-9223372036854775808",
];
pub const ODD_TEXT: &str = "İß𝔘:ς\u{202e}\u{301}\u{feff}\u{10ffff}\n'\"\\%_(";

/// As JSON text, since a `Value` cannot hold all of these numbers.
fn hostile_values() -> Vec<String> {
    let long = ["é".repeat(3_000), format!("a@{}.example.com", "x".repeat(3_000))];
    let texts = [DECIMALS, TEXTS, &[ODD_TEXT, &long[0], &long[1]]].concat();
    let shapes = ["null", "true", "[]", "[null]", "{}", &("[".repeat(40) + &"]".repeat(40))]
        .map(str::to_owned);
    let numbers = NUMBERS.iter().map(|number| (*number).to_owned());
    texts.into_iter().map(|text| json!(text).to_string()).chain(numbers).chain(shapes).collect()
}

/// What follows `before` in the extension's source, up to a quote. No function lists management
/// actions or steps of sign-in, and one that is added must not be missed.
fn named_in(folder: &Path, name_in: &dyn Fn(&str) -> Option<&str>) -> BTreeSet<String> {
    let named = |path: &Path| match path.is_dir() {
        true => named_in(path, name_in),
        false => std::fs::read_to_string(path)
            .unwrap()
            .lines()
            .filter_map(name_in)
            .map(str::to_owned)
            .collect(),
    };
    std::fs::read_dir(folder).unwrap().flat_map(|file| named(&file.unwrap().path())).collect()
}

fn pointers(value: &Value, at: String, found: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => {
            items.iter().take(1).for_each(|item| pointers(item, format!("{at}/0"), found))
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(name, field)| pointers(field, format!("{at}/{name}"), found))
        }
        _ => {}
    }
    found.insert(at);
}

struct Prober {
    sql: Sql,
    key: String,
    /// One example of each, so that one run shows them all.
    faults: BTreeMap<String, String>,
    calls: usize,
    places: usize,
}

impl Prober {
    fn new(book: &Book) -> Prober {
        let mut sql = book.server.admin();
        sql.run("BEGIN");
        Prober { sql, key: book.secret.clone(), faults: BTreeMap::new(), calls: 0, places: 0 }
    }

    /// The envelope. `then` ends the savepoint that the call is made in.
    fn call(&mut self, (door, name): (&str, &str), arguments: &str, then: &str) -> Value {
        let key = if door == "signin" { String::new() } else { format!("'{}', ", self.key) };
        let statement = format!(
            "SAVEPOINT call; SELECT balance.{door}({key}'{name}', $json${arguments}$json$); {then} RELEASE call"
        );
        self.calls += 1;
        let answer = match self.sql.attempt(&statement) {
            Ok(rows) => rows[0].parse().unwrap(),
            Err((state, message)) => {
                self.sql.run("ROLLBACK TO call; RELEASE call");
                let is_refusal = door == "signin" && ["22023", "54000"].contains(&&*state);
                json!({"error": {"code": if is_refusal { "raised" } else { "internal" }, "message": message, "hint": state}})
            }
        };
        let error: &Value = &answer["error"];
        let is_unclear = error["hint"] == ""
            || error.to_string().len() > 3_000
            || error.to_string().contains("PostgreSQL refused");
        if error["code"] == "internal" || is_unclear {
            let short = |text: &str| text.chars().take(260).collect::<String>();
            self.faults
                .entry(short(&format!("{name}: {}", error["message"])))
                .or_insert(short(arguments));
        }
        answer
    }

    fn rehearse(&mut self, callee: (&str, &str), arguments: &str) -> Value {
        self.call(callee, arguments, "ROLLBACK TO call;")
    }

    /// Sends the example with each part replaced by each value, and returns what was accepted.
    fn probe(&mut self, callee: (&str, &str), example: &Value) -> Vec<String> {
        // The refusal of an unknown argument lists the known ones.
        let refusal = self.rehearse(callee, r#"{"?": 0}"#)["error"]["message"].take();
        let known = refusal
            .as_str()
            .and_then(|text| text.split_once("expected"))
            .map_or("", |(_, list)| list);
        let mut places =
            BTreeSet::from_iter(known.split('`').skip(1).step_by(2).map(|name| format!("/{name}")));
        pointers(example, String::new(), &mut places);
        let mut accepted = Vec::new();
        let step = setting("HOSTILE_STEP", 7);
        for place in places {
            self.places += 1;
            let mut marked = example.clone();
            match marked.pointer_mut(&place) {
                Some(part) => *part = json!("HOSTILE"),
                None => marked[&place[1..]] = json!("HOSTILE"),
            }
            for value in hostile_values().into_iter().skip(self.places % step).step_by(step) {
                let arguments = marked.to_string().replace("\"HOSTILE\"", &value);
                if self.rehearse(callee, &arguments)["ok"] == true {
                    accepted.push(arguments);
                }
            }
        }
        accepted
    }

    fn assert_no_faults(self) {
        println!("{} calls", self.calls);
        assert!(self.faults.is_empty(), "{:#?}", self.faults);
    }
}

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../balance_ext/src");

#[test]
fn no_argument_of_a_tool_or_action_causes_an_internal_error() {
    let book = Book::new("household");
    let mut examples = furnish(&book);
    let names = named_in(SOURCE.as_ref(), &|line| {
        line.split_once("const NAME: &str = \"")?.1.strip_suffix("\";")
    });
    let tools = book.tools();
    assert!(tools.iter().all(|tool| names.contains(tool["name"].as_str().unwrap())));
    let given = examples.len();
    for name in names {
        if !examples.iter().any(|(known, _)| *known == name) {
            examples.push((name, json!({})));
        }
    }
    let is_read = |name: &str| {
        tools.iter().any(|tool| tool["name"] == name && tool["annotations"]["readOnlyHint"] == true)
    };
    let reads: Vec<_> = examples.iter().filter(|(name, _)| is_read(name)).collect();

    let mut prober = Prober::new(&book);
    prober.probe(("call", "trial_balance"), &json!({"book": book.id}));
    for (place, (name, example)) in examples.iter().enumerate() {
        let is_tool = prober.rehearse(("call", name), "{}")["error"]["code"] != "unknown_tool";
        let callee = (if is_tool { "call" } else { "manage" }, name.as_str());
        let answer = prober.rehearse(callee, &example.to_string());
        if place < given && answer["ok"] != true {
            prober.faults.insert(format!("{name}: the example is refused"), answer.to_string());
        }
        let accepted = prober.probe(callee, example);
        if answer["result"]["status"] != "preview" {
            continue;
        }
        // Whatever a write accepts, every report can read.
        for arguments in accepted {
            let preview = prober.call(callee, &arguments, "");
            let confirm = json!({"proposal": preview["result"]["proposal"]});
            prober.call(("call", "confirm"), &confirm.to_string(), "");
        }
        for (read, arguments) in &reads {
            let answer = prober.rehearse(("call", read), &arguments.to_string());
            assert_ne!(answer["result"]["ok"], false, "after {name}: {answer}");
        }
        prober.sql.run("ROLLBACK; BEGIN");
    }
    prober.assert_no_faults();
}

#[test]
fn no_argument_of_a_step_of_sign_in_causes_an_internal_error() {
    let book = Book::new("empty");
    book.switch("write");
    let mut prober = Prober::new(&book);
    let mut step = |name, arguments: Value| {
        prober.call(("signin", name), &arguments.to_string(), "")["result"].take()
    };
    let back = "https://assistant.example.com/back";
    let link = step("issue_link", json!({"email": book.owner}));
    let session = step("use_link", link)["session"].take();
    let client = step("register_client", json!({"redirect_uris": [back], "confidential": false}))["client_id"].take();
    let request = json!({
        "client_id": client, "redirect_uri": back, "code_challenge": crate::signin::CHALLENGE,
        "code_challenge_method": "S256", "resource": "https://books.example.com/mcp", "scope": "read",
    });
    let mut all = json!({
        "session": session, "request": request, "book": book.id, "scope": "read", "approval": "prompt",
        "email": book.owner, "origin": "https://books.example.com", "state": "{}", "id": "passkey", "name": "Laptop",
        "verifier": "{}", "client_name": "Assistant", "redirect_uris": [back], "confidential": false, "document": null,
        "code_verifier": crate::signin::VERIFIER, "client_secret": null, "refresh_token": "", "ticket": "",
        "token": step("issue_link", json!({"email": book.owner}))["token"], "brief": false, "everywhere": false,
    });
    all["code"] = step("consent", all.clone());
    all.as_object_mut().unwrap().extend(request.as_object().unwrap().clone());
    assert!(all["code"].is_string(), "{all}");

    let steps = named_in(&Path::new(SOURCE).join("signin"), &|line| {
        line.trim().strip_prefix('"')?.split_once("\" => run(").map(|(name, _)| name)
    });
    assert!(steps.contains("exchange_code"));
    for name in &steps {
        // Steps ignore what they do not know. One knows an argument if it refuses it in a wrong shape.
        let mut example = all.clone();
        example.as_object_mut().unwrap().retain(|field, _| {
            let mut wrong = all.clone();
            wrong[field] = json!([[]]);
            prober
                .rehearse(("signin", name), &wrong.to_string())
                .to_string()
                .contains("does not fit")
        });
        prober.probe(("signin", name), &example);
    }
    prober.assert_no_faults();
}
