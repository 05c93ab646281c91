//! What the caller's mapping and the remembered one say about this table.

use super::profile::Profiles;
use crate::{Column, Context, Mapping, Problem, ProblemKind};

/// `None` is undecided, and `Some(None)` is "there is no such column".
pub type Choice = Option<Option<usize>>;

#[derive(Default)]
pub struct Choices {
    pub date: Choice,
    pub amount: Choice,
    pub money_out: Choice,
    pub money_in: Choice,
    pub direction: Choice,
    pub fee: Choice,
    pub balance: Choice,
    pub currency: Choice,
    pub payee: Choice,
    pub description: Option<Vec<usize>>,
}

impl Choices {
    pub fn new(mapping: &Mapping, profiles: &Profiles) -> Result<Self, Problem> {
        let find = |column: &Option<Column>| {
            column.as_ref().map(|column| profiles.find(column)).transpose()
        };
        let find_all = |columns: &Vec<Column>| {
            columns
                .iter()
                .take(profiles.columns.len())
                .filter_map(|column| profiles.find(column).transpose())
                .collect()
        };
        let choices = Self {
            date: find(&mapping.date)?,
            amount: find(&mapping.amount)?,
            money_out: find(&mapping.money_out)?,
            money_in: find(&mapping.money_in)?,
            direction: find(&mapping.direction)?,
            fee: find(&mapping.fee)?,
            balance: find(&mapping.balance)?,
            currency: find(&mapping.currency)?,
            payee: find(&mapping.payee)?,
            description: mapping.description.as_ref().map(find_all).transpose()?,
        };
        let [amount, money_out, money_in] = choices.money();
        if (amount.is_some() && money_out.or(money_in).is_some())
            || (money_out.is_some() && money_out == money_in)
        {
            return Err(Problem::new(
                ProblemKind::InvalidMapping,
                "The mapping reads the amounts in two ways.",
                "Pass either amount, or money_out and money_in as two different columns.",
            ));
        }
        Ok(choices)
    }

    pub fn money(&self) -> [Option<usize>; 3] {
        [self.amount, self.money_out, self.money_in].map(Option::flatten)
    }

    /// The last import's mapping, if this file has the same columns with the same kinds of cells.
    pub fn remembered<'a>(
        profiles: &Profiles,
        context: &Context<'a>,
    ) -> Option<(Self, &'a Mapping)> {
        let mapping = context.remembered?;
        let choices = Self::new(mapping, profiles).ok()?;
        let fits_date = choices.date.flatten().is_none_or(|date| {
            profiles.columns[date].holds_dates()
                && matches!(mapping.date, Some(Column::Number(_)))
                    == matches!(profiles.reference(date), Column::Number(_))
        });
        let fits_money = choices
            .money()
            .into_iter()
            .flatten()
            .all(|column| profiles.columns[column].can_hold_money());
        (fits_date && fits_money).then_some((choices, mapping))
    }
}
