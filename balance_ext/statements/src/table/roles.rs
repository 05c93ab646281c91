//! What each column of figures is for, going by its name.

use super::money::Figures;
use super::profile::Profile;
use super::{Table, names};
use crate::DecimalMark;
use crate::decimal_mark::Marks;
use crate::number::Number;

/// The most columns considered in one role.
const MAX_IN_ROLE: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Amount,
    MoneyOut,
    MoneyIn,
    Balance,
    Fee,
    Other,
    Unnamed,
}

pub fn role(column: &Profile) -> Role {
    let is_named = |words| column.is(words);
    match (is_named(&names::MONEY_OUT), is_named(&names::MONEY_IN)) {
        _ if is_named(&names::BALANCE) => Role::Balance,
        _ if is_named(&names::FEE) && !is_named(&names::NOT_A_FEE) => Role::Fee,
        _ if is_named(&names::OTHER_FIGURE) => Role::Other,
        (true, false) => Role::MoneyOut,
        (false, true) => Role::MoneyIn,
        (true, true) => Role::Amount,
        _ if is_named(&names::AMOUNT) || column.currency().is_some() => Role::Amount,
        _ if [&names::DESCRIPTION, &names::ACCOUNT, &names::ID].into_iter().any(is_named) => {
            Role::Other
        }
        _ => Role::Unnamed,
    }
}

impl Table<'_> {
    /// The columns with this role whose cells can be money.
    pub fn with_role(&self, wanted: Role) -> Vec<usize> {
        let mut columns = self.profiles.all(|column| {
            column.can_hold_money() && column.index != self.columns.date && role(column) == wanted
        });
        columns.truncate(MAX_IN_ROLE);
        columns
    }

    /// A column is read by the mark that it needs, and otherwise by the file's.
    pub fn figures(&self, column: usize) -> Figures {
        let cells = || {
            self.profiles
                .rows
                .iter()
                .map(|row| row.cell(column))
                .filter(|cell| !cell.is_empty())
                .take(1000)
        };
        let mark =
            self.context.mapping.decimal_mark.or(Marks::of(cells()).needed()).or(self.decimal_mark);
        let numbers = cells().filter_map(Number::parse).filter(|number| !number.is_zero());
        let negatives: i32 = numbers.map(|number| if number.minus { 1 } else { -1 }).sum();
        Figures { column, mark: mark.unwrap_or(DecimalMark::Point), is_negative: negatives > 0 }
    }

    /// The columns whose cells show the file's decimal mark.
    pub fn money_columns(&self) -> Vec<usize> {
        let roles = [Role::Amount, Role::MoneyOut, Role::MoneyIn];
        let mut columns: Vec<usize> = self
            .given
            .money()
            .into_iter()
            .flatten()
            .chain(roles.into_iter().flat_map(|role| self.with_role(role)))
            .collect();
        if columns.is_empty() {
            columns = self.with_role(Role::Unnamed);
        }
        columns
            .extend([Role::Balance, Role::Fee].into_iter().flat_map(|role| self.with_role(role)));
        columns
    }
}
