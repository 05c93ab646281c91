//! Arguments for searches and reports, with their filters in random combinations.

use serde_json::{Value, json};

use super::Choice;
use super::values::Draw;
use crate::simulation::model::accounts::Account;
use crate::simulation::model::values::with;

pub const READS: &[Choice] = &[
    (30, "search_entries", search_entries),
    (14, "search_bank_transactions", search_bank_transactions),
    (6, "list_accounts", list_accounts),
    (4, "trial_balance", |draw| with(as_of(draw), every_row())),
    (5, "balance_sheet", |draw| with(as_of(draw), every_row())),
    (6, "income_statement", periods),
    (6, "cash_flow", |draw| {
        with(
            periods(draw),
            json!({"account": draw.maybe(30, |draw| draw.named(Account::is_money))}),
        )
    }),
    (5, "spending_by_category", |draw| {
        with(
            periods(draw),
            json!({"category": draw.maybe(30, |draw| draw.named(|one| one.r#type == "expense"))}),
        )
    }),
    (3, "net_worth", net_worth),
    (2, "tax_summary", range),
    (2, "monthly_overview", month),
    (4, "budget_status", month),
    (
        2,
        "list_statements",
        |draw| json!({"account": draw.maybe(30, |draw| draw.named(Account::is_money)), "limit": limit(draw)}),
    ),
    (1, "list_rules", |draw| json!({"limit": limit(draw)})),
    (3, "shared_balances", |draw| json!({"limit": draw.maybe(70, limit)})),
    (6, "read_audit_log", read_audit_log),
    (2, "verify_book", verify_book),
    (2, "list_books", |_| json!({})),
    (1, "delete_entry", |_| json!({})),
];

fn limit(draw: &mut Draw) -> Value {
    json!(if draw.chance(2) {
        draw.random.choice([0, 1_001])
    } else {
        draw.random.choice([1, 2, 3, 5, 8])
    })
}

/// The model does not merge rows to keep an answer short.
fn every_row() -> Value {
    json!({"limit": 1_000})
}

fn as_of(draw: &mut Draw) -> Value {
    json!({"as_of": draw.maybe(75, |draw| if draw.chance(70) { draw.any_day().json() } else { draw.date() })})
}

fn month(draw: &mut Draw) -> Value {
    json!({"month": draw.maybe(95, |draw| json!(draw.any_day().month_name()))})
}

fn range(draw: &mut Draw) -> Value {
    let mut days = [draw.any_day(), draw.any_day()];
    if draw.chance(97) {
        days.sort();
    }
    json!({"from": days[0].json(), "to": days[1].json()})
}

pub fn open_range(draw: &mut Draw) -> Value {
    let range = range(draw);
    json!({"from": draw.maybe(30, |_| range["from"].clone()), "to": draw.maybe(30, |_| range["to"].clone())})
}

fn by(draw: &mut Draw) -> Value {
    draw.maybe_pick(60, &["month", "quarter", "year"])
}

fn periods(draw: &mut Draw) -> Value {
    with(with(range(draw), every_row()), json!({"by": by(draw)}))
}

fn net_worth(draw: &mut Draw) -> Value {
    let range = range(draw);
    if draw.chance(50) {
        as_of(draw)
    } else {
        json!({"from": range["from"], "as_of": range["to"], "by": by(draw)})
    }
}

fn search_entries(draw: &mut Draw) -> Value {
    let size = |draw: &mut Draw| {
        let entry = draw.random.choice(&draw.book.entries);
        json!(entry.map(|entry| entry.size().1.to_string()))
    };
    let kinds = ["expense", "income", "refund", "transfer", "opening", "journal", "reversal"];
    let filter = json!({
        "account": draw.maybe(55, |draw| draw.named(|_| true)), "kind": draw.maybe_pick(25, &kinds),
        "text": draw.maybe(25, Draw::part_of_text), "min_amount": draw.maybe(20, size), "max_amount": draw.maybe(20, size),
        "limit": limit(draw),
    });
    with(filter, open_range(draw))
}

fn search_bank_transactions(draw: &mut Draw) -> Value {
    let filter = json!({
        "account": draw.maybe(30, |draw| draw.named(Account::is_money)), "text": draw.maybe(25, Draw::part_of_text),
        "status": draw.maybe_pick(50, &["uncategorized", "uncategorized", "categorized", "categorized", "ignored", "pending"]),
        "limit": draw.maybe(90, limit),
    });
    with(with(filter, super::banking::bounds(draw)), open_range(draw))
}

fn list_accounts(draw: &mut Draw) -> Value {
    let filter = json!({
        "type": draw.maybe_pick(30, &["asset", "liability", "equity", "income", "expense"]),
        "text": draw.maybe_pick(25, &["bank", "OTHER", "é", "s:b", "%"]),
        "include_archived": draw.maybe(30, |draw| json!(draw.random.bool())), "limit": draw.maybe(40, limit),
    });
    with(filter, as_of(draw))
}

fn read_audit_log(draw: &mut Draw) -> Value {
    let near_today = |draw: &mut Draw| draw.book.today.plus(draw.random.i32(-1..=1)).json();
    json!({
        "tool": draw.maybe_pick(35, &["confirm", "transfer", "post_entry", "hold", "search_entries", "create_key"]),
        "outcome": draw.maybe_pick(40, &["ok", "preview", "applied", "applied", "error", "forbidden"]),
        "from": draw.maybe(15, near_today), "to": draw.maybe(15, near_today), "limit": limit(draw),
    })
}

/// With one of its own seals, or another book's.
fn verify_book(draw: &mut Draw) -> Value {
    let sealed =
        if draw.chance(70) { draw.book } else { draw.random.choice(&draw.world.books).unwrap() };
    json!({"seal": draw.random.choice(&sealed.locks).map(|day| sealed.seal(*day))})
}
