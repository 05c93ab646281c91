//! Arguments for shared expenses and settlements.

use serde_json::{Value, json};

use super::Choice;
use super::values::Draw;
use crate::simulation::model::accounts::Account;
use crate::simulation::model::values::with;

pub const WRITES: &[Choice] = &[
    (6, "add_shared_expense", add_shared_expense),
    (4, "record_settlement", record_settlement),
    (
        2,
        "remove_shared",
        |draw| json!({"record": draw.recent_id("record", draw.book.records.len())}),
    ),
];

const FRIENDS: [&str; 3] = ["Friend", "Guest", "Neighbour"];

fn payment(draw: &mut Draw) -> Value {
    let (account, currency) = (draw.account(Account::is_money), draw.book.currency);
    let exchanges = draw.book.currency_of(account) != currency;
    json!({
        "date": draw.date(), "account": draw.name(account), "amount": draw.sensible(currency).to_string(),
        "currency": currency.code, "to_amount": draw.maybe(if exchanges { 90 } else { 2 }, |draw| draw.amount(account)),
    })
}

fn add_shared_expense(draw: &mut Draw) -> Value {
    let mut people = [&FRIENDS[..], &["us"]].concat();
    draw.random.shuffle(&mut people);
    people.truncate(draw.random.usize(1..=4));
    let mut payer = "us";
    let bill = if draw.chance(20) {
        json!({"transaction": draw.recent_id("row", draw.book.rows.len()), "currency": draw.book.currency.code})
    } else {
        if draw.chance(35) {
            payer = draw.random.choice(FRIENDS).unwrap();
            people = vec![payer, "us"];
        }
        with(payment(draw), json!({"description": draw.text(), "paid_by": payer}))
    };
    let split = json!({
        "participants": people, "category": draw.named(|account| account.r#type == "expense"), "refund": draw.flag(10),
        "our_heads": draw.maybe(25, |_| json!(2)),
        "shares": draw.maybe(30, |draw| people.iter().map(|_| draw.pick(&["1", "2", "3", "0.5"])).collect()),
    });
    with(bill, split)
}

fn record_settlement(draw: &mut Draw) -> Value {
    let mut people = [draw.pick(&FRIENDS), json!("us")];
    draw.random.shuffle(&mut people);
    with(payment(draw), json!({"from": people[0], "to": people[1]}))
}
