//! The ways in which a table's amounts could be read, ranked by name and by the look of the cells.

use super::money::Amounts;
use super::profile::Profile;
use super::roles::{Role, role};
use super::{Table, names, scope};

/// The most unnamed columns tried.
const MAX_UNNAMED: usize = 5;
const MAX_CANDIDATES: usize = 10;

/// Lowest is best. The fields count in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// Another reading has an amount for far more rows.
    pub is_sparse: bool,
    is_foreign: bool,
    source: Source,
}

impl Rank {
    /// Whether only the look of one column's cells speaks for the reading.
    pub fn is_guess(self) -> bool {
        self.source == Source::Unnamed
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Chosen,
    /// Its name has the account's currency.
    PairInCurrency,
    SettledInCurrency,
    Pair,
    AmountInCurrency,
    Settled,
    Amount,
    /// Money out with no column for money in, or the reverse.
    OneSide,
    UnnamedPair,
    Unnamed,
}

pub fn find(table: &Table) -> Vec<(Amounts, Rank)> {
    let (outs, ins) = sides(table);
    let chosen = |money: [Option<usize>; 3]| match money {
        [Some(amount), ..] => Some(Amounts::Single(table.figures(amount))),
        [None, None, None] => None,
        [None, money_out, money_in] => {
            let other = |columns: &[usize], taken: Option<usize>| {
                columns.iter().copied().find(|column| Some(*column) != taken)
            };
            let money_out = table.given.money_out.unwrap_or(money_out.or(other(&outs, money_in)));
            Some(pair(
                table,
                money_out,
                table.given.money_in.unwrap_or(money_in.or(other(&ins, money_out))),
            ))
        }
    };
    let first = Rank { is_sparse: false, is_foreign: false, source: Source::Chosen };
    if let Some(amounts) = chosen(table.given.money()) {
        return vec![(amounts, first)];
    }
    let rows = table.sample();
    let covered = |amounts: Amounts| {
        rows.iter()
            .filter(|row| amounts.columns().any(|column| !row.cell(column).is_empty()))
            .count()
    };
    let mut found = by_name(table, &outs, &ins);
    found.retain(|(amounts, _)| covered(*amounts) > 0 || rows.is_empty());
    // Where the named column is unreadable, another must not stand in for it.
    if found.is_empty()
        && named(table).iter().all(|column| table.profiles.columns[*column].filled == 0)
    {
        found = by_look(table);
    }
    let most = found.iter().map(|(amounts, _)| covered(*amounts)).max().unwrap_or(0);
    let rank = |(amounts, source): (Amounts, Source)| {
        let is_own = is_in_own_currency(table, amounts);
        let source = match (source, is_own) {
            (Source::Pair, Some(true)) => Source::PairInCurrency,
            (Source::Settled, Some(true)) => Source::SettledInCurrency,
            (Source::Amount, Some(true)) => Source::AmountInCurrency,
            _ => source,
        };
        (
            amounts,
            Rank {
                is_sparse: covered(amounts) * 4 < most * 3,
                is_foreign: is_own == Some(false),
                source,
            },
        )
    };
    // An earlier file with only payments must not teach that deposits do not exist.
    let remembered = chosen(table.remembered.money()).filter(|amounts| covered(*amounts) >= most);
    let mut ranked: Vec<_> =
        found.into_iter().map(rank).chain(remembered.map(|amounts| (amounts, first))).collect();
    ranked.sort_by_key(|(_, rank)| *rank);
    ranked.truncate(MAX_CANDIDATES);
    ranked
}

/// The columns that are named as amounts, whatever they hold.
pub fn named(table: &Table) -> Vec<usize> {
    let is_amount =
        |column: &Profile| matches!(role(column), Role::Amount | Role::MoneyOut | Role::MoneyIn);
    table.profiles.all(|column| is_amount(column) && !column.holds_dates())
}

fn pair(table: &Table, money_out: Option<usize>, money_in: Option<usize>) -> Amounts {
    let [money_out, money_in] =
        [money_out, money_in].map(|column| column.map(|column| table.figures(column)));
    Amounts::Pair { money_out, money_in }
}

/// The columns of money out and of money in.
fn sides(table: &Table) -> (Vec<usize>, Vec<usize>) {
    let (mut outs, mut ins) = (table.with_role(Role::MoneyOut), table.with_role(Role::MoneyIn));
    let name = |column: usize| table.profiles.columns[column].name.as_str();
    // Beside "Charges", "Payments" are what the holder paid in.
    if let Some(at) = outs
        .iter()
        .position(|column| name(*column).starts_with("payment"))
        .filter(|_| ins.is_empty() && outs.len() == 2)
    {
        ins.push(outs.remove(at));
    }
    // The other side may have unreadable cells, which reading then reports, or an unknown name.
    let partner = |lone: usize, wanted: Role| {
        let named = table.profiles.all(|column| {
            role(column) == wanted && !column.holds_dates() && column.index.abs_diff(lone) == 1
        });
        let unnamed =
            [Role::Amount, Role::Unnamed].into_iter().flat_map(|role| table.with_role(role));
        named
            .into_iter()
            .chain(
                unnamed.filter(|other| other.abs_diff(lone) == 1 && are_pair(table, lone, *other)),
            )
            .take(1)
            .collect()
    };
    match (&outs[..], &ins[..]) {
        (&[lone], []) => ins = partner(lone, Role::MoneyIn),
        ([], &[lone]) => outs = partner(lone, Role::MoneyOut),
        _ => {}
    }
    (outs, ins)
}

fn by_name(table: &Table, outs: &[usize], ins: &[usize]) -> Vec<(Amounts, Source)> {
    let is = |column: usize, words| table.profiles.columns[column].is(words);
    let pairs = outs.iter().zip(ins).map(|(money_out, money_in)| {
        (pair(table, Some(*money_out), Some(*money_in)), Source::Pair)
    });
    let singles = table.with_role(Role::Amount).into_iter().map(|column| {
        (
            Amounts::Single(table.figures(column)),
            if is(column, &names::SETTLED) { Source::Settled } else { Source::Amount },
        )
    });
    let one_side = |column: &usize| {
        let figures = table.figures(*column);
        // "Payment amount" is every row's amount if there is no column for the other direction.
        let is_signed = figures.is_negative || is(*column, &names::AMOUNT);
        let side = |columns: &[usize]| columns.contains(column).then_some(*column);
        (
            if is_signed { Amounts::Single(figures) } else { pair(table, side(outs), side(ins)) },
            Source::OneSide,
        )
    };
    let lone = outs.iter().chain(ins).filter(|_| outs.is_empty() || ins.is_empty());
    pairs.chain(singles).chain(lone.map(one_side)).collect()
}

fn by_look(table: &Table) -> Vec<(Amounts, Source)> {
    let columns = unnamed(table);
    let mut found = Vec::new();
    for (at, one) in columns.iter().enumerate() {
        let others = columns[at + 1..].iter().filter(|other| are_pair(table, *one, **other));
        found.extend(
            others.map(|other| (pair(table, Some(*one), Some(*other)), Source::UnnamedPair)),
        );
        found.push((Amounts::Single(table.figures(*one)), Source::Unnamed));
    }
    found
}

/// The unnamed columns of figures, without ids.
pub fn unnamed(table: &Table) -> Vec<usize> {
    let all = table.with_role(Role::Unnamed);
    let money: Vec<usize> = all
        .iter()
        .copied()
        .filter(|column| table.profiles.columns[*column].looks_like_money())
        .collect();
    let can_be_money = |column: &usize| {
        let mut cells = table
            .sample()
            .iter()
            .map(|row| row.cell(*column))
            .filter(|cell| !cell.is_empty())
            .peekable();
        let is_plain = cells.peek().is_some()
            && cells.all(|cell| cell.len() <= 9 && (cell == "0" || !cell.starts_with('0')));
        // Round deposits can fill a column of their own beside the payments.
        is_plain && (money.is_empty() || money.iter().any(|other| are_pair(table, *column, *other)))
    };
    all.into_iter()
        .filter(|column| money.contains(column) || can_be_money(column))
        .take(MAX_UNNAMED)
        .collect()
}

/// Whether most rows have a figure in one of the two columns, and none in both.
fn are_pair(table: &Table, one: usize, other: usize) -> bool {
    let rows = table.sample();
    let count = |wanted: (bool, bool)| {
        rows.iter().filter(|row| (row.has_figure(one), row.has_figure(other)) == wanted).count()
    };
    let (first, second) = (count((true, false)), count((false, true)));
    first > 0 && second > 0 && (first + second) * 10 >= rows.len() * 7 && count((true, true)) == 0
}

/// What the column's name says, or a column of other currencies right after it.
fn is_in_own_currency(table: &Table, amounts: Amounts) -> Option<bool> {
    let columns = &table.profiles.columns;
    let named = amounts.columns().find_map(|column| columns[column].currency());
    let next = amounts.columns().last().and_then(|column| columns.get(column + 1)).filter(|next| {
        table.currency.is_some_and(|own| own != next.index)
            && next.is(&names::CURRENCY)
            && !next.is(&names::OTHER_FIGURE)
    });
    let is_foreign = next.is_some_and(|next| {
        next.distinct.iter().flatten().any(|value| !scope::is_own(value, table.context))
    });
    named.map(|currency| currency.can_be(table.context.currency)).or(is_foreign.then_some(false))
}
