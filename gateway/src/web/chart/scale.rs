//! Where an amount falls on a chart, in percent of its height.

use rust_decimal::Decimal;

const MOST_STEPS: i64 = 4;

/// An axis that includes zero and ends on round numbers.
pub struct Scale {
    low: Decimal,
    high: Decimal,
    step: Decimal,
}

impl Scale {
    pub fn covering(amounts: impl Iterator<Item = Decimal>) -> Scale {
        let widen = |(low, high): (Decimal, Decimal), amount| (low.min(amount), high.max(amount));
        let (low, high) = amounts.fold((Decimal::ZERO, Decimal::ZERO), widen);
        let least = high / Decimal::from(MOST_STEPS) - low / Decimal::from(MOST_STEPS);
        let round = (0..28).flat_map(|power| [1, 2, 5].map(|first| first * 10_i128.pow(power)));
        let step = round.map(Decimal::from).find(|step| *step >= least).unwrap_or(least);
        let low = (low / step).floor() * step;
        Scale { low, high: ((high / step).ceil() * step).max(low + step), step }
    }

    pub fn percent_from_top(&self, amount: Decimal) -> Decimal {
        percent(self.high - amount, self.high - self.low)
    }

    pub fn ticks(&self) -> impl Iterator<Item = Decimal> {
        let next = |tick: &Decimal| (*tick < self.high).then(|| tick + self.step);
        std::iter::successors(Some(self.low), next)
    }
}

/// Within 0 to 100, and 0 of nothing.
pub fn percent(part: Decimal, whole: Decimal) -> Decimal {
    let share = part.checked_div(whole).unwrap_or_default().clamp(Decimal::ZERO, Decimal::ONE);
    (share * Decimal::ONE_HUNDRED).round_dp(2).normalize()
}

/// A round number in few letters, such as 2.5k.
pub fn short(tick: Decimal) -> String {
    let units = [(12, "T"), (9, "B"), (6, "M"), (3, "k")];
    let units = units.map(|(power, unit)| (Decimal::from(10_i64.pow(power)), unit));
    let unit = units.into_iter().find(|(size, _)| tick.abs() >= *size);
    let (size, unit) = unit.unwrap_or((Decimal::ONE, ""));
    format!("{}{unit}", (tick / size).normalize())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_holds_zero_and_every_amount() {
        for (amounts, ticks) in [
            (vec![], "0 1"),
            (vec![0, 0], "0 1"),
            (vec![1_200, 1_900], "0 500 1k 1.5k 2k"),
            (vec![-30, 45], "-40 -20 0 20 40 60"),
            (vec![-7_000_000], "-8M -6M -4M -2M 0"),
        ] {
            let scale = Scale::covering(amounts.into_iter().map(Decimal::from));
            assert_eq!(scale.ticks().map(short).collect::<Vec<_>>().join(" "), ticks);
        }
    }
}
