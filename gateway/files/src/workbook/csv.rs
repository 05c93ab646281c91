//! Writes cells as CSV, with dates as ISO and numbers as they were typed.

use calamine::Data;

use super::damaged;
use crate::{MAX_BYTES, Problem};

const MAX_COLUMNS: u32 = 200;
/// The rows of an Excel sheet.
const MAX_SHEET_ROWS: u32 = 1 << 20;

#[derive(Default)]
pub struct Csv {
    text: String,
    /// The current sheet's rows, each with its count of separators.
    rows: Vec<(String, u32)>,
    size: usize,
}

impl Csv {
    pub fn start_sheet(&mut self, name: &str, sheets: usize) {
        self.end_sheet();
        if sheets > 1 {
            self.text.extend(["\u{c}sheet: ", &name.replace(char::is_control, " "), "\n"]);
        }
    }

    /// Pads the rows to one width, as a spreadsheet does.
    fn end_sheet(&mut self) {
        let width = self.rows.iter().map(|(_, separators)| *separators).max().unwrap_or(0);
        for (row, separators) in self.rows.drain(..) {
            let padding =
                if row.is_empty() || self.text.len() > MAX_BYTES { 0 } else { width - separators };
            self.text.extend([row.as_str(), &",".repeat(padding as usize), "\n"]);
        }
    }

    pub fn finish(mut self) -> String {
        self.end_sheet();
        self.text
    }

    pub fn push(&mut self, (row, column): (u32, u32), value: &Data) -> Result<(), Problem> {
        let value = written(value);
        if value.is_empty() {
            return Ok(());
        }
        if column >= MAX_COLUMNS || row >= MAX_SHEET_ROWS {
            return Err(Problem::too_large(format!(
                "{MAX_COLUMNS} columns and {MAX_SHEET_ROWS} rows"
            )));
        }
        let rows = self.rows.len().max(row as usize + 1);
        self.size += rows - self.rows.len();
        self.rows.resize_with(rows, Default::default);
        let (text, separators) = &mut self.rows[row as usize];
        let gap = column
            .checked_sub(*separators)
            .filter(|gap| *gap > 0 || text.is_empty())
            .ok_or_else(|| damaged(()))?;
        text.extend([",".repeat(gap as usize), value.clone()]);
        *separators = column;
        self.size += gap as usize + value.len();
        if self.size > MAX_BYTES {
            return Err(Problem::too_large(format!("{} MB of text", MAX_BYTES >> 20)));
        }
        Ok(())
    }
}

fn written(value: &Data) -> String {
    match value {
        Data::Float(number) => decimal(*number),
        Data::DateTime(moment) if moment.is_datetime() && (0.0..3e6).contains(&moment.as_f64()) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let (date, time) = (
                format!("{year:04}-{month:02}-{day:02}"),
                format!("{hour:02}:{minute:02}:{second:02}"),
            );
            match () {
                _ if moment.as_f64() < 1.0 => time,
                _ if time == "00:00:00" => date,
                _ => format!("{date} {time}"),
            }
        }
        other => {
            let text = other.to_string().replace(char::is_control, " ");
            if text.contains([',', '"']) {
                format!("\"{}\"", text.replace('"', "\"\""))
            } else {
                text
            }
        }
    }
}

/// The 15 digits that a spreadsheet keeps, without the noise of binary fractions beyond them.
fn decimal(number: f64) -> String {
    let shown = format!("{number:.14e}").parse::<f64>().unwrap_or(number);
    // Subtraction leaves noise within the 15 digits too, but no amount has nine places.
    let text = format!("{shown:.9}").parse::<f64>().unwrap_or(shown).to_string();
    // A fourth place says that the point of 1.234 does not group thousands.
    if text.split_once('.').is_some_and(|(_, places)| places.len() == 3) {
        text + "0"
    } else {
        text
    }
}
