//! Arguments for the tools that write accounts, entries, locks, prices and budgets.

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::Choice;
use super::values::{Draw, START};
use crate::simulation::model::accounts::Account;
use crate::simulation::model::values::with;

pub const WRITES: &[Choice] = &[
    (24, "record_transaction", record_transaction),
    (14, "post_entry", post_entry),
    (14, "correct_entry", correct_entry),
    (7, "reverse_entry", reverse_entry),
    (8, "save_account", new_account),
    (9, "save_account", changed_account),
    (4, "remove_account", remove_account),
    (4, "lock_period", lock_period),
    (5, "set_prices", set_prices),
    (5, "set_budget", set_budget),
];

const TYPES: [(&str, &str); 5] = [
    ("Assets", "asset"),
    ("Liabilities", "liability"),
    ("Income", "income"),
    ("Expenses", "expense"),
    ("Equity", "equity"),
];
const NAMES: [&str; 8] =
    ["Bank", "Bank:Other", "Banker", "Bank 2", "Abroad", "Food", "Other", "Café:Tips"];
const KINDS: [&str; 6] = ["checking", "savings", "property", "receivable", "card", "other"];
pub const TAX_RATES: [&str; 4] = ["19", "7", "0", "5.5"];

/// A `name` and a `type`.
pub fn account_name(draw: &mut Draw) -> Value {
    let (root, r#type) = TYPES[draw.random.choice([0, 0, 0, 1, 2, 3, 3, 4]).unwrap()];
    let name = format!("{root}:{}", draw.random.choice(NAMES).unwrap());
    let name = if draw.chance(2) { format!("{name}:") } else { name };
    json!({"name": name, "type": if draw.chance(4) { "expense" } else { r#type }})
}

pub fn min_balance(draw: &mut Draw) -> Value {
    draw.pick(&["0", "0", "-100", "20", "-0.0001"])
}

fn opening(draw: &mut Draw) -> Value {
    let date = if draw.chance(70) { draw.book.first_open_day().max(START) } else { draw.day() };
    json!({"opening_balance": draw.maybe_pick(90, &["500", "1000", "0", "-20"]), "opening_date": draw.maybe(85, |_| date.json())})
}

fn code(draw: &mut Draw) -> Value {
    json!(draw.random.u32(1000..1008).to_string())
}

fn new_account(draw: &mut Draw) -> Value {
    let named = account_name(draw);
    let is_money = named["type"] == "asset" || named["type"] == "liability";
    let settings = json!({
        "kind": draw.maybe_pick(if is_money { 30 } else { 2 }, &KINDS), "code": draw.maybe(25, code),
        "currency": draw.maybe(if is_money { 50 } else { 5 }, Draw::currency), "min_balance": draw.maybe(10, min_balance),
    });
    with(with(named, settings), draw.maybe(if is_money { 50 } else { 5 }, opening))
}

fn changed_account(draw: &mut Draw) -> Value {
    let mut account = draw.account(|_| true);
    let change = match draw.random.u32(..12) {
        0 | 1 => {
            let root = draw.book.accounts[account].name.split(':').next().unwrap();
            json!({"name": format!("{root}:{}", draw.random.choice(NAMES).unwrap())})
        }
        2 => json!({"code": code(draw)}),
        3 => json!({"kind": draw.pick(&KINDS)}),
        4 => json!({"currency": draw.currency()}),
        5 => account_name(draw),
        6 => {
            json!({"min_balance": if draw.chance(40) { json!("none") } else { min_balance(draw) }})
        }
        7 => json!({"archived": true}),
        8 | 9 => {
            account =
                draw.random.choice(draw.book.accounts_where(|one| one.archived)).unwrap_or(account);
            json!({"archived": false})
        }
        _ => {
            account = draw.account(Account::is_money);
            opening(draw)
        }
    };
    with(change, json!({"account": draw.name(account)}))
}

/// Often one of the latest, which may never have been used.
fn remove_account(draw: &mut Draw) -> Value {
    let account = draw.recent(draw.book.accounts.len()).unwrap();
    json!({"account": draw.name(account)})
}

/// Accounts and amounts that mostly balance, with a currency if the accounts do not give it.
pub fn lines(draw: &mut Draw) -> Vec<(usize, Decimal, Value)> {
    let first = draw.account(|_| true);
    let mut lines = Vec::new();
    for _ in 0..draw.random.choice([1, 1, 1, 1, 2, 2, 4]).unwrap() {
        let (account, amount) = (draw.account_beside(first, |_| true), draw.money(first));
        lines.push((account, if draw.random.bool() { amount } else { -amount }, Value::Null));
    }
    let rest =
        -lines.iter().map(|line| line.1).sum::<Decimal>() + Decimal::from(u8::from(draw.chance(4)));
    lines.push((first, rest, Value::Null));
    if draw.chance(8) {
        let currency = draw.currency();
        lines.iter_mut().for_each(|line| line.2 = currency.clone());
    }
    lines.truncate(if draw.chance(1) { 1 } else { lines.len() });
    lines
        .into_iter()
        .map(|(account, amount, currency)| (account, amount.normalize(), currency))
        .collect()
}

fn named_lines(draw: &mut Draw) -> Value {
    let lines = lines(draw);
    let line = |(account, amount, currency): (_, Decimal, _)| json!({"account": draw.name(account), "amount": amount.to_string(), "currency": currency});
    lines.into_iter().map(line).collect()
}

fn post_entry(draw: &mut Draw) -> Value {
    json!({
        "date": draw.date(), "lines": named_lines(draw), "idempotency_key": draw.idempotency_key(),
        "memo": draw.maybe(30, Draw::text), "payee": draw.maybe(30, Draw::text), "reference": draw.maybe(20, Draw::text),
    })
}

fn record_transaction(draw: &mut Draw) -> Value {
    let kind =
        draw.pick(&["expense", "expense", "income", "income", "refund", "transfer", "transfer"]);
    let account = draw.account(Account::is_money);
    let (mut paid_in, mut received_in) = (account, account);
    let mut arguments = json!({"kind": kind, "date": draw.date(), "account": draw.name(account)});
    if (kind == "transfer") != draw.chance(2) {
        received_in = draw.account(Account::is_money);
        arguments["to_account"] = draw.name(received_in);
    } else {
        let category =
            draw.account(|one| one.r#type == kind || kind == "refund" && one.is_category());
        arguments["category"] = draw.name(category);
        arguments["tax_rate"] = draw.maybe_pick(30, &TAX_RATES);
        if draw.chance(15) {
            paid_in = draw.account(Account::is_money);
            arguments["currency"] = json!(draw.book.currency_of(paid_in).code);
        }
    }
    let exchanges = draw.book.currency_of(paid_in) != draw.book.currency_of(received_in);
    let more = json!({
        "amount": draw.amount(paid_in), "to_amount": draw.maybe(if exchanges { 95 } else { 2 }, |draw| draw.amount(received_in)),
        "fee": draw.maybe(10, |draw| draw.amount(account)), "payee": draw.maybe(60, Draw::text), "memo": draw.maybe(20, Draw::text),
    });
    with(arguments, more)
}

/// Mostly one that still counts.
pub fn standing_entry(draw: &mut Draw) -> Option<usize> {
    let book = draw.book;
    let mut standing = Vec::from_iter(0..book.entries.len());
    if draw.chance(85) {
        standing.retain(|entry| {
            book.entries[*entry].reverses.is_none() && !book.reversed_by.contains_key(entry)
        });
    }
    draw.recent(standing.len()).map(|place| standing[place])
}

fn reverse_entry(draw: &mut Draw) -> Value {
    let entry = standing_entry(draw);
    json!({"entry": draw.id("entry", entry), "date": draw.maybe(30, Draw::date), "reason": draw.maybe(30, Draw::text)})
}

fn correct_entry(draw: &mut Draw) -> Value {
    let entry = standing_entry(draw);
    let account = entry.map_or(0, |entry| draw.book.entries[entry].lines[0].account);
    json!({
        "entry": draw.id("entry", entry), "date": draw.maybe(25, Draw::date), "lines": draw.maybe(12, named_lines),
        "amount": draw.maybe(30, |draw| draw.amount(account)), "tax_rate": draw.maybe_pick(8, &TAX_RATES),
        "account": draw.maybe(12, |draw| draw.named(Account::is_money)),
        "to_account": draw.maybe(5, |draw| draw.named(Account::is_money)),
        "category": draw.maybe(15, |draw| draw.named(Account::is_category)),
        "payee": draw.maybe(20, Draw::text), "memo": draw.maybe(20, Draw::text), "reference": draw.maybe(10, Draw::text),
    })
}

pub fn lock_period(draw: &mut Draw) -> Value {
    let first_open = draw.book.first_open_day().max(START);
    let through = match draw.random.u32(..10) {
        0 => first_open.plus(-1),
        1 => draw.book.today,
        2 => first_open.last_of_month(),
        _ => first_open.plus(draw.random.i32(0..25)),
    };
    json!({"through": through.json(), "accept_open_work": draw.flag(50)})
}

fn set_prices(draw: &mut Draw) -> Value {
    let (own, other) =
        (draw.book.currency.code, draw.book.foreign().unwrap_or(draw.book.currency).code);
    let price = |draw: &mut Draw| {
        let known = draw.random.choice(draw.book.prices.keys()).filter(|_| draw.chance(30));
        let (commodity, currency) = if draw.chance(25) { (own, other) } else { (other, own) };
        let item = json!({"date": known.map_or(draw.day(), |key| key.0).json(), "commodity": commodity, "currency": currency});
        let price = draw.pick(&["0.0062", "0.8", "1.25", "3", "151.37"]);
        with(item, if draw.chance(15) { json!({"remove": true}) } else { json!({"price": price}) })
    };
    json!({"prices": (0..draw.random.u32(1..4)).map(|_| price(draw)).collect::<Value>()})
}

fn set_budget(draw: &mut Draw) -> Value {
    json!({
        "category": draw.named(|account| account.r#type == "expense"), "amount": draw.pick(&["0", "20", "50", "100", "100", "-1"]),
        "from_month": draw.maybe(95, |draw| json!(draw.any_day().month_name())),
        "rollover": draw.maybe_pick(70, &["none", "surplus", "both"]),
    })
}
