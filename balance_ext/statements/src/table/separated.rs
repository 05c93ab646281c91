//! Finds the separator and splits text into cells. Banks break the quoting
//! rules of CSV, so a quote closes a cell only where the cell ends.

use super::grid::Grid;
use super::header::{is_named_header, is_transaction};
use crate::date::Written;
use crate::text::start;
use crate::{Context, Problem};

pub const SEPARATORS: [char; 4] = [',', '|', ';', '\t'];
/// The most bytes in a quoted cell.
const MAX_QUOTED: usize = 20_000;

/// The table, or `None` if no separator gives one.
pub fn read(text: &str, context: &Context) -> Result<Option<Grid>, Problem> {
    if let Some(separator) = find_separator(text, context) {
        return split(text, separator, true, context).map(Some);
    }
    // A spreadsheet that expects another separator saves each whole line as one quoted cell.
    if !start(text, 16_384).contains('"') {
        return Ok(None);
    }
    let unquote = |line: &str| {
        let line = line.trim_end_matches([';', ',']);
        let inner = line.strip_prefix('"').and_then(|line| line.strip_suffix('"'));
        inner.map_or(line.to_owned(), |inner| inner.replace("\"\"", "\"")) + "\n"
    };
    let text: String = text.lines().map(unquote).collect();
    find_separator(&text, context)
        .map(|separator| split(&text, separator, true, context))
        .transpose()
}

/// The separator under which the most lines show a header, or a date and an amount.
fn find_separator(text: &str, context: &Context) -> Option<char> {
    let head = start(text.trim_start_matches(|letter: char| letter.is_whitespace()), 40_000);
    let score = |separator: char| {
        // Splitting the whole text then reports the limit.
        let Ok(grid) = split(head, separator, false, context) else {
            return Some((0, separator));
        };
        let records = grid.records();
        let records = records.iter().take(120);
        let rows = records.clone().filter(|record| is_transaction(**record)).count();
        let has_header = records.clone().any(|record| is_named_header(*record));
        (rows > 0 || has_header).then_some((rows + usize::from(has_header), separator))
    };
    SEPARATORS
        .into_iter()
        .filter(|separator| head.contains(*separator))
        .filter_map(score)
        .max_by_key(|(score, _)| *score)
        .map(|(_, separator)| separator)
}

pub fn split(
    text: &str,
    separator: char,
    is_strict: bool,
    context: &Context,
) -> Result<Grid, Problem> {
    let mut grid = Grid::separated_by(separator);
    let (mut rest, mut line, mut record_line) = (text, 1, 1);
    loop {
        let opened = rest.trim_start_matches([' ', '\u{feff}']);
        // `="007"` keeps a spreadsheet from reading a number.
        let inner = opened.strip_prefix('=').unwrap_or(opened).strip_prefix('"');
        if let Some((cell, after)) = inner.and_then(|inner| quoted(inner, separator)) {
            if is_strict && cell.contains('\n') && swallows_rows(cell, separator) {
                return Err(Problem::at_line(line, "a quotation mark opens and is not closed"));
            }
            line += cell.matches('\n').count() as u32;
            if cell.contains('"') {
                grid.push_cell(&cell.replace("\"\"", "\""));
            } else {
                grid.push_cell(cell);
            }
            rest = after;
        } else {
            let end = rest
                .bytes()
                .position(|byte| byte == separator as u8 || byte == b'\n')
                .unwrap_or(rest.len());
            if is_strict && inner.is_some() && rest[..end].matches('"').count() == 1 {
                return Err(Problem::at_line(line, "a quotation mark opens and is not closed"));
            }
            grid.push_cell(&rest[..end]);
            rest = &rest[end..];
        }
        if let Some(after) = rest.strip_prefix(separator) {
            rest = after;
            continue;
        }
        grid.end_record(record_line, context)?;
        let Some(after) = rest.strip_prefix('\n') else {
            return Ok(grid);
        };
        (rest, line, record_line) = (after, line + 1, line + 1);
    }
}

/// The cell up to its closing quote, and the text from the separator on.
fn quoted(inner: &str, separator: char) -> Option<(&str, &str)> {
    let bytes = &inner.as_bytes()[..inner.len().min(MAX_QUOTED)];
    let (mut at, mut is_broken) = (0, false);
    loop {
        at += bytes
            .get(at..)?
            .iter()
            .position(|byte| *byte == b'"' || (is_broken && *byte == b'\n'))?;
        if bytes[at] == b'\n' {
            return None;
        }
        let after = inner[at + 1..].trim_start_matches(|letter| {
            letter != separator && matches!(letter, ' ' | '\r' | '\t')
        });
        if after.is_empty() || after.starts_with([separator, '\n']) {
            return Some((&inner[..at], after));
        }
        // A lone quote within the cell. Its mate may stand right before the closing one.
        let is_doubled = bytes.get(at + 1) == Some(&b'"');
        let closes_next =
            is_broken && is_doubled && inner[at + 2..].starts_with([separator, '\r', '\n']);
        if !is_doubled && inner[..at].ends_with(separator) {
            return None;
        }
        is_broken |= !is_doubled;
        at += if is_doubled && !closes_next { 2 } else { 1 };
    }
}

/// Whether the later lines of a cell are really rows of the table.
fn swallows_rows(cell: &str, separator: char) -> bool {
    cell.contains(separator)
        && cell.lines().skip(1).any(|line| {
            line.contains(separator)
                && line.split(separator).any(|cell| Written::parse(cell.trim()).is_some())
        })
}
