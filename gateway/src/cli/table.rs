//! Lines up text in columns.

use unicode_width::UnicodeWidthStr;

/// A cell wider than this overflows its column instead of widening every row.
const WIDEST: usize = 60;

/// A cell may hold several lines. Columns of numbers are aligned right.
pub fn table(header: Option<Vec<String>>, rows: &[Vec<String>]) -> String {
    let columns = rows.iter().map(Vec::len).max().unwrap_or_default();
    let layout: Vec<(usize, bool)> = (0..columns)
        .map(|index| {
            let cells = || rows.iter().filter_map(|row| row.get(index));
            let title = header.as_ref().and_then(|header| header.get(index));
            let lines = cells().chain(title).flat_map(|cell| cell.lines());
            let width = lines.map(UnicodeWidthStr::width).max().unwrap_or_default();
            let is_numeric = cells().flat_map(|cell| cell.lines()).all(is_number);
            (width.min(WIDEST), is_numeric)
        })
        .collect();

    let rule = layout.iter().map(|(width, _)| "─".repeat(*width)).collect();
    let heading = header.map(|header| [header, rule]);
    let mut lines = Vec::new();
    for row in heading.iter().flatten().chain(rows) {
        let cells: Vec<Vec<&str>> = row.iter().map(|cell| cell.lines().collect()).collect();
        for line in 0..cells.iter().map(Vec::len).max().unwrap_or_default().max(1) {
            let parts = cells.iter().zip(&layout).map(|(cell, (width, is_numeric))| {
                let text = cell.get(line).copied().unwrap_or_default();
                let padding = " ".repeat(width.saturating_sub(text.width()));
                match is_numeric {
                    true => padding + text,
                    false => format!("{text}{padding}"),
                }
            });
            lines.push(parts.collect::<Vec<_>>().join("  ").trim_end().to_owned());
        }
    }
    lines.join("\n")
}

/// Such as `-12.50` or `12.50 EUR`. An empty cell does not count against its column.
fn is_number(text: &str) -> bool {
    let (number, currency) = text.split_once(' ').unwrap_or((text, ""));
    let digits = number.strip_prefix('-').unwrap_or(number);
    digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
        && currency.bytes().all(|byte| byte.is_ascii_uppercase())
}
