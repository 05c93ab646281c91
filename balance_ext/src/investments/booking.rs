//! The lines of each kind of trade.

use balance_core::lots::{Money, portion};
use balance_core::{Amount, Currency, Error, Ratio, Result};

use super::security::Security;
use super::trade::{Kind, RecordTrade};
use super::{History, accounts};
use crate::ledger::{Account, AccountKind, Book, EntryKind, Line};

pub struct Booked {
    pub kind: EntryKind,
    /// What it is, in words.
    pub trade: String,
    pub lines: Vec<Line>,
    /// How quantity times price was rounded, if it had to be.
    pub rounded: Option<String>,
}

/// An entry as it is put together.
struct Booking<'a> {
    book: &'a Book,
    given: &'a RecordTrade,
    security: Security,
    lines: Vec<Line>,
    rounded: Option<String>,
}

pub fn book(book: &Book, given: &RecordTrade, security: Security) -> Result<Booked> {
    let mut booking = Booking { book, given, security, lines: Vec::new(), rounded: None };
    let (kind, trade) = booking.add_lines()?;
    booking.lines.retain(|line| !line.amount.is_zero());
    Ok(Booked { kind, trade, lines: booking.lines, rounded: booking.rounded })
}

impl Booking<'_> {
    /// Returns the entry's kind and what it is, in words.
    fn add_lines(&mut self) -> Result<(EntryKind, String)> {
        let (book, given, unit) = (self.book, self.given, self.security.unit);
        if given.kind == Kind::Split {
            return self.split();
        }
        let cash = given.cash_account.as_ref().or(given.account.as_ref());
        let cash = book.money_account(given.needs("`account`", cash)?)?;
        let currency = self.currency(&cash)?;
        let fee = currency.exact(given.fee.unwrap_or_default())?;
        let mut tax = currency.exact(given.tax.unwrap_or_default())?;
        let mut received = -fee - tax;

        let described = if given.kind == Kind::Dividend {
            let held = || self.history()?.on(given.date).map(|replay| replay.position.quantity());
            let total = self
                .total(given.quantity.map_or_else(held, Ok)?, currency)?
                .positive("dividend")?;
            self.add(&*accounts::dividends(book, &self.security)?, -total, currency);
            received += total;
            (EntryKind::Income, format!("Dividend of {unit}"))
        } else {
            let holder =
                accounts::holder(book, given.needs("`account`", given.account.as_ref())?, unit)?;
            let quantity =
                unit.exact(given.needs("`quantity`", given.quantity)?.positive("quantity")?)?;
            let total = match given.kind {
                Kind::Move => Amount::ZERO,
                _ => self.total(quantity, currency)?,
            };
            let (kind, verb) = match given.kind {
                Kind::Buy => {
                    self.exchange(&holder, quantity, Money { amount: total, currency })?;
                    received -= total;
                    (EntryKind::Transfer, "Buy")
                }
                Kind::Sell => {
                    self.exchange(&holder, -quantity, Money { amount: -total, currency })?;
                    received += total;
                    (EntryKind::Transfer, "Sell")
                }
                Kind::Vest => {
                    tax = self.vest(&holder, quantity, Money { amount: total, currency })?;
                    (EntryKind::Income, "Vest")
                }
                // Not of kind opening: an account has one such entry, for its cash.
                Kind::Opening => {
                    self.exchange(&holder, quantity, Money { amount: total, currency })?;
                    self.add(&*book.own_account(AccountKind::Opening)?, -total, currency);
                    (EntryKind::Journal, "Open with")
                }
                _ => {
                    let target = given.needs("`to_account`", given.to_account.as_ref())?;
                    let target = accounts::holder(book, target, unit)?;
                    if target.id == holder.id {
                        return Err(Error::invalid(
                            "The move is from an account to itself.",
                            "Name two accounts.",
                        ));
                    }
                    self.add(&target, quantity, unit);
                    self.add(&holder, -quantity, unit);
                    (EntryKind::Transfer, "Move")
                }
            };
            let at = given.price.map(|price| format!(" at {price} {currency}")).unwrap_or_default();
            (kind, format!("{verb} {} {unit}{at}", quantity.trimmed()))
        };

        if let Some(held) =
            cash.currency.filter(|held| *held != currency.code && !received.is_zero())
        {
            return Err(Error::invalid(
                format!("The trade is in {currency}, but {} holds {held}.", cash.name),
                format!(
                    "Name a `cash_account` in {currency}, or give the `amount` that was really paid, in {held}."
                ),
            ));
        }
        self.add(&cash, received, currency);
        if !fee.is_zero() {
            self.add(&*book.own_account(AccountKind::Fees)?, fee, currency);
        }
        if !tax.is_zero() {
            self.add(&*accounts::taxes(book, given.tax_category.as_deref())?, tax, currency);
        }
        Ok(described)
    }

    fn history(&self) -> Result<History<'_>> {
        History::of(self.book, self.security.unit)
    }

    fn add(&mut self, account: &Account, amount: Amount, currency: Currency) {
        self.lines.push(Line::new(account, amount, currency));
    }

    /// Both real amounts are kept, and each balances against the conversion account.
    fn exchange(&mut self, holder: &Account, quantity: Amount, cost: Money) -> Result<()> {
        let conversion = self.book.own_account(AccountKind::Conversion)?;
        self.add(&conversion, cost.amount, cost.currency);
        self.add(&conversion, -quantity, self.security.unit);
        self.add(holder, quantity, self.security.unit);
        Ok(())
    }

    /// All the shares are income, and those kept cost what they were worth. Returns the tax.
    fn vest(&mut self, holder: &Account, quantity: Amount, worth: Money) -> Result<Amount> {
        let withheld = self.security.unit.exact(self.given.withheld.unwrap_or_default())?;
        if withheld > quantity {
            let message = "More shares are withheld than vest.";
            return Err(Error::invalid(message, "`quantity` includes the withheld ones."));
        }
        let tax = portion(worth.amount.positive("price")?, withheld, quantity, worth.currency);
        let income = accounts::vesting_income(self.book, self.given.category.as_deref())?;
        self.add(&income, -worth.amount, worth.currency);
        self.exchange(holder, quantity - withheld, Money { amount: worth.amount - tax, ..worth })?;
        Ok(tax)
    }

    /// It applies to every account, as it stood at the end of the day before.
    fn split(&mut self) -> Result<(EntryKind, String)> {
        let RecordTrade { date, ratio, .. } = *self.given;
        let (split, unit) = (self.given.needs("`ratio`", ratio)?, self.security.unit);
        let before = self.history()?.on(date.plus_days(-1))?.position;
        let changes =
            split.ratio().and_then(|ratio| before.split_changes(ratio)).unwrap_or_default();
        if changes.is_empty() {
            return Err(Error::invalid(
                format!(
                    "A split of {split} does not fit the {} {unit} held before {date}.",
                    before.quantity().trimmed()
                ),
                "Record the purchases first. Its date is the first day of trading at the new price.",
            ));
        }
        let added: Amount = changes.iter().map(|(_, change)| *change).sum();
        for (account, change) in changes {
            self.add(&*self.book.account_with_id(account)?, change, unit);
        }
        self.add(&*self.book.own_account(AccountKind::Conversion)?, -added, unit);
        Ok((EntryKind::Transfer, format!("Split {unit} {split}")))
    }

    /// As given, or the cash account's, or that of the latest trade, or the book's.
    fn currency(&self, cash: &Account) -> Result<Currency> {
        let unit = self.security.unit;
        let currency = match self.given.currency.or(cash.currency.filter(|held| *held != unit.code))
        {
            Some(code) => self.book.currency_named(code)?,
            None => self.history()?.usual_currency().unwrap_or(self.book.currency),
        };
        if currency == unit {
            let message = format!("{unit} cannot be traded for itself.");
            return Err(Error::invalid(message, "`currency` is that of the price."));
        }
        Ok(currency)
    }

    /// `amount` if given, since that is what was really paid.
    fn total(&mut self, quantity: Amount, currency: Currency) -> Result<Amount> {
        let RecordTrade { price, amount, .. } = *self.given;
        let exact = |price| match Ratio::new(price, Amount::from_units(1, 0)) {
            Some(price) => price.of(quantity.decimal()).map(|total| Amount::from(total).trimmed()),
            None => Ok(Amount::ZERO),
        };
        let exact = price.map(exact).transpose()?;
        if let Some(amount) = amount {
            // A price is often shown rounded, but a larger gap is a mistake in one of the two.
            let slack = amount.decimal() / rust_decimal::Decimal::ONE_HUNDRED
                + Amount::from_units(1, currency.places).decimal();
            if let Some(exact) =
                exact.filter(|exact| (exact.decimal() - amount.decimal()).abs() > slack)
            {
                let message =
                    format!("The quantity times the price is {exact}, but the amount is {amount}.");
                return Err(Error::invalid(
                    message,
                    "Give one of the two. The amount is before fee and tax.",
                ));
            }
            return currency.exact(amount);
        }
        let exact = self.given.needs("`price` or `amount`", exact)?;
        let total = currency.round(exact.decimal());
        if total != exact {
            self.rounded = Some(format!(
                "{exact} is rounded to {total} {currency}; give `amount` if the real total differs."
            ));
        }
        Ok(total)
    }
}
