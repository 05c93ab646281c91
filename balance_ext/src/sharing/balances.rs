//! `shared_balances`.

use std::collections::{BTreeMap, BTreeSet};

use balance_core::debts::{Debt, fewest_payments, positions};
use balance_core::{Amount, CurrencyCode, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::debts::{self, Owing, owed_to_us};
use super::friends::{Friends, US};
use super::groups;
use super::record::{self, Listed};
use crate::ledger::Book;
use crate::ledger::register::Sums;
use crate::page::{Limit, read_cursor};
use crate::pg::{check_for_cancel, sql};
use crate::tool::Read;

const USUAL_RECORDS: u32 = 10;
/// Items in each of the other lists.
const USUAL_ITEMS: u32 = 50;

/// Who owes whom: what each friend owes us (negative: we owe them), payments that settle everyone
/// (per currency, the fewest for up to 18 people), and the latest shared expenses and settlements
/// with ids.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SharedBalances {
    /// Only this trip or group.
    group: Option<String>,
    limit: Option<u32>,
    cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Balances {
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<String>,
    /// All friends together.
    owed_to_us: Sums,
    people: Vec<Person>,
    between_friends: Vec<Shown>,
    payments: Vec<Shown>,
    /// The latest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    groups: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cut: Option<String>,
    total: i64,
    records: Vec<Listed>,
    next_cursor: Option<String>,
}

#[derive(Serialize)]
struct Person {
    name: String,
    balances: Sums,
}

#[derive(Serialize)]
struct Shown {
    from: String,
    to: String,
    amount: Amount,
    currency: CurrencyCode,
}

impl Shown {
    fn new(Debt { from, to, amount }: Debt<String>, currency: CurrencyCode) -> Shown {
        Shown { from, to, amount, currency }
    }
}

impl Read for SharedBalances {
    const NAME: &str = "shared_balances";
    const PAGED: &[&str] = &["records"];
    type Answer = Balances;

    fn read(self, book: &Book) -> Result<Balances> {
        let limit = Limit::with_default(self.limit, USUAL_RECORDS)?;
        let group = self.group.as_deref().map(|group| groups::find(book, group)).transpose()?;
        let debts = debts::load(book, &Friends::load(book), group.as_deref());
        let open = debts::netted(&debts);
        let mut people = people(&debts);
        let mut owed_to_us = Sums::new();
        for (currency, amount) in people.iter().flat_map(|person| &person.balances) {
            *owed_to_us.entry(*currency).or_default() += *amount;
        }
        let mut payments = payments(&open);
        let without_us =
            open.into_iter().filter(|owing| owing.debt.from != US && owing.debt.to != US);
        let mut between_friends: Vec<_> =
            without_us.map(|owing| Shown::new(owing.debt, owing.currency)).collect();
        let mut groups: Vec<String> = sql(
            "SELECT group_name FROM balance.shared_record WHERE book_id = $1 AND $2 AND group_name IS NOT NULL
             GROUP BY 1 ORDER BY max(date) DESC, 1",
            &[&book.id, &group.is_none()],
        )
        .all();

        let most = self.limit.unwrap_or_default().max(USUAL_ITEMS) as usize;
        let longest = people.len().max(payments.len()).max(between_friends.len()).max(groups.len());
        let cut = (longest > most)
            .then(|| format!("Lists end after {most} items. Give `group`, or raise `limit`."));
        people.truncate(most);
        payments.truncate(most);
        between_friends.truncate(most);
        groups.truncate(most);

        let before = read_cursor(self.cursor.as_deref())?;
        let (total, mut records) = record::page(book, group.as_deref(), before, limit.fetch());
        let next_cursor =
            limit.cut(&mut records).map(|last| format!("{}/{}", last.record.date, last.id));
        Ok(Balances {
            group,
            owed_to_us,
            people,
            between_friends,
            payments,
            groups,
            cut,
            total,
            records,
            next_cursor,
        })
    }
}

/// By name, those who are square with us last.
fn people(debts: &[Owing]) -> Vec<Person> {
    let mut people = BTreeMap::<&str, Sums>::new();
    for Owing { currency, debt, .. } in debts {
        for name in [&debt.from, &debt.to].into_iter().filter(|name| *name != US) {
            let zero = Amount::from_units(0, debt.amount.places());
            people.entry(name).or_default().insert(*currency, zero);
        }
    }
    let owed = owed_to_us(debts);
    for ((name, currency), amount) in &owed {
        people.entry(name).or_default().insert(*currency, *amount);
    }
    let person = |(name, balances): (&str, Sums)| Person { name: name.to_owned(), balances };
    let mut people: Vec<_> = people.into_iter().map(person).collect();
    people.sort_by_key(|person| person.balances.values().all(|amount| amount.is_zero()));
    people
}

fn payments(open: &[Owing]) -> Vec<Shown> {
    let mut payments = Vec::new();
    for currency in open.iter().map(|owing| owing.currency).collect::<BTreeSet<_>>() {
        check_for_cancel();
        let debts = open.iter().filter(|owing| owing.currency == currency);
        let debts: Vec<_> = debts.map(|owing| owing.debt.clone()).collect();
        let fewest = fewest_payments(positions(&debts));
        payments.extend(fewest.into_iter().map(|payment| Shown::new(payment, currency)));
    }
    payments
}
