//! Arguments for the tools that import and categorize bank rows.

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::Choice;
use super::bookkeeping::{TAX_RATES, standing_entry};
use super::values::Draw;
use crate::simulation::model::accounts::Account;
use crate::simulation::model::values::with;

pub const WRITES: &[Choice] = &[
    (12, "import_statement", import_statement),
    (18, "categorize_transactions", items),
    (5, "categorize_transactions", filtered),
    (3, "undo_import", |draw| json!({"import": draw.recent_id("import", draw.book.imports.len())})),
    (3, "save_rule", save_rule),
    (2, "remove_rule", remove_rule),
];

/// New rows, rows that the account has, and rows for entries that are already posted.
fn import_statement(draw: &mut Draw) -> Value {
    let (book, earlier) =
        (draw.book, draw.random.choice(&draw.book.rows).filter(|_| draw.chance(60)));
    let account = earlier.map_or(draw.account(Account::is_money), |row| row.account);
    let (currency, start) = (book.currency_of(account), earlier.map_or(draw.day(), |row| row.date));
    let mut rows = Vec::new();
    for _ in 0..draw.random.u32(1..5) {
        let size = Decimal::new(draw.random.i64(1..9_000), currency.places);
        let row = (
            start.plus(draw.random.i32(0..30)),
            draw.text(),
            if draw.chance(40) { size } else { -size },
        );
        rows.extend(vec![row; if draw.chance(8) { 2 } else { 1 }]);
    }
    let known = book
        .rows
        .iter()
        .filter(|row| earlier.is_some_and(|one| one.import == row.import) && draw.chance(40));
    rows.extend(known.map(|row| (row.date, json!(*row.description), row.amount)));
    let posted = book
        .entries
        .iter()
        .filter(|entry| entry.lines.len() == 2 && entry.date < book.today.plus(-1));
    let lines = posted.flat_map(|entry| entry.lines.iter().map(|line| (entry.date, line)));
    let lines: Vec<_> = lines
        .filter(|(_, line)| line.account == account && !line.amount.fract().is_zero())
        .collect();
    if let Some((date, line)) = draw.random.choice(lines).filter(|_| draw.chance(35)) {
        rows.push((date.plus(draw.random.i32(-4..=5)), draw.text(), line.amount));
    }
    rows.sort_by_key(|row| row.0);
    let line = |(date, text, amount): (_, Value, Decimal)| {
        format!("{date},{},{amount}\n", text.as_str().unwrap())
    };
    json!({
        "account": draw.name(account), "opening": "keep", "mapping": {"sign": "money_in", "decimal_mark": "."},
        "content": format!("Date,Description,Amount\n{}", rows.into_iter().map(line).collect::<String>()),
    })
}

fn target(draw: &mut Draw) -> Value {
    let fits = if draw.chance(85) { Account::is_category } else { Account::is_money };
    draw.named(fits)
}

fn item(draw: &mut Draw) -> Value {
    let row = draw.recent(draw.book.rows.len());
    let what = match draw.random.u32(..14) {
        0 => json!({"ignore": true}),
        1 | 2 => json!({"uncategorize": true}),
        3 => {
            let like = row.and_then(|row| draw.book.entries_like(&draw.book.rows[row]).pop());
            let entry = like.or(standing_entry(draw));
            json!({"entry": draw.id("entry", entry)})
        }
        4 | 5 => {
            json!({"splits": [{"account": target(draw), "amount": draw.pick(&["1", "5", "20"])}, {"account": target(draw)}]})
        }
        _ => json!({"account": target(draw), "tax_rate": draw.maybe_pick(20, &TAX_RATES)}),
    };
    with(what, json!({"transaction": draw.id("row", row)}))
}

fn items(draw: &mut Draw) -> Value {
    json!({"items": (0..draw.random.choice([1, 1, 2, 3]).unwrap()).map(|_| item(draw)).collect::<Value>()})
}

pub fn bounds(draw: &mut Draw) -> Value {
    let bound = |draw: &mut Draw, usual: &[&str]| match draw.random.choice(&draw.book.rows) {
        Some(row) if draw.chance(40) => json!(row.amount.abs().to_string()),
        _ => draw.pick(usual),
    };
    json!({
        "min_amount": draw.maybe(25, |draw| bound(draw, &["0", "-30", "5", "20"])),
        "max_amount": draw.maybe(25, |draw| bound(draw, &["0", "-5", "50", "5000"])),
        "direction": draw.maybe_pick(25, &["in", "out"]),
    })
}

fn filtered(draw: &mut Draw) -> Value {
    let how = if draw.chance(40) {
        json!({"apply_rules": true})
    } else {
        json!({"account": target(draw)})
    };
    let filter = json!({"text": draw.maybe(50, Draw::part_of_text), "bank_account": draw.maybe(20, |draw| draw.named(Account::is_money))});
    with(with(with(how, filter), bounds(draw)), super::reading::open_range(draw))
}

fn save_rule(draw: &mut Draw) -> Value {
    let rule = json!({
        "contains": draw.maybe(85, Draw::part_of_text), "account": target(draw),
        "bank_account": draw.maybe(15, |draw| draw.named(Account::is_money)),
        "position": draw.maybe(30, |draw| json!(draw.random.u32(1..4))),
    });
    with(rule, bounds(draw))
}

fn remove_rule(draw: &mut Draw) -> Value {
    let rule = draw.random.choice(&draw.book.rules).map(|rule| rule.number);
    json!({"rule": draw.id("rule", rule)})
}
