//! The HTML and XML tables that many banks hand out as `.xls`.

use super::grid::Grid;
use crate::markup::{Token, Tokens};
use crate::{Context, Problem};

const MAX_SPAN: usize = 100;

pub fn read(text: &str, context: &Context) -> Result<Grid, Problem> {
    let mut grid = Grid::default();
    // The open cell's text, and how many more columns it covers.
    let (mut cell, mut row_line): (Option<(String, usize)>, u32) = (None, 1);
    for (index, (line, token)) in Tokens::new(text).enumerate() {
        context.step(index);
        let (name, attributes) = match token {
            Token::Open { name, attributes } => (name.to_ascii_lowercase(), Some(attributes)),
            Token::Close(name) => (name.to_ascii_lowercase(), None),
            Token::Text(text) => {
                cell.iter_mut().for_each(|(cell, _)| cell.push_str(&text));
                continue;
            }
        };
        let is_cell = matches!(name.as_str(), "td" | "th" | "cell");
        if !is_cell && !matches!(name.as_str(), "tr" | "row" | "table") {
            if let (Some((cell, _)), "br" | "p" | "div") = (&mut cell, name.as_str()) {
                cell.push(' ');
            }
            continue;
        }
        if let Some((text, more)) = cell.take() {
            grid.push_cell(&text);
            (0..more).for_each(|_| grid.push_cell(""));
        }
        if !is_cell {
            grid.end_record(row_line, context)?;
            row_line = line;
        } else if let Some(attributes) = attributes {
            let number = |name: &str| {
                let value = attributes
                    .to_ascii_lowercase()
                    .split_once(name)?
                    .1
                    .trim_start_matches(['=', '"', '\'', ' '])
                    .to_owned();
                value
                    .split(|letter: char| !letter.is_ascii_digit())
                    .next()?
                    .parse::<usize>()
                    .ok()
                    .filter(|count| *count <= MAX_SPAN)
            };
            (grid.width_so_far() + 1..number("ss:index").unwrap_or(0))
                .for_each(|_| grid.push_cell(""));
            let more =
                number("colspan").map(|span| span.saturating_sub(1)).or(number("mergeacross"));
            cell =
                Some((String::new(), more.filter(|_| grid.width_so_far() < MAX_SPAN).unwrap_or(0)));
        }
    }
    if cell.is_some() {
        return Err(Problem::cut_short());
    }
    Ok(grid)
}
