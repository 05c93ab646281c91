//! Arguments for the SQL functions, and reads of the views.

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::Choice;
use super::bookkeeping::{account_name, lines, lock_period, min_balance, standing_entry};
use super::values::Draw;
use crate::simulation::model::accounts::Account;
use crate::simulation::model::holds::AN_INSTANT;
use crate::simulation::model::values::with;

pub const FUNCTIONS: &[Choice] = &[
    (24, "transfer", |draw| with(transfer(draw), posting(draw))),
    (6, "transfer", |draw| with(to_the_limit(draw), keyed(draw))),
    (8, "transfer_many", transfer_many),
    (8, "post_entry", post_entry),
    (6, "reverse_entry", |draw| {
        let entry = standing_entry(draw);
        with(
            posting(draw),
            json!({"entry": draw.id("entry", entry), "date": draw.maybe(25, Draw::date)}),
        )
    }),
    (14, "hold", |draw| {
        let expires_in = draw.maybe_pick(40, &["1 day", "1 day", AN_INSTANT, AN_INSTANT, "-1 day"]);
        with(
            with(transfer(draw), keyed(draw)),
            json!({"expires_in": expires_in, "memo": draw.maybe(30, Draw::text)}),
        )
    }),
    (9, "capture", |draw| {
        with(hold(draw), json!({"amount": draw.maybe_pick(50, &["1", "1", "5", "10", "0"])}))
    }),
    (6, "release", hold),
    (2, "create_account", |draw| {
        let settings = json!({"currency": draw.maybe(40, Draw::currency), "min_balance": draw.maybe(40, min_balance)});
        with(with(account_name(draw), keyed(draw)), settings)
    }),
    (3, "set_min_balance", |draw| {
        with(
            with(account(draw, Account::is_money), keyed(draw)),
            json!({"min_balance": draw.maybe(70, min_balance)}),
        )
    }),
    (3, "archive_account", |draw| {
        let fits = if draw.chance(40) { Account::is_category } else { Account::is_money };
        with(account(draw, fits), keyed(draw))
    }),
    (2, "lock_period", |draw| with(lock_period(draw), keyed(draw))),
    (6, "account_balance", |draw| {
        with(
            account(draw, |_| true),
            json!({"as_of": draw.maybe(60, Draw::date), "currency": draw.maybe(20, Draw::currency)}),
        )
    }),
    (6, "available_balance", |draw| account(draw, Account::is_money)),
    (1, "account_id", |draw| json!({"book": draw.book_id(), "name": draw.named(|_| true)})),
    (1, "book_id", |draw| json!({"name": draw.book.name})),
    (1, "accounts", |_| json!({})),
    (1, "entries", |_| json!({})),
    (1, "holds", |_| json!({})),
];

fn keyed(draw: &mut Draw) -> Value {
    json!({"book": draw.book_id(), "idempotency_key": draw.idempotency_key()})
}

fn posting(draw: &mut Draw) -> Value {
    let details = json!({"date": draw.maybe(75, Draw::date), "memo": draw.maybe(30, Draw::text), "allow_overdraft": draw.flag(8)});
    with(keyed(draw), details)
}

fn account(draw: &mut Draw, fits: fn(&Account) -> bool) -> Value {
    let account = draw.account(fits);
    json!({"book": draw.book_id(), "account": draw.id("account", Some(account))})
}

fn hold(draw: &mut Draw) -> Value {
    let holds = &draw.book.holds;
    let open: Vec<_> = (0..holds.len()).filter(|hold| holds[*hold].is_open()).collect();
    let hold = draw.random.choice(open).filter(|_| draw.chance(70)).or(draw.recent(holds.len()));
    with(keyed(draw), json!({"hold": draw.id("hold", hold)}))
}

/// Often into or out of an account with a `min_balance`.
fn transfer(draw: &mut Draw) -> Value {
    let limited = draw.chance(60);
    let first = draw.account(|account| !limited || account.min_balance.is_some());
    let mut sides = [first, draw.account_beside(first, |_| true)];
    draw.random.shuffle(&mut sides);
    let [debit, credit] = sides.map(|side| draw.id("account", Some(side)));
    json!({"debit_account": debit, "credit_account": credit, "amount": draw.amount(first)})
}

/// Takes what a `min_balance` leaves or a cent more, where it can from an account with open holds.
fn to_the_limit(draw: &mut Draw) -> Value {
    let book = draw.book;
    let mut limited = book.accounts_where(|account| account.min_balance.is_some());
    draw.random.shuffle(&mut limited);
    let chosen = limited.into_iter().max_by_key(|account| !book.held(*account).is_zero());
    let Some(account) = chosen else { return transfer(draw) };
    let mut sides = [draw.account_beside(account, |_| true), account];
    if book.accounts[account].natural(Decimal::ONE) < Decimal::ZERO {
        sides.reverse();
    }
    let [debit, credit] = sides.map(|side| draw.id("account", Some(side)));
    let amount = draw.at_the_limit(account).to_string();
    json!({"debit_account": debit, "credit_account": credit, "amount": amount})
}

fn transfer_many(draw: &mut Draw) -> Value {
    let item = |draw: &mut Draw| with(transfer(draw), posting(draw));
    let mut items: Vec<_> = (0..draw.random.u32(1..4)).map(|_| item(draw)).collect();
    items.extend(draw.chance(30).then(|| items[0].clone()));
    let mut arguments = json!({"book": draw.book_id()});
    for name in ["debit_account", "credit_account", "amount", "date", "memo", "idempotency_key"] {
        arguments[format!("{name}s")] = items.iter().map(|item| item[name].clone()).collect();
    }
    if draw.chance(3) {
        arguments["memos"] = json!(vec!["Kiosk"; items.len() + 1]);
    }
    arguments
}

fn post_entry(draw: &mut Draw) -> Value {
    let lines = lines(draw);
    let arrays = json!({
        "accounts": lines.iter().map(|line| draw.id("account", Some(line.0))).collect::<Value>(),
        "amounts": lines.iter().map(|line| line.1.to_string()).collect::<Value>(),
        "currencies": lines.iter().map(|line| line.2.clone()).collect::<Value>(),
    });
    with(arrays, posting(draw))
}
