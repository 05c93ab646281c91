//! A workbook of several sheets, which arrives as CSV with a line before each sheet.

use super::{holds_table, read_grid, separated};
use crate::accounts::choose_account;
use crate::section::Section;
use crate::{Context, Mapping, Problem};

pub const MARKER: &str = "\u{c}sheet: ";
pub const MAX_SHEETS: usize = 100;

pub fn is_workbook(text: &str) -> bool {
    text.starts_with(MARKER)
}

/// Sheets of transactions may be different accounts, so one is read at a time.
pub fn read(text: &str, context: &Context) -> Result<Section, Problem> {
    let mut tables = Vec::new();
    for (index, sheet) in text.split(MARKER).skip(1).enumerate() {
        if index == MAX_SHEETS {
            return Err(Problem::too_large(format!("{MAX_SHEETS} sheets")));
        }
        let (name, cells) = sheet.split_once('\n').unwrap_or((sheet, ""));
        if let Some(grid) = separated::read(cells, context)?.filter(holds_table) {
            let records = grid.records();
            let has_header =
                records.iter().take(200).any(|record| super::header::is_named_header(*record));
            let has_rows =
                records.iter().take(200).any(|record| super::header::is_transaction(*record));
            tables.push((name, cells, (has_rows, has_header)));
        }
    }
    let best = tables.iter().map(|(.., rank)| *rank).max();
    tables.retain(|(.., rank)| Some(*rank) == best);
    let several = tables.len() > 1;
    let chosen = if several {
        choose_account(tables.iter().map(|(name, ..)| *name), context)?
    } else {
        None
    };
    let mapping = Mapping {
        account: context.mapping.account.clone().filter(|_| !several),
        ..context.mapping.clone()
    };
    let context = Context { mapping: &mapping, ..*context };
    tables.retain(|(name, ..)| crate::accounts::is_chosen(Some(name), chosen.as_deref()));
    let cells: String = tables.iter().map(|(_, cells, _)| *cells).collect();
    let mut section = read_grid(
        &separated::read(&cells, &context)?.ok_or_else(Problem::no_transactions)?,
        &context,
    )?;
    section.mapping.account = chosen.or(section.mapping.account);
    Ok(section)
}
