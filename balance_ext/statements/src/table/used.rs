//! Writes the choices made as a mapping, for the caller to see and for the next import to remember.

use super::columns::Columns;
use super::money::{self, Amounts, Money, Signs};
use super::{Table, choices};
use crate::{Column, DateOrder, Mapping};

impl Table<'_> {
    pub fn mapping(&self, money: &Money) -> Mapping {
        let name = |column: usize| self.profiles.reference(column);
        let figures = |figures: Option<money::Figures>| figures.map(|figures| name(figures.column));
        let declined =
            |choice: choices::Choice| (choice == Some(None)).then_some(Column::Number(0));
        let (amount, money_out, money_in) = match money.amounts {
            Amounts::Single(amount) => (Some(amount), None, None),
            Amounts::Pair { money_out, money_in } => (None, money_out, money_in),
        };
        let Columns { date, recipients, senders, description, .. } = &self.columns;
        let direction = if let Signs::Flagged(flags) = &money.signs {
            Some(flags.column)
        } else {
            self.given.direction.flatten()
        };
        Mapping {
            date: Some(name(*date)),
            amount: figures(amount),
            money_out: figures(money_out).or(declined(self.given.money_out)),
            money_in: figures(money_in).or(declined(self.given.money_in)),
            direction: direction.map(name).or(declined(self.given.direction)),
            fee: figures(money.fee).or(declined(self.given.fee.or(self.remembered.fee))),
            balance: figures(money.balance).or(declined(self.given.balance)),
            currency: self
                .given
                .currency
                .or(self.remembered.currency)
                .map(|column| column.map_or(Column::Number(0), name)),
            payee: recipients
                .first()
                .filter(|_| recipients.len() == 1 && recipients == senders)
                .map(|column| name(*column))
                .or(declined(self.given.payee)),
            description: Some(description.iter().copied().map(name).collect()),
            date_order: self.date_order.or(self
                .last
                .and_then(|mapping| mapping.date_order)
                .filter(|order| *order != DateOrder::YearFirst)),
            // Columns that differ in their marks are each read by their own.
            decimal_mark: self.decimal_mark.filter(|mark| {
                [amount, money_out, money_in, money.fee, money.balance]
                    .iter()
                    .flatten()
                    .all(|figures| figures.mark == *mark)
            }),
            sign: None,
            account: self.scope.chosen.clone(),
        }
    }
}
