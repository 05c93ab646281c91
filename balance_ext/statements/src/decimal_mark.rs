//! Decides whether a file's decimal mark is the point or the comma.

use crate::DecimalMark::{self, Comma, Point};
use crate::number::{Number, Shape};
use crate::text::quote;
use crate::{Context, Problem};

/// What a run of amounts shows about its decimal mark.
#[derive(Clone, Copy, Default)]
pub struct Marks<'a> {
    points: usize,
    commas: usize,
    has_whole: bool,
    has_third_place: bool,
    /// The first cell such as `1.234`.
    unclear: Option<(&'a str, DecimalMark)>,
}

impl<'a> Marks<'a> {
    pub fn of(cells: impl Iterator<Item = &'a str>) -> Self {
        let mut marks = Self::default();
        for (cell, number) in cells.filter_map(|cell| Some((cell, Number::parse(cell)?))) {
            match number.shape {
                Shape::Needs(Point) => marks.points += 1,
                Shape::Needs(Comma) => marks.commas += 1,
                Shape::Whole => marks.has_whole |= !number.is_zero(),
                Shape::Either(mark) => {
                    marks.has_third_place |= number.has_third_place();
                    marks.unclear = marks.unclear.or(Some((cell, mark)));
                }
            }
            if marks.points + marks.commas >= 1000 {
                break;
            }
        }
        marks
    }

    /// The mark that most amounts need.
    pub fn needed(self) -> Option<DecimalMark> {
        (self.points + self.commas > 0).then_some(if self.commas > self.points {
            Comma
        } else {
            Point
        })
    }

    /// The mark, or `None` if no amount depends on it.
    pub fn settle(
        self,
        remembered: Option<DecimalMark>,
        is_comma_separated: bool,
        context: &Context,
    ) -> Result<Option<DecimalMark>, Problem> {
        let known = context.mapping.decimal_mark.or(self.needed());
        let Some((cell, mark)) = self.unclear.filter(|_| known.is_none()) else {
            return Ok(known);
        };
        let groups = match (context.places, mark) {
            (0, _) => true,
            (3.., Point) if !self.has_whole => return Ok(Some(Point)),
            (3.., _) => false,
            (_, Comma) => is_comma_separated || self.has_whole || self.has_third_place,
            (_, Point) => self.has_whole && !is_comma_separated,
        };
        let (other, written, unwritten) =
            if mark == Point { (Comma, '.', ',') } else { (Point, ',', '.') };
        remembered.or(groups.then_some(other)).map(Some).ok_or_else(|| {
            Problem::ambiguous(
                format!("In {} the \"{written}\" may be a thousands separator or the decimal mark.", quote(cell)),
                format!("Pass mapping {{\"decimal_mark\": \"{unwritten}\"}} if it separates thousands, or {{\"decimal_mark\": \"{written}\"}} if not."),
            )
        })
    }
}
