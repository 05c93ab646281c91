//! Every tool through SQL, MCP and the command line, and every page, on books of three sizes.

use std::collections::BTreeSet;

use balance_tests::{Book, Key, Server};
use serde_json::{Value, json};

use crate::cases::{self, Case, PAGES};
use crate::clients::{Piped, Served};
use crate::history::seed;
use crate::household::household;
use crate::measure::{
    header, median, median_milliseconds, milliseconds, row, typical_milliseconds,
};

const SIZES: [usize; 3] = [1_000, 100_000, 1_000_000];

struct Timing {
    name: String,
    reads_range: bool,
    /// Milliseconds through each interface.
    times: Vec<f64>,
    bytes: usize,
}

/// Each size has a database of its own, so that the small book does not search the large one's indexes.
pub fn compare(start: fn() -> Server) {
    println!("The seed is {}.\n", seed());
    let measure = |entries| {
        let server = start();
        let book = household(&server, entries);
        book.switch("write");
        let served = Served::start(&server, None);
        (pages(&book, &served), tools(&book, &served))
    };
    let (pages, tools): (Vec<_>, Vec<_>) = SIZES.into_iter().map(measure).unzip();
    println!("Milliseconds at 1,000 / 100,000 / 1,000,000 entries. Writes are previews.");
    print(&["SQL", "stdio", "HTTP", "CLI"], &tools);
    print(&["HTTP"], &pages);
}

/// Worst first. Growth is that of the first interface, which has the least fixed cost.
fn print(interfaces: &[&str], sizes: &[Vec<Timing>]) {
    let (small, large) = (&sizes[0], &sizes[sizes.len() - 1]);
    let growth = |index: usize| large[index].times[0] / small[index].times[0];
    let mut order: Vec<_> = (0..small.len()).collect();
    order.sort_by(|one, other| growth(*other).total_cmp(&growth(*one)));
    for (title, reads_range) in [("Call", false), ("Reads a range", true)] {
        let indexes = order.iter().filter(|index| small[**index].reads_range == reads_range);
        for (position, &index) in indexes.enumerate() {
            if position == 0 {
                println!();
                header(&[&[title, "Growth"], interfaces, &["KB"]].concat());
            }
            let cell = |interface: usize| {
                let time = |timings: &Vec<Timing>| match timings[index].times[interface] {
                    time if time < 10.0 => format!("{time:.1}"),
                    time => format!("{time:.0}"),
                };
                sizes.iter().map(time).collect::<Vec<_>>().join(" / ")
            };
            let mut cells = vec![small[index].name.clone(), format!("{:.1}x", growth(index))];
            cells.extend((0..interfaces.len()).map(cell));
            cells.push(large[index].bytes.div_ceil(1_000).to_string());
            row(&cells);
        }
    }
}

fn tools(book: &Book, served: &Served) -> Vec<Timing> {
    let cases = cases::of_household(book);
    let timed: BTreeSet<_> = cases.iter().map(|case| case.tool).collect();
    for tool in book.tools() {
        assert!(timed.contains(tool["name"].as_str().unwrap()), "{} has no case", tool["name"]);
    }
    cases.into_iter().map(|case| tool(book, served, case)).collect()
}

fn tool(book: &Book, served: &Served, case: Case) -> Timing {
    // A key of its own, since a key may have only so many open previews.
    let key = book.key(json!({"scope": "write", "approval": "client"}));
    let (tool, arguments) = (case.tool, || arguments(&key, &case));
    let bytes = key.call(tool, arguments()).to_string().len();
    let (mut piped, mut connection) = (Piped::launch(book.server, &key.secret), served.connect());
    let command = |arguments: Value| {
        let mut command = book.server.command();
        command.env("BALANCE_KEY", &key.secret).args(["--json", "call", tool]);
        let output = command.arg(arguments.to_string()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    };
    // A person may have only so many books.
    let runs = if tool == "create_book" { 3 } else { 15 };
    let times = vec![
        typical_milliseconds(runs, arguments, |arguments| drop(key.call(tool, arguments))),
        typical_milliseconds(runs, arguments, |arguments| piped.call(tool, &arguments)),
        typical_milliseconds(runs, arguments, |arguments| {
            connection.call(&connection.tool_request(&key.secret, tool, &arguments));
        }),
        typical_milliseconds(runs, arguments, command),
    ];
    Timing { name: case.name, reads_range: case.reads_range, times, bytes }
}

fn arguments(key: &Key, case: &Case) -> Value {
    match case.tool {
        "confirm" => {
            let preview = key.call("record_transaction", cases::expense());
            json!({"proposal": preview["proposal"], "summary": preview["summary"]})
        }
        "create_book" => json!({"name": format!("Book {}", fastrand::u64(..)), "currency": "EUR"}),
        _ => case.arguments.clone(),
    }
}

fn pages(book: &Book, served: &Served) -> Vec<Timing> {
    let assistant = book.key(json!({"scope": "write"}));
    let proposal = assistant.call("record_transaction", cases::expense())["proposal"].take();
    let (cookie, mut connection) = (served.sign_in(book), served.connect());
    let time = |&(path, reads_range): &(&str, bool)| {
        let target = format!("GET {}", path.replace("PROPOSAL", proposal.as_str().unwrap()));
        let (request, mut bytes) = (connection.request(&target, &cookie, ""), 0);
        let time = median_milliseconds(15, || {
            let page = connection.send(&request);
            assert!(page.starts_with("HTTP/1.1 200"), "{path}: {page}");
            bytes = page.len();
        });
        let name = format!("`{}`", path.split('?').next().unwrap());
        Timing { name, reads_range, times: vec![time], bytes }
    };
    PAGES.iter().map(time).collect()
}

/// From starting `balance stdio` to its first tool result.
pub fn launch(server: &Server) {
    let book = household(server, 100_000);
    book.switch("read");
    let key = book.key(json!({})).secret;
    drop(book);
    let launch = || {
        let mut piped = None;
        milliseconds(|| {
            let piped = piped.insert(Piped::launch(server, &key));
            assert!(piped.send("tools/list", json!({})).contains("list_books"));
            piped.call("list_books", &json!({}));
        })
    };
    header(&["Launch, `tools/list` and `list_books`", "Milliseconds"]);
    let running = median((0..15).map(|_| launch()).collect());
    row(&["The server is running".into(), format!("{running:.0}")]);
    if server.is_embedded() {
        let stopped = (0..5).map(|_| {
            server.stop();
            launch()
        });
        row(&["It is stopped".into(), format!("{:.0}", median(stopped.collect()))]);
    }
}
