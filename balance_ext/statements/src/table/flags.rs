//! Finds the column that marks rows as debit or credit.

use super::money::{Amounts, Figures, Flags, Signs};
use super::profile::Profile;
use super::{Table, names, values};
use crate::number::Direction::{self, In, Out};

/// The column with the most rows marked, even if it leaves some unmarked.
pub fn find<'a>(table: &Table<'a>, amount: Figures) -> Option<Flags<'a>> {
    let read = |column: &Profile<'a>| {
        let distinct = column.distinct.as_deref().unwrap_or_default();
        let mut meanings = values::directions(distinct);
        // Where only one side is marked, as with "CR", a blank is the other side.
        if let Some(&(_, marked)) = meanings.first().filter(|(_, first)| {
            meanings.len() == distinct.len() && meanings.iter().all(|(_, other)| other == first)
        }) {
            meanings.push(("", if marked == In { Out } else { In }));
        }
        Flags { column: column.index, meanings }
    };
    if let Some(given) = table.given.direction {
        return given.map(|column| read(&table.profiles.columns[column]));
    }
    let is_credible = |column: &&Profile| {
        let distinct = column.distinct.as_deref().unwrap_or_default();
        // A lone letter may as well mean "cleared" or "card".
        let is_lone_letter = matches!(distinct, [letter] if letter.len() == 1);
        let is_beside = column.title.is_empty()
            && column.index.abs_diff(amount.column) == 1
            && distinct != ["-"];
        let follows_balance = column.index > 0
            && table.profiles.columns[column.index - 1].is(&names::BALANCE)
            && column.index - 1 != amount.column;
        let is_repeated = follows_balance
            && table.profiles.columns[..column.index].iter().any(|other| {
                !values::directions(other.distinct.as_deref().unwrap_or_default()).is_empty()
            });
        !is_repeated
            && !column.is(&names::BALANCE)
            && !column.is(&names::DESCRIPTION)
            && (!is_lone_letter || is_beside || (column.is(&names::DIRECTION) && distinct != ["-"]))
    };
    let marked =
        |flags: &Flags| table.sample.iter().filter(|row| flags.read(**row).is_some()).count();
    let candidates = table
        .profiles
        .columns
        .iter()
        .filter(is_credible)
        .map(read)
        .filter(|flags| marked(flags) > 0);
    // Blanks say least, so a column without them goes first.
    candidates
        .rev()
        .max_by_key(|flags| (marked(flags), table.profiles.columns[flags.column].filled))
}

/// How many rows with this mark are positive, and how many negative.
pub fn count(
    table: &Table,
    amount: Figures,
    flags: &Flags,
    direction: Direction,
) -> (usize, usize) {
    let marked = table.profiles.rows.iter().filter(|row| flags.read(**row) == Some(direction));
    let numbers =
        marked.filter_map(|row| amount.read(*row).ok()?).filter(|(value, _)| !value.is_zero());
    numbers.take(1000).fold((0, 0), |(positive, negative), (_, number)| {
        (positive + usize::from(!number.minus), negative + usize::from(number.minus))
    })
}

/// Flags decide where the amounts carry no sign of their own.
pub fn signs<'a>(table: &Table<'a>, amounts: Amounts) -> Signs<'a> {
    let Amounts::Single(amount) = amounts else {
        return Signs::AsWritten;
    };
    let decides = |flags: &Flags| {
        let marked = table.sample.iter().filter(|row| flags.read(**row).is_some()).count();
        let (outs, ins) = (count(table, amount, flags, Out), count(table, amount, flags, In));
        let has_minus = || {
            table.profiles.rows.iter().any(|row| {
                amount.read(*row).is_ok_and(|read| read.is_some_and(|(_, number)| number.minus))
            })
        };
        let is_given = table.given.direction.is_some();
        // A few negative amounts among flagged ones are reversals.
        (is_given || marked * 4 >= table.sample.len() * 3)
            && ((outs.0 > outs.1 && ins.0 > ins.1) || !has_minus())
    };
    find(table, amount).filter(decides).map_or(Signs::AsWritten, Signs::Flagged)
}
