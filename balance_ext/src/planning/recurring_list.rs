//! `list_recurring`.

use balance_core::occurrences::{MOST_DAYS_EARLY, MOST_DAYS_LATE};
use balance_core::text::fold;
use balance_core::{Amount, Currency, Date, Period, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actuals::{Notes, Rates};
use super::due::Totals;
use super::item::{Item, Kind, ShownItem};
use super::matching::due_in;
use crate::ledger::{Book, EntryId};
use crate::page::{Limit, read_cursor};
use crate::prices::Valuation;
use crate::tool::Read;

/// Lists planned subscriptions, bills, income and transfers, with each one's next unpaid date and
/// monthly_amount (a year's over 12), and monthly totals.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListRecurring {
    kind: Option<Kind>,
    /// Default today.
    as_of: Option<Date>,
    limit: Option<u32>,
    cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Listing {
    as_of: Date,
    currency: Currency,
    total: usize,
    monthly_income: Amount,
    monthly_expenses: Amount,
    monthly_net: Amount,
    monthly_transfers: Amount,
    items: Vec<Listed>,
    next_cursor: Option<String>,
    #[serde(flatten)]
    notes: Notes,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    item: ShownItem,
    next_due: Option<Date>,
    /// A date that has passed without its entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    overdue: Option<Date>,
    /// The entry for the latest date around `as_of` that has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_entry: Option<EntryId>,
}

impl Read for ListRecurring {
    const NAME: &str = "list_recurring";
    const PAGED: &[&str] = &["items"];
    type Answer = Listing;

    fn read(self, book: &Book) -> Result<Listing> {
        let (limit, as_of) = (Limit::new(self.limit)?, self.as_of.unwrap_or(book.today));
        let after = read_cursor::<String, String>(self.cursor.as_deref())?.map(|(_, name)| name);
        let all = Item::all(book)?;
        let around =
            Period { from: as_of.plus_days(-MOST_DAYS_LATE), to: as_of.plus_days(MOST_DAYS_EARLY) };
        let dues = due_in(book, &all, around)?;
        let chosen = || all.iter().filter(|item| self.kind.is_none_or(|kind| kind == item.kind));

        let list = |item: &Item| {
            let own = || dues.iter().filter(|due| due.item.id == item.id);
            let mut ahead = item.schedule().within(Period { from: as_of, to: Date::LAST });
            Listed {
                item: item.show(),
                next_due: ahead
                    .find(|date| !own().any(|due| due.date == *date && due.entry.is_some())),
                overdue: own().find(|due| due.is_awaited_on(as_of)).map(|due| due.date),
                last_entry: own().rev().find_map(|due| due.entry),
            }
        };
        let page =
            chosen().filter(|item| Some(fold(&item.name)) > after).take(limit.fetch() as usize);
        let mut items: Vec<_> = page.map(list).collect();
        let valuation = Valuation::new(book);
        let monthly = Totals::smoothed(&Rates::new(&valuation, as_of), chosen(), as_of);
        Ok(Listing {
            as_of,
            currency: book.currency,
            total: chosen().count(),
            monthly_income: monthly.income,
            monthly_expenses: monthly.expenses,
            monthly_net: monthly.net,
            monthly_transfers: monthly.transfers,
            next_cursor: limit
                .cut(&mut items)
                .map(|last| format!("after/{}", fold(&last.item.name))),
            items,
            notes: Notes::new(&valuation, around)?,
        })
    }
}
