//! Faults in a table that are harmless if the balances around them add up.

use std::ops::RangeInclusive;

use crate::Problem;

/// Lines come in order, so the first doubt and the last bound all others.
#[derive(Default)]
pub struct Doubts {
    first: Option<(u32, Problem)>,
    last: Option<(u32, Problem)>,
}

impl Doubts {
    pub fn add(&mut self, line: u32, problem: Problem) {
        *(if self.first.is_none() { &mut self.first } else { &mut self.last }) =
            Some((line, problem));
    }

    /// Fails on a doubt outside the lines that the balances prove.
    pub fn settle(self, proved: Option<RangeInclusive<u32>>) -> Result<(), Problem> {
        let is_open =
            |(line, _): &(u32, Problem)| proved.as_ref().is_none_or(|lines| !lines.contains(line));
        self.first
            .into_iter()
            .chain(self.last)
            .find(is_open)
            .map_or(Ok(()), |(_, problem)| Err(problem))
    }
}
