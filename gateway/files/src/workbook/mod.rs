//! XLSX and XLS workbooks as CSV. Each of several sheets starts with a form feed
//! and `sheet: NAME`, and a row keeps its number as its line.

mod csv;
mod limits;

use std::io::Cursor;

use calamine::{Reader, SheetType, SheetVisible, Xlsx};

use crate::Problem;
use csv::Csv;
use limits::{check_unpacked_size, open_xls};

pub fn is_workbook(bytes: &[u8]) -> bool {
    is_zip(bytes) || bytes.starts_with(&[0xd0, 0xcf, 0x11, 0xe0])
}

fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

pub fn to_csv(bytes: &[u8]) -> Result<String, Problem> {
    let mut csv = Csv::default();
    if is_zip(bytes) {
        check_unpacked_size(bytes)?;
        let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
        let names = visible_sheets(&workbook);
        for name in &names {
            csv.start_sheet(name, names.len());
            // Cell by cell, because a range would allocate every empty cell between two far ones.
            let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
            while let Some(cell) = cells.next_cell().map_err(damaged)? {
                csv.push(cell.get_position(), &cell.get_value().clone().into())?;
            }
        }
    } else {
        let mut workbook = open_xls(bytes)?;
        let names = visible_sheets(&workbook);
        for name in &names {
            csv.start_sheet(name, names.len());
            let range = workbook.worksheet_range(name).map_err(damaged)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                csv.push((top + row as u32, left + column as u32), value)?;
            }
        }
    }
    Ok(csv.finish())
}

pub fn damaged<Error>(_: Error) -> Problem {
    Problem::unreadable(
        "The file is no readable XLSX or XLS workbook. It may be a ZIP archive, damaged, or protected by a password.",
    )
}

fn visible_sheets<'a>(workbook: &impl Reader<Cursor<&'a [u8]>>) -> Vec<String> {
    let sheets = workbook.sheets_metadata().iter();
    let shown = sheets.filter(|sheet| {
        sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
    });
    shown.map(|sheet| sheet.name.clone()).collect()
}
