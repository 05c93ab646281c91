//! Making calls on the real server.

use balance_tests::{Server, Sql};
use postgres::Statement;
use serde_json::{Value, json};

use super::matching::Placeholders;
use super::model::day::Day;
use super::model::{Door, PEOPLE};

/// As docs/sql.md lists them.
const STATES: &str = "28000 unauthenticated, 42501 forbidden, P0002 not_found, \
    22023 invalid_argument, 22B01 ambiguous, 23B01 unbalanced, 23B02 period_locked, \
    23B03 already_reversed, 23B04 insufficient_funds, 23B05 idempotency_conflict, \
    23B07 hold_closed, 23B08 account_archived, 23505 already_exists, 23503 in_use, \
    54000 too_large, 55B02 open_work";

struct Connection {
    sql: Sql,
    /// Of `call`, `mcp_call` and `manage`.
    doors: [Statement; 3],
}

pub struct Product {
    admin: Sql,
    /// Each backend caches books, keys and accounts, and must hear of what the other changes.
    connections: [Connection; 2],
    pub in_use: usize,
    people: Vec<i64>,
    last_audited: i64,
    pub today: Day,
}

impl Product {
    /// Adds the people, and gives each a key.
    pub fn new(server: &Server, placeholders: &mut Placeholders) -> Product {
        let (mut admin, tenant) = (server.admin(), fastrand::u64(..));
        let mut learn = |name: String, value| placeholders.learn(&name, value).unwrap();
        let mut people = Vec::new();
        for person in 0..PEOPLE {
            let email = format!("person{person}-{tenant}@example.com");
            people.push(admin.id(&format!("SELECT balance.add_person('{email}')")));
            let secret =
                admin.value(&format!("SELECT balance.create_key('{email}', 'person', 'write')"));
            learn(format!("#secret {person}"), secret);
            learn(format!("#person {person}"), email);
        }
        // It is about noon there, so that no day ends during a round.
        let hour = admin.id("SELECT extract(hour FROM now() AT TIME ZONE 'UTC')");
        let zone = format!("Etc/GMT{:+}", hour - 12);
        let today =
            Day::parse(&admin.value(&format!("SELECT (now() AT TIME ZONE '{zone}')::date")));
        learn("#zone".to_owned(), zone);

        let connections = [(); 2].map(|()| {
            let mut sql = server.client();
            let doors = ["call($1, $2, $3)", "mcp_call($1, $2, $3, $4)", "manage($1, $2, $3)"];
            let doors = doors.map(|door| sql.0.prepare(&format!("SELECT balance.{door}")).unwrap());
            Connection { sql, doors }
        });
        Product { admin, connections, in_use: 0, people, last_audited: 0, today }
    }

    pub fn run(&mut self, statements: &str) {
        self.connections[self.in_use].sql.run(statements);
    }

    /// Answers `{"result": …}` or `{"error": {"code": …}}`.
    pub fn call(&mut self, door: Door, secret: &str, name: &str, arguments: &Value) -> Value {
        let Connection { sql, doors } = &mut self.connections[self.in_use];
        let row = match door {
            Door::Tool => sql.0.query_one(&doors[0], &[&secret, &name, arguments]),
            Door::Mcp(answer) => sql.0.query_one(&doors[1], &[&secret, &name, arguments, &answer]),
            Door::Manage => sql.0.query_one(&doors[2], &[&secret, &name, arguments]),
            Door::Sql => return function(sql, secret, name, arguments),
        };
        row.map_or_else(|error| json!({"error": {"code": format!("{error:?}")}}), |row| row.get(0))
    }

    /// The rows that the audit table has gained for these books, or for the people without a book.
    pub fn audited(&mut self, books: &Value) -> Vec<Value> {
        let books: Vec<i64> = serde_json::from_value(books.clone()).unwrap();
        let rows = "SELECT a.id, jsonb_build_object('book', book_id, 'credential', credential_id, 'person', email,
                        'tool', tool, 'outcome', outcome, 'approved_by', approved_by)
                    FROM (SELECT * FROM balance.audit WHERE book_id = ANY ($1) AND id > $3 UNION ALL
                          SELECT * FROM balance.audit WHERE book_id IS NULL AND person_id = ANY ($2) AND id > $3) a
                    JOIN balance.person p ON p.id = person_id ORDER BY a.id";
        let rows = self.admin.0.query(rows, &[&books, &self.people, &self.last_audited]).unwrap();
        self.last_audited = rows.last().map_or(self.last_audited, |row| row.get(0));
        rows.iter().map(|row| row.get(1)).collect()
    }
}

fn function(sql: &mut Sql, secret: &str, name: &str, arguments: &Value) -> Value {
    let given = arguments.as_object().unwrap().iter().filter(|(_, value)| !value.is_null());
    let mut given: Vec<_> =
        given.map(|(name, value)| format!("{name} => '{}'", literal(value))).collect();
    if name == "set_min_balance" && arguments["min_balance"].is_null() {
        given.push("min_balance => NULL".to_owned());
    }
    let query =
        view(name).map_or(format!("SELECT balance.{name}({})", given.join(", ")), str::to_owned);
    match sql.attempt(&format!("SELECT balance.authenticate('{secret}'); {query}")) {
        Ok(rows) => {
            json!({"result": rows.iter().map(|row| row.split('|').collect::<Value>()).collect::<Value>()})
        }
        Err((state, message)) => {
            let code =
                STATES.split(", ").find_map(|pair| pair.strip_prefix(&state)).unwrap_or(&state);
            json!({"error": {"code": code.trim(), "message": message}})
        }
    }
}

/// None names a book, so only row-level security keeps other tenants' rows out.
fn view(name: &str) -> Option<&'static str> {
    Some(match name {
        "accounts" => "SELECT id, name FROM balance.accounts ORDER BY book_id, id",
        "holds" => "SELECT id, amount, status FROM balance.holds ORDER BY book_id, id",
        "entries" => {
            "SELECT book_id, sum(amount) FROM balance.entries GROUP BY book_id, currency ORDER BY book_id, currency"
        }
        _ => return None,
    })
}

/// The simulation's texts have no quotes.
fn literal(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(Value::to_string).collect();
            format!("{{{}}}", items.join(","))
        }
        other => other.to_string(),
    }
}
