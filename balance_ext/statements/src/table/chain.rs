//! Follows running balances from row to row.

use std::collections::HashMap;

use jiff::civil::Date;
use rust_decimal::Decimal;

use crate::BalanceCheck;
use crate::number::negate;

/// A booked row, or a balance on a row of its own.
#[derive(Clone, Copy)]
pub struct Step {
    pub line: u32,
    pub date: Option<Date>,
    pub amount: Decimal,
    /// After the amount.
    pub balance: Option<Decimal>,
}

/// The outcome of following the steps in one order.
#[derive(Clone, Copy)]
pub struct Chain {
    /// How many balances follow from the one before, over an amount that is not zero.
    pub held: usize,
    pub broken: usize,
    pub check: BalanceCheck,
    pub opening: Option<Decimal>,
    pub closing: Option<Decimal>,
    /// Whether the balances are read with the opposite sign, as debt.
    pub is_inverse: bool,
    pub is_newest_first: bool,
}

impl Chain {
    /// Whether most balances bear the amounts out.
    pub fn is_evidence(&self) -> bool {
        self.held > self.broken
    }

    fn follow<'a>(
        steps: impl Iterator<Item = &'a Step>,
        is_inverse: bool,
        is_newest_first: bool,
    ) -> Self {
        let mut chain = Self {
            held: 0,
            broken: 0,
            check: BalanceCheck::NoBalances,
            opening: None,
            closing: None,
            is_inverse,
            is_newest_first,
        };
        let mut moved = Decimal::ZERO;
        for step in steps {
            moved += step.amount;
            let Some(found) =
                step.balance.map(|balance| if is_inverse { negate(balance) } else { balance })
            else {
                continue;
            };
            match chain.closing.map(|before| before + moved) {
                None => chain.opening = Some(found - moved),
                Some(expected) if expected == found => chain.held += usize::from(!moved.is_zero()),
                Some(expected) => {
                    if chain.broken == 0 {
                        chain.check =
                            BalanceCheck::Mismatch { expected, found, line: Some(step.line) };
                    }
                    chain.broken += 1;
                }
            }
            if chain.closing.is_some() && chain.broken == 0 {
                chain.check = BalanceCheck::Passed;
            }
            (chain.closing, moved) = (Some(found), Decimal::ZERO);
        }
        chain.closing = chain.closing.map(|balance| balance + moved);
        chain
    }

    /// The best reading of the steps, which are in the file's order. Ties go to
    /// the order of the dates, and to `prefers_inverse`.
    pub fn best(steps: &[Step], prefers_inverse: bool) -> Self {
        let mut dates = steps.iter().filter_map(|step| step.date);
        let is_newest_first =
            dates.next().zip(dates.next_back()).is_some_and(|(first, last)| first > last);
        let in_order = |is_reversed: bool, is_inverse: bool| match is_reversed {
            true => Self::follow(steps.iter().rev(), is_inverse, true),
            false => Self::follow(steps.iter(), is_inverse, false),
        };
        let mut best = in_order(is_newest_first, prefers_inverse);
        for is_inverse in [prefers_inverse, !prefers_inverse] {
            // One link can hold by chance against the order of the dates.
            let against_dates = || {
                Some(in_order(!is_newest_first, is_inverse)).filter(|chain| {
                    (chain.held > 1 && !is_inverse)
                        || steps.iter().all(|step| step.date == steps[0].date)
                })
            };
            let readings: [&dyn Fn() -> Option<Self>; 4] = [
                &|| Some(in_order(is_newest_first, is_inverse)),
                &against_dates,
                &|| Self::by_day(steps, is_inverse, is_newest_first),
                &|| Self::unordered(steps, is_inverse, is_newest_first),
            ];
            for reading in readings {
                if best.broken > 0
                    && let Some(chain) =
                        reading().filter(|chain| chain.is_evidence() && chain.broken < best.broken)
                {
                    best = chain;
                }
            }
        }
        best
    }

    /// For banks that repeat the day's last balance on each of its rows.
    fn by_day(steps: &[Step], is_inverse: bool, is_newest_first: bool) -> Option<Self> {
        let day = |steps: &[Step]| {
            let mut balances = steps.iter().filter_map(|step| step.balance);
            let balance = balances.next();
            let amount = steps.iter().map(|step| step.amount).sum();
            balances.all(|other| Some(other) == balance).then_some(Step {
                amount,
                balance,
                ..steps[0]
            })
        };
        let mut days = steps
            .chunk_by(|one, next| one.date == next.date)
            .map(day)
            .collect::<Option<Vec<_>>>()?;
        days.sort_by_key(|day| day.date);
        Some(Self::follow(days.iter(), is_inverse, is_newest_first))
            .filter(|chain| chain.broken == 0)
    }

    /// For rows in any order: every balance but the last is the one before some other row.
    fn unordered(steps: &[Step], is_inverse: bool, is_newest_first: bool) -> Option<Self> {
        let mut surplus: HashMap<Decimal, i32> = HashMap::new();
        for step in steps {
            let balance =
                step.balance.map(|balance| if is_inverse { negate(balance) } else { balance })?;
            *surplus.entry(balance).or_default() += 1;
            *surplus.entry(balance - step.amount).or_default() -= 1;
        }
        surplus.retain(|_, count| *count != 0);
        let with = |wanted: i32| {
            surplus.iter().find(|(_, count)| **count == wanted).map(|(balance, _)| *balance)
        };
        let (opening, closing) =
            with(-1).zip(with(1)).filter(|_| surplus.len() == 2 && steps.len() > 2)?;
        let last_day = steps.iter().map(|step| step.date).max()?;
        steps.iter().find(|step| {
            step.date == last_day
                && step.balance.map(|balance| balance.abs()) == Some(closing.abs())
        })?;
        Some(Self {
            held: steps.len() - 1,
            broken: 0,
            check: BalanceCheck::Passed,
            opening: Some(opening),
            closing: Some(closing),
            is_inverse,
            is_newest_first,
        })
    }
}
