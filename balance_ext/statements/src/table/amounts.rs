//! Chooses the columns of amounts, fees and balances: by running balances where
//! they prove a reading, and otherwise by name and by the look of the cells.

use rust_decimal::Decimal;

use super::chain::{Chain, Step};
use super::money::{Amounts, Figures, Money, Signs};
use super::profile::Profile;
use super::{Table, flags, names};
use crate::decimal_mark::Marks;
use crate::number::Number;
use crate::{DecimalMark, Problem};

/// The most columns tried in each role.
const MAX_TRIED: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Amount,
    MoneyOut,
    MoneyIn,
    Balance,
    Fee,
    Other,
    Unnamed,
}

fn role(column: &Profile) -> Role {
    let is_named = |words| column.is(words);
    match (is_named(&names::MONEY_OUT), is_named(&names::MONEY_IN)) {
        _ if is_named(&names::BALANCE) => Role::Balance,
        _ if is_named(&names::FEE) && !column.name.as_str().contains("after") => Role::Fee,
        _ if is_named(&names::OTHER_FIGURE) => Role::Other,
        (true, false) => Role::MoneyOut,
        (false, true) => Role::MoneyIn,
        (true, true) => Role::Amount,
        _ if is_named(&names::AMOUNT) || column.currency().is_some() => Role::Amount,
        _ if is_named(&names::DESCRIPTION) || is_named(&names::ACCOUNT) || is_named(&names::ID) => {
            Role::Other
        }
        _ => Role::Unnamed,
    }
}

struct Chooser<'t, 'a> {
    table: &'t Table<'a>,
    /// The columns that can hold money.
    roles: Vec<(usize, Role)>,
}

/// The reading, with signs still to be settled, and what the balances say of it.
pub fn choose<'a>(table: &Table<'a>) -> Result<(Money<'a>, Option<Chain>), Problem> {
    let columns = table
        .profiles
        .columns
        .iter()
        .filter(|column| column.can_hold_money() && column.index != table.columns.date);
    let chooser =
        Chooser { table, roles: columns.map(|column| (column.index, role(column))).collect() };
    let candidates = chooser.candidates()?;
    let fees = match table.given.fee {
        Some(fee) => vec![fee],
        None => [None].into_iter().chain(chooser.charged_fees().into_iter().map(Some)).collect(),
    };
    let mut proved: Option<(Money, Chain)> = None;
    for (amounts, _) in &candidates {
        (table.context.keep_going)();
        let signs = flags::signs(table, *amounts);
        for (fee, balance) in fees.iter().flat_map(|fee| {
            chooser.balances(*amounts).into_iter().map(move |balance| (*fee, balance))
        }) {
            let money = Money {
                amounts: *amounts,
                signs: signs.clone(),
                fee: fee.map(|fee| figures(table, fee)),
                balance: Some(figures(table, balance)),
            };
            let chain = chooser.chain(&money);
            if chain.is_evidence() && proved.as_ref().is_none_or(|(_, best)| chain.held > best.held)
            {
                proved = Some((money, chain));
            }
        }
    }
    if let Some((money, chain)) = proved {
        return Ok((money, Some(chain)));
    }
    let (amounts, balance) = chooser.by_rank(&candidates)?;
    let is_net = amounts.columns().any(|column| table.profiles.columns[column].is(&names::SETTLED));
    let fee = match (table.given.fee.or(table.remembered.fee), fees.get(1)) {
        (Some(fee), _) => fee,
        (None, Some(Some(fee))) if !is_net => {
            let fee = table.profiles.columns[*fee].shown();
            return Err(Problem::ambiguous(
                format!(
                    "The file does not show whether the fees in column {fee} are part of the amounts."
                ),
                format!(
                    "Pass mapping {{\"fee\": {fee}}} if they were charged on top, or {{\"fee\": 0}} if they are included."
                ),
            ));
        }
        _ => None,
    };
    let [fee, balance] = [fee, balance].map(|column| column.map(|column| figures(table, column)));
    Ok((Money { amounts, signs: flags::signs(table, amounts), fee, balance }, None))
}

/// A column is read by the mark that it needs, and otherwise by the file's.
fn figures(table: &Table, column: usize) -> Figures {
    let cells = || {
        table
            .profiles
            .rows
            .iter()
            .map(|row| row.cell(column))
            .filter(|cell| !cell.is_empty())
            .take(1000)
    };
    let mark =
        table.context.mapping.decimal_mark.or(Marks::of(cells()).needed()).or(table.decimal_mark);
    let numbers = cells().filter_map(Number::parse).filter(|number| !number.is_zero());
    let negatives: i32 = numbers.map(|number| if number.minus { 1 } else { -1 }).sum();
    Figures { column, mark: mark.unwrap_or(DecimalMark::Point), is_negative: negatives > 0 }
}

/// The columns whose cells show the file's decimal mark.
pub fn likely_columns(table: &Table) -> Vec<usize> {
    let given: Vec<usize> = table.given.money().into_iter().flatten().collect();
    let with = |test: fn(Role) -> bool| {
        table.profiles.all(|column| {
            column.can_hold_money() && (test(role(column)) || given.contains(&column.index))
        })
    };
    let named = with(|role| !matches!(role, Role::Other | Role::Unnamed));
    if named.is_empty() { with(|role| role == Role::Unnamed) } else { named }
}

impl Chooser<'_, '_> {
    fn with(&self, wanted: Role) -> Vec<usize> {
        self.roles
            .iter()
            .filter(|(_, role)| *role == wanted)
            .map(|(column, _)| *column)
            .take(4 * MAX_TRIED)
            .collect()
    }

    fn profile(&self, column: usize) -> &Profile<'_> {
        &self.table.profiles.columns[column]
    }

    fn is_filled(&self, row: super::grid::Record, column: usize) -> bool {
        Number::parse(row.cell(column)).is_some_and(|number| !number.is_zero())
    }

    fn charged_fees(&self) -> Vec<usize> {
        let is_charged =
            |fee: &usize| self.table.profiles.rows.iter().any(|row| self.is_filled(*row, *fee));
        self.with(Role::Fee).into_iter().filter(is_charged).take(2).collect()
    }

    /// Unnamed columns, without ids if any column looks like money.
    fn unnamed(&self) -> Vec<usize> {
        let mut columns = self.with(Role::Unnamed);
        let has_money = columns.iter().any(|column| self.profile(*column).looks_like_money());
        let rows = self.table.sample.len();
        columns.retain(|column| {
            let profile = self.profile(*column);
            let is_id = self
                .table
                .sample
                .iter()
                .map(|row| row.cell(*column))
                .any(|cell| cell.len() > 9 || (cell.len() > 1 && cell.starts_with('0')));
            // Round deposits can fill a column of their own beside the payments.
            let complements = || {
                self.roles.iter().any(|(other, _)| {
                    self.profile(*other).looks_like_money() && self.are_pair(*column, *other)
                })
            };
            profile.looks_like_money()
                || (profile.filled > 0
                    && !is_id
                    && (!has_money || (profile.filled < rows && complements())))
        });
        columns.truncate(MAX_TRIED);
        columns
    }

    fn are_pair(&self, one: usize, other: usize) -> bool {
        let rows = &self.table.sample;
        let split = rows
            .iter()
            .filter(|row| self.is_filled(**row, one) != self.is_filled(**row, other))
            .count();
        let is_used = |column| rows.iter().any(|row| self.is_filled(*row, column));
        split * 10 >= rows.len() * 7
            && is_used(one)
            && is_used(other)
            && !rows.iter().any(|row| self.is_filled(*row, one) && self.is_filled(*row, other))
    }

    /// Each way to read amounts, with its rank by name. Lowest is best.
    fn candidates(&self) -> Result<Vec<(Amounts, u8)>, Problem> {
        let table = self.table;
        let single = |column| Amounts::Single(figures(table, column));
        let pair = |money_out: Option<usize>, money_in: Option<usize>| Amounts::Pair {
            money_out: money_out.map(|column| figures(table, column)),
            money_in: money_in.map(|column| figures(table, column)),
        };
        let (outs, ins) = (self.with(Role::MoneyOut), self.with(Role::MoneyIn));
        let chosen = |money: [Option<usize>; 3]| match money {
            [Some(amount), ..] => Some(single(amount)),
            [None, None, None] => None,
            [None, money_out, money_in] => {
                let other = |columns: &[usize], taken: Option<usize>| {
                    columns.iter().copied().find(|column| Some(*column) != taken)
                };
                let money_out =
                    table.given.money_out.unwrap_or(money_out.or(other(&outs, money_in)));
                Some(pair(
                    money_out,
                    table.given.money_in.unwrap_or(money_in.or(other(&ins, money_out))),
                ))
            }
        };
        if let Some(amounts) = chosen(table.given.money()) {
            return Ok(vec![(amounts, 0)]);
        }
        let mut candidates = Vec::new();
        for (money_out, money_in) in outs.iter().zip(&ins) {
            candidates.push((pair(Some(*money_out), Some(*money_in)), 3));
        }
        for column in self.with(Role::Amount) {
            candidates.push((
                single(column),
                if self.profile(column).is(&names::SETTLED) { 4 } else { 5 },
            ));
        }
        if outs.is_empty() != ins.is_empty() {
            // "Payment amount" is every row's amount if there is no column for the other direction.
            candidates.extend(outs.iter().chain(&ins).map(|column| {
                let is_signed =
                    figures(table, *column).is_negative || self.profile(*column).is(&names::AMOUNT);
                (
                    if is_signed {
                        single(*column)
                    } else {
                        pair(
                            outs.contains(column).then_some(*column),
                            ins.contains(column).then_some(*column),
                        )
                    },
                    6,
                )
            }));
        }
        let rows = &table.sample;
        let covered = |amounts: &Amounts| {
            rows.iter()
                .filter(|row| amounts.columns().any(|column| !row.cell(column).is_empty()))
                .count()
        };
        candidates.retain(|(amounts, _)| covered(amounts) > 0 || rows.is_empty());
        if candidates.is_empty() {
            let unnamed = self.unnamed();
            for (at, one) in unnamed.iter().enumerate() {
                let others = unnamed[at + 1..].iter().filter(|other| self.are_pair(*one, **other));
                candidates.extend(others.map(|other| (pair(Some(*one), Some(*other)), 7)));
            }
            candidates.extend(unnamed.into_iter().map(|column| (single(column), 8)));
        }
        let most = candidates.iter().map(|(amounts, _)| covered(amounts)).max().unwrap_or(0);
        for (amounts, rank) in &mut candidates {
            let currency = amounts.columns().find_map(|column| self.profile(column).currency());
            match currency.map(|currency| currency.can_be(table.context.currency)) {
                Some(true) => *rank -= 2,
                Some(false) => *rank += 20,
                None => {}
            }
            *rank += if covered(amounts) * 4 < most * 3 { 40 } else { 0 };
        }
        // A file without names that has only payments this time must not teach that deposits do not exist.
        let remembered =
            chosen(table.remembered.money()).filter(|amounts| covered(amounts) >= most);
        candidates.extend(remembered.map(|amounts| (amounts, 0)));
        candidates.sort_by_key(|(_, rank)| *rank);
        candidates.truncate(2 * MAX_TRIED);
        Ok(candidates)
    }

    fn balances(&self, amounts: Amounts) -> Vec<usize> {
        let mut columns = match (self.table.given.balance, self.with(Role::Balance)) {
            (Some(balance), _) => Vec::from_iter(balance),
            (None, named) if named.is_empty() => [self.unnamed(), self.with(Role::Amount)].concat(),
            (None, named) => named,
        };
        columns.retain(|column| amounts.columns().all(|amount| amount != *column));
        columns.truncate(MAX_TRIED);
        columns
    }

    fn chain(&self, money: &Money) -> Chain {
        let step = |row: &super::grid::Record| {
            let amount = money.amount(*row).ok()?.map_or(Decimal::ZERO, |(amount, _)| amount);
            Some(Step {
                line: row.line(),
                date: self.table.date(*row),
                amount,
                balance: money.balance(*row),
            })
        };
        Chain::best(&self.table.sample.iter().filter_map(step).collect::<Vec<_>>(), false)
    }

    /// The amounts and the balance column, where no balances prove them.
    fn by_rank(&self, candidates: &[(Amounts, u8)]) -> Result<(Amounts, Option<usize>), Problem> {
        let Table { profiles, sample, given, .. } = self.table;
        let Some(&(best, rank)) = candidates.first() else {
            let is_money = |column: &&Profile| {
                matches!(role(column), Role::Amount | Role::MoneyOut | Role::MoneyIn)
                    && column.filled > 0
            };
            return match profiles.columns.iter().find(is_money) {
                // Reading it names the line of the first cell that is no amount.
                Some(column) => Ok((Amounts::Single(figures(self.table, column.index)), None)),
                None => Err(Problem::ambiguous(
                    "No column was recognized as the amount.",
                    format!(
                        "Pass mapping {{\"amount\": column}}, or money_out and money_in. The columns are {}.",
                        profiles.list(0..profiles.columns.len())
                    ),
                )),
            };
        };
        let read = |amounts: Amounts| {
            let money = Money { amounts, signs: Signs::AsWritten, fee: None, balance: None };
            sample
                .iter()
                .map(|row| money.amount(*row).ok().flatten().map(|(amount, _)| amount))
                .collect::<Vec<_>>()
        };
        let own = read(best);
        let rivals: Vec<Amounts> = candidates[1..]
            .iter()
            .filter(|(other, other_rank)| *other_rank == rank && read(*other) != own)
            .map(|(other, _)| *other)
            .collect();
        let named = self.with(Role::Balance).into_iter().find(|column| {
            self.profile(*column).filled > 0 && best.columns().all(|amount| amount != *column)
        });
        let balance = given.balance.unwrap_or(named.or(self.table.remembered.balance.flatten()));
        let is_balance = |rival: Amounts| {
            let (theirs, mut own) = (read(rival).into_iter().flatten(), own.iter().flatten());
            let size = |values: &mut dyn Iterator<Item = Decimal>| {
                values.map(|value| value.abs()).sum::<Decimal>()
            };
            theirs.clone().all(|value| value.is_sign_positive())
                && size(&mut theirs.clone()) > size(&mut own.clone().copied()) * Decimal::from(3)
                && own.any(|value| value.is_sign_negative())
        };
        match rivals[..] {
            [] => Ok((best, balance)),
            [rival @ Amounts::Single(Figures { column, .. })]
                if self.with(Role::Unnamed).contains(&column) && is_balance(rival) =>
            {
                Ok((best, given.balance.unwrap_or(Some(column))))
            }
            _ => {
                let columns: Vec<usize> =
                    [best].iter().chain(&rivals).flat_map(|amounts| amounts.columns()).collect();
                Err(Problem::ambiguous(
                    format!(
                        "More than one column could be the amount: {}.",
                        profiles.list(columns.iter().copied())
                    ),
                    format!(
                        "Pass the one in {}, such as mapping {{\"amount\": {}}}, or money_out and money_in.",
                        self.table.context.currency,
                        profiles.list(columns.first().copied())
                    ),
                ))
            }
        }
    }
}
