//! `save_recurring` and `remove_recurring`.

use std::rc::Rc;

use balance_core::text::{check_length, closest, fold, is_control, quoted};
use balance_core::{Amount, Code, Date, Error, Period, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::item::{Every, Item, Kind, RecurringId, ShownItem};
use crate::bookkeeping::no_category;
use crate::ledger::{Account, AccountType, Book};
use crate::or_none::OrNone;
use crate::pg;
use crate::tool::{Effect, Write};

const MOST_ITEMS: usize = 500;
const MOST_INTERVAL: u32 = 1_000;
const NEXT_DATES: usize = 3;

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected the item's name or id")]
#[schemars(with = "String", description = "")]
enum Wanted {
    Id(i64),
    Name(String),
}

impl Wanted {
    /// Takes the item out of the list.
    fn take(&self, items: &mut Vec<Item>) -> Result<Item> {
        let wanted = match self {
            Wanted::Id(id) => id.to_string(),
            Wanted::Name(name) => name.trim().to_owned(),
        };
        let by_id = items.iter().position(|item| item.id.to_string() == wanted);
        let by_name = items.iter().position(|item| fold(&item.name) == fold(&wanted));
        let place = if matches!(self, Wanted::Id(_)) { by_id } else { by_name.or(by_id) };
        place.map(|place| items.remove(place)).ok_or_else(|| {
            let hint = match closest(&wanted, items.iter().map(|item| &*item.name)).join(", ") {
                near if near.is_empty() => "list_recurring shows them.".to_owned(),
                near => format!("Did you mean: {near}?"),
            };
            Code::NotFound.error(format!("There is no recurring item {}.", quoted(&wanted)), hint)
        })
    }
}

/// Plans a recurring expense, income or transfer, such as rent, salary or a subscription, or
/// changes the one that `recurring` names. It never posts: real entries are matched to its due
/// dates. A new one needs name, kind, amount, account, every, start, and category or to_account.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SaveRecurring {
    /// Name or id of the one to change.
    recurring: Option<Wanted>,
    /// Best the payee's, as entries have it.
    name: Option<String>,
    kind: Option<Kind>,
    /// Positive, in the account's currency.
    amount: Option<Amount>,
    /// That pays or receives; for a transfer, the source.
    account: Option<String>,
    category: Option<String>,
    to_account: Option<String>,
    every: Option<Every>,
    /// Default 1. 2 with every week is fortnightly.
    interval: Option<u32>,
    /// The first due date.
    start: Option<Date>,
    /// Its last day, or "none".
    end: Option<OrNone<Date>>,
}

#[derive(Serialize)]
pub struct Saved {
    recurring: ShownItem,
    /// The first from today on.
    due_dates: Vec<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    was: Option<ShownItem>,
}

impl Effect for Saved {
    fn summary(&self) -> String {
        match &self.was {
            Some(was) => format!("Change the recurring {was} to the {}.", self.recurring),
            None => format!("Plan the recurring {}; nothing is posted.", self.recurring),
        }
    }
}

fn needed<T>(argument: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| {
        Error::invalid(
            format!("The recurring item needs `{argument}`."),
            "Give it. To change an item, name it in `recurring`.",
        )
    })
}

impl Write for SaveRecurring {
    const NAME: &str = "save_recurring";
    const UNDO: &str =
        "It posts nothing; save_recurring changes it and remove_recurring removes it.";
    type Effect = Saved;

    fn apply(self, book: &Book) -> Result<Saved> {
        let mut others = Item::all(book)?;
        let was = self.recurring.as_ref().map(|wanted| wanted.take(&mut others)).transpose()?;
        let item = self.item(book, was.as_ref())?;
        check(&item, &others)?;
        item.store(book);
        let ahead = item.schedule().within(Period::new(book.today, None)?);
        Ok(Saved {
            recurring: item.show(),
            due_dates: ahead.take(NEXT_DATES).collect(),
            was: was.as_ref().map(Item::show),
        })
    }
}

impl SaveRecurring {
    /// What is not given stays as it was.
    fn item(&self, book: &Book, was: Option<&Item>) -> Result<Item> {
        let name = needed("name", self.name.as_deref().or(was.map(|was| &*was.name)))?;
        let kind = needed("kind", self.kind.or(was.map(|was| was.kind)))?;
        let account = self.account.as_deref().map(|name| book.money_account(name)).transpose()?;
        let account = needed("account", account.or(was.map(|was| was.account.clone())))?;
        let currency = book.currency_of(&account)?;
        let kept = was.filter(|was| was.currency == currency).map(|was| was.amount);
        let amount = needed("amount", self.amount.or(kept))?;
        if self.interval.is_some_and(|interval| !(1..=MOST_INTERVAL).contains(&interval)) {
            let message = format!("The interval is not between 1 and {MOST_INTERVAL}.");
            return Err(Error::invalid(message, "Leave it out for every single one."));
        }
        let interval = self.interval.map(|interval| interval as i32);
        let same_unit = was.filter(|was| self.every.is_none_or(|every| every == was.every));
        Ok(Item {
            id: was.map_or_else(|| RecurringId(pg::next_id(c"recurring_id_seq")), |was| was.id),
            name: name.trim().to_owned(),
            kind,
            amount: currency.exact(amount.positive("amount")?)?,
            currency,
            account,
            other: self.other(book, name, kind, was.filter(|was| was.kind == kind))?,
            every: needed("every", self.every.or(was.map(|was| was.every)))?,
            interval: interval.or(same_unit.map(|was| was.interval)).unwrap_or(1),
            start: needed("start", self.start.or(was.map(|was| was.start)))?,
            end: OrNone::over(self.end, was.and_then(|was| was.end)),
            added_on: was.map_or(book.today, |was| was.added_on),
        })
    }

    fn other(
        &self,
        book: &Book,
        name: &str,
        kind: Kind,
        was: Option<&Item>,
    ) -> Result<Rc<Account>> {
        let r#type = if kind == Kind::Income { AccountType::Income } else { AccountType::Expense };
        match (kind, &self.category, &self.to_account, was) {
            (_, None, None, Some(was)) => Ok(was.other.clone()),
            (Kind::Transfer, None, to, _) => book.money_account(needed("to_account", to.as_ref())?),
            (Kind::Expense | Kind::Income, Some(category), None, _) => {
                book.category_of(r#type, category)
            }
            (_, None, None, None) => Err(no_category(book, r#type, Some(name))),
            _ => Err(Error::invalid(
                "A transfer takes `to_account`, and an expense or income takes `category`.",
                "Give only the one that fits the kind.",
            )),
        }
    }
}

fn check(item: &Item, others: &[Item]) -> Result<()> {
    let Item { name, account, other, start, .. } = item;
    check_length("name", name, 100)?;
    if name.is_empty() || name.contains(is_control) {
        return Err(Error::invalid(
            "The name is empty or has a control character.",
            "Give one such as Rent.",
        ));
    }
    if others.iter().any(|other| fold(&other.name) == fold(name)) {
        return Err(Code::AlreadyExists.error(
            format!("There is already a recurring item {}.", quoted(name)),
            "Name it in `recurring` to change it, or choose another name.",
        ));
    }
    if others.len() >= MOST_ITEMS {
        let message = format!("A book has at most {MOST_ITEMS} recurring items.");
        return Err(Code::TooLarge.error(message, "Remove those that have ended."));
    }
    if account.id == other.id {
        return Err(Error::invalid(
            "The transfer is from an account to itself.",
            "Name two different accounts.",
        ));
    }
    if let Some(end) = item.end.filter(|end| end < start) {
        let message = format!("It ends on {end}, before it starts on {start}.");
        return Err(Error::invalid(message, "Change `start` or `end`."));
    }
    if let Some(archived) =
        [account, other].into_iter().find(|account| account.archived && item.end.is_none())
    {
        let message = format!("{} is archived.", archived.name);
        return Err(Code::AccountArchived.error(message, "Use another account, or give an `end`."));
    }
    Ok(())
}

/// Deletes a recurring item; entries stay. To stop it from a day on and keep its history, give it
/// an `end` with save_recurring.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveRecurring {
    /// Name or id.
    #[serde(alias = "name")]
    recurring: Wanted,
}

#[derive(Serialize)]
pub struct Removed {
    recurring: ShownItem,
}

impl Effect for Removed {
    fn summary(&self) -> String {
        format!("Remove the recurring {}; its entries stay.", self.recurring)
    }
}

impl Write for RemoveRecurring {
    const NAME: &str = "remove_recurring";
    const UNDO: &str = "It can be undone by saving it again.";
    type Effect = Removed;

    fn apply(self, book: &Book) -> Result<Removed> {
        let item = self.recurring.take(&mut Item::all(book)?)?;
        item.delete(book);
        Ok(Removed { recurring: item.show() })
    }
}
