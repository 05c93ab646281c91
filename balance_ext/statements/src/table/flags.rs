//! Finds the column that marks rows as debit or credit.

use super::money::{Amounts, Figures, Flags, Signs};
use super::profile::Profile;
use super::{Table, names, values};
use crate::number::Direction::{self, In, Out};

/// The column with the most rows marked, even if it leaves some unmarked.
pub fn find<'a>(table: &Table<'a>, amount: Figures) -> Option<Flags<'a>> {
    let columns = &table.profiles.columns;
    if let Some(given) = table.given.direction {
        return given.map(|column| read(table, &columns[column], true));
    }
    let marked =
        |flags: &Flags| table.sample().iter().filter(|row| flags.read(**row).is_some()).count();
    let candidates = columns.iter().filter(|column| is_credible(table, column, amount));
    let mut found: Vec<Flags> = candidates
        .map(|column| read(table, column, column.is(&names::DIRECTION)))
        .filter(|flags| marked(flags) > 0)
        .collect();
    // A second column of marks, right after the balance, is the balance's.
    if found.len() > 1 && found.iter().any(|flags| flags.column == amount.column + 1) {
        found.retain(|flags| {
            flags.column.checked_sub(1).is_none_or(|before| !columns[before].is(&names::BALANCE))
        });
    }
    // Blanks say least, so a column without them goes first.
    found.into_iter().rev().max_by_key(|flags| {
        (
            marked(flags),
            columns[flags.column].filled,
            flags.meanings.iter().filter(|(value, _)| !value.is_empty()).count(),
        )
    })
}

fn read<'a>(table: &Table, column: &Profile<'a>, is_named: bool) -> Flags<'a> {
    let distinct = column.distinct.as_deref().unwrap_or_default();
    let mut meanings = values::directions(distinct, is_named);
    // Where only one side is marked, as with "CR", a blank is the other side.
    for (marked, blank) in [(In, Out), (Out, In)] {
        if !distinct.is_empty()
            && meanings.len() == distinct.len()
            && meanings.iter().all(|(_, direction)| *direction == marked)
        {
            meanings.push(("", blank));
        }
    }
    if table.context.is_liability {
        meanings.extend(
            distinct.iter().filter_map(|value| Some((*value, values::card_direction(value)?))),
        );
    }
    Flags { column: column.index, meanings }
}

fn is_credible(table: &Table, column: &Profile, amount: Figures) -> bool {
    let is_beside = column.title.is_empty() && column.index.abs_diff(amount.column) == 1;
    match column.distinct.as_deref() {
        _ if column.is(&names::BALANCE) || table.columns.description == [column.index] => false,
        None | Some(["-"]) => false,
        // A lone letter may as well mean "cleared" or "card".
        Some([letter]) if letter.len() == 1 => is_beside || column.is(&names::DIRECTION),
        Some(_) => true,
    }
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
        let marked = table.sample().iter().filter(|row| flags.read(**row).is_some()).count();
        let (outs, ins) = (count(table, amount, flags, Out), count(table, amount, flags, In));
        let has_minus = || {
            table.profiles.rows.iter().any(|row| {
                amount.read(*row).is_ok_and(|read| read.is_some_and(|(_, number)| number.minus))
            })
        };
        let is_given = table.given.direction.is_some();
        // A few negative amounts among flagged ones are reversals.
        (is_given || marked * 4 >= table.sample().len() * 3)
            && ((outs.0 > outs.1 && ins.0 > ins.1) || !has_minus())
    };
    find(table, amount).filter(decides).map_or(Signs::AsWritten, Signs::Flagged)
}
