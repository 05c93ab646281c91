//! Rows copied from a page, with only spaces between date, text, amount and balance.

use super::grid::Grid;
use crate::date::Written;
use crate::number::{Number, Shape};
use crate::text::start;
use crate::{Context, Problem};

/// The table, or `None` if fewer than two lines look like rows.
pub fn read(text: &str, context: &Context) -> Result<Option<Grid>, Problem> {
    if text.lines().take(200).filter_map(cells).filter(|cells| cells.len() > 2).count() < 2 {
        return Ok(None);
    }
    let (mut grid, mut has_signs) = (Grid::default(), false);
    for (line, text) in (1..).zip(text.lines()) {
        let cells = cells(text.trim()).unwrap_or_else(|| vec![text]);
        has_signs |= cells
            .get(2)
            .and_then(|cell| Number::parse(cell))
            .is_some_and(|number| number.minus || number.plus || number.direction.is_some());
        cells.into_iter().for_each(|cell| grid.push_cell(cell));
        grid.end_record(line, context)?;
    }
    if !has_signs && context.mapping.sign.is_none() {
        return Err(Problem::ambiguous(
            "The rows are set apart by spaces and the amounts have no sign, so money in and money out cannot be told apart.",
            "Download the transactions as CSV or OFX. If all rows go one way, pass mapping {\"sign\": \"money_out\"} or {\"sign\": \"money_in\"}.",
        ));
    }
    Ok(Some(grid))
}

/// The date, the text and up to two figures of a line that starts with a date.
fn cells(line: &str) -> Option<Vec<&str>> {
    let line = line.trim();
    let (date, _) =
        Written::find_all(start(line, 40)).next().filter(|(range, _)| range.start == 0)?;
    // After a day of one digit a letter may be its second, so it stays with the date, which then fails.
    let is_cut = line[..date.end].bytes().rev().take_while(u8::is_ascii_digit).count() == 1;
    let rest = line[date.end..].trim_start_matches(|next: char| is_cut && next.is_alphabetic());
    let (date, mut text) = line.split_at(line.len() - rest.len());
    let mut figures = Vec::new();
    while let Some((before, figure)) = last_figure(text).filter(|_| figures.len() < 2) {
        figures.insert(0, figure);
        text = before;
    }
    Some([vec![date, text], figures].concat())
}

/// Splits off an amount with decimals, with the sign or currency beside it.
fn last_figure(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_end();
    let starts = text.rmatch_indices(' ').map(|(at, _)| at).take(4);
    let is_figure = |at: &usize| {
        let figure = &text[at + 1..];
        // A dash between spaces is punctuation, and a number before a space may end the text.
        let has_one_number = figure
            .split(' ')
            .filter(|word| word.contains(|letter: char| letter.is_ascii_digit()))
            .count()
            == 1;
        has_one_number
            && !figure.starts_with("- ")
            && Number::parse(figure).is_some_and(|number| number.shape != Shape::Whole)
    };
    let at = starts.filter(is_figure).last()?;
    // In "-1 234,56" the space groups thousands.
    let grouped = text[..at].rfind(' ').filter(|before| {
        text[before + 1..].starts_with(['-', '+', '−'])
            && Number::parse(&text[before + 1..]).is_some()
    });
    Some(text.split_at(grouped.unwrap_or(at)))
}
