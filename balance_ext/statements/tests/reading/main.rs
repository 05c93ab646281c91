//! Small made-up files, one for each kind of fault, and seeded property tests.

mod alerts;
mod exchange_formats;
mod limits;
mod properties;
mod tables;

use balance_statements::{BalanceCheck, Context, Mapping, Problem, Statement, read};

/// A currency, followed by " card" for a liability.
type Account = &'static str;

fn read_with(
    account: Account,
    mapping: &Mapping,
    remembered: Option<&Mapping>,
    text: &str,
) -> Result<Statement, Problem> {
    let currency = &account[..3];
    let places = match currency {
        "JPY" => 0,
        "KWD" => 3,
        _ => 2,
    };
    let today = jiff::civil::date(2026, 6, 1);
    read(
        text,
        &Context {
            currency,
            places,
            is_liability: account.ends_with("card"),
            today,
            mapping,
            remembered,
            keep_going: &|| {},
        },
    )
}

fn plain(account: Account, text: &str) -> Result<Statement, Problem> {
    read_with(account, &Mapping::default(), None, text)
}

fn mapping(json: &str) -> Mapping {
    serde_json::from_str(json).unwrap()
}

/// `01-13 -4.50, 01-14 9.00 pending; 10.00 to 5.50 passed`. The year shows unless it is 2025.
fn shown(statement: &Statement) -> String {
    let rows = statement.rows.iter().map(|row| {
        let pending = if row.pending { " pending" } else { "" };
        format!("{} {}{pending}", row.date.to_string().trim_start_matches("2025-"), row.amount)
    });
    let rows = rows.collect::<Vec<_>>().join(", ");
    let check = match statement.check {
        BalanceCheck::Passed => " passed".into(),
        BalanceCheck::Mismatch { expected, found, line } => {
            format!(" line {}: {found}, not {expected}", line.unwrap())
        }
        BalanceCheck::NoBalances => String::new(),
    };
    match [statement.opening_balance, statement.closing_balance]
        .map(|balance| balance.map(|amount| amount.to_string()))
    {
        [None, None] => rows,
        [opening, closing] => format!(
            "{rows}; {} to {}{check}",
            opening.unwrap_or("?".into()),
            closing.unwrap_or("?".into())
        ),
    }
}

/// Each case is a name, an account, a file and its outcome: the statement as
/// [`shown`], or `!Kind` and a part of the message.
fn check(cases: &[(&str, Account, &str, &str)]) {
    let mut faults = Vec::new();
    for (name, account, text, expected) in cases {
        let result = plain(account, text);
        let found =
            result.as_ref().map_or_else(|problem| format!("!{:?} {problem}", problem.kind), shown);
        let fits = match expected.split_once(' ').filter(|_| expected.starts_with('!')) {
            Some((kind, part)) => found.starts_with(kind) && found.contains(part),
            None => found == *expected,
        };
        if !fits {
            faults.push(format!("{name}: {found}"));
        }
        if let Ok(statement) = result
            && read_with(account, &statement.mapping, None, text).as_ref() != Ok(&statement)
        {
            faults.push(format!("{name}: its own mapping gives another result"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn descriptions(account: Account, text: &str) -> Vec<String> {
    plain(account, text).unwrap().rows.into_iter().map(|row| row.description).collect()
}
