//! `record_settlement`.

use balance_core::debts::{Debt, positions, settle};
use balance_core::{Amount, Currency, CurrencyCode, Date, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::debts::{self, Owing, owed_to_us};
use super::friends::{Friends, US};
use super::groups;
use super::payment::Payment;
use super::record::{Part, Record, RecordKind, Recorded};
use crate::banking::TransactionId;
use crate::ledger::{Book, Draft, EntryKind};
use crate::prices::Valuation;
use crate::tool::Write;

/// Records that a friend paid us back, we paid a friend, or one friend another: it clears shared
/// debts, wholly or partly, and is neither income nor spending. Needs date and amount, or else
/// `transaction`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordSettlement {
    date: Option<Date>,
    /// Who paid: "us" or a friend.
    from: String,
    /// Who received.
    to: String,
    /// Of debt cleared, or as paid: then the book's price converts it.
    amount: Option<Amount>,
    /// Of `amount`.
    currency: Option<CurrencyCode>,
    /// Ours, that paid or received. Needed with "us".
    account: Option<String>,
    /// What `account` paid or received, if in another currency.
    to_amount: Option<Amount>,
    /// Default: any, oldest debts first.
    group: Option<String>,
    /// An imported row: gives date, amount and account.
    transaction: Option<TransactionId>,
}

impl Write for RecordSettlement {
    const NAME: &str = "record_settlement";
    const UNDO: &str = "It can be undone with remove_shared.";
    type Effect = Recorded;

    fn apply(self, book: &Book) -> Result<Recorded> {
        let mut payment =
            Payment::new(book, self.account.as_deref(), self.to_amount, self.transaction)?;
        let (mut amount, mut currency) = payment.amount(book, self.amount, self.currency)?;
        let date = payment.date(book, self.date)?;
        let group = self.group.as_deref().map(|group| groups::find(book, group)).transpose()?;
        let mut friends = Friends::load(book);
        let (from, to) = (friends.find(&self.from)?, friends.find(&self.to)?);
        if from == to {
            return Err(Error::invalid("`from` and `to` are the same.", "Name two people."));
        }
        let debts = debts::load(book, &friends, group.as_deref());
        let mut description = format!("Settlement from {from} to {to}");
        if let Some(owed) = owed_instead(&debts, (&from, &to), currency) {
            let owed = book.currency_named(owed)?;
            let cleared = Valuation::new(book).convert(amount, currency.code, owed, date);
            let cleared =
                cleared.filter(|cleared| cleared.is_positive() && self.to_amount.is_none());
            description += &format!(", paid as {amount} {currency} and valued at the book's price");
            if from == US || to == US {
                payment.to_amount = Some(amount);
            }
            (amount, currency) = (cleared.ok_or_else(|| no_price(owed, currency))?, owed);
        }
        let paid = Debt { from: from.clone(), to: to.clone(), amount };
        let changes = changes(debts, paid, currency, &group);
        for owing in &changes {
            book.witness(&(&owing.group, owing.ordered()));
        }

        let received = match (from.as_str(), to.as_str()) {
            (_, US) => amount,
            (US, _) => -amount,
            _ => Amount::ZERO,
        };
        let mut lines = Vec::new();
        for ((friend, _), change) in owed_to_us(&changes) {
            if !change.is_zero() {
                lines.extend(friends.netting_lines(book, &friend, change, currency)?);
            }
        }
        lines.extend(payment.lines(book, received, currency)?);
        let draft = Draft {
            kind: Some(EntryKind::Transfer),
            payee: Some(if from == US { to.clone() } else { from.clone() }),
            memo: Some(description.clone()),
            ..Draft::new(date, lines)
        };
        let entry = payment.post(book, draft)?;
        let (kind, currency) = (RecordKind::Settlement, currency.code);
        let [paid, shares] = [from, to].map(|name| vec![Part { name, amount }]);
        let record = Record { kind, date, description, amount, currency, group, paid, shares };
        Ok(record.store(book, &changes, entry))
    }
}

/// The currency of the debt, if it is not the payment's. Left as it is, such a payment would leave
/// the debt standing and start another.
fn owed_instead(
    debts: &[Owing],
    (from, to): (&String, &String),
    currency: Currency,
) -> Option<CurrencyCode> {
    let netted = debts::netted(debts);
    let is_owed = |code: CurrencyCode| {
        let debts = netted.iter().filter(|owing| owing.currency == code);
        let debts: Vec<_> = debts.map(|owing| owing.debt.clone()).collect();
        let positions = positions(&debts);
        debts.iter().any(|debt| (&debt.from, &debt.to) == (from, to))
            || positions.get(from).is_some_and(|owed| owed.is_positive())
                && positions.get(to).is_some_and(|owed| owed.is_negative())
    };
    let mut currencies: Vec<_> = netted.iter().map(|owing| owing.currency).collect();
    currencies.dedup();
    currencies.into_iter().find(|code| is_owed(*code)).filter(|_| !is_owed(currency.code))
}

fn no_price(owed: Currency, paid: Currency) -> Error {
    Error::invalid(
        format!("The debt is in {owed}, and none is in {paid}."),
        format!(
            "Give the {owed} that this clears as `amount` with currency {owed}, and what our account \
             paid or received as `to_amount`. Or set a price for that day."
        ),
    )
}

/// What the payment adds to the debts: the opposite of each part that it clears, and what is left.
fn changes(
    mut before: Vec<Owing>,
    paid: Debt<String>,
    currency: Currency,
    group: &Option<String>,
) -> Vec<Owing> {
    before.retain(|owing| owing.currency == currency.code && !owing.debt.amount.is_zero());
    let mut after: Vec<_> = before.iter().map(|owing| owing.debt.clone()).collect();
    settle(&mut after, paid);
    let change = |(place, Debt { from, to, amount }): (usize, Debt<String>)| {
        let (group, earlier) =
            before.get(place).map_or((group, Amount::ZERO), |old| (&old.group, old.debt.amount));
        Owing::new(group.clone(), currency.code, from, to, amount - earlier)
    };
    after.into_iter().enumerate().map(change).filter(|owing| !owing.debt.amount.is_zero()).collect()
}
