//! When the shares of a grant vest.

use serde::Serialize;

use crate::{Amount, Code, Date, Error, Result};

const MOST_MONTHS: i32 = 240;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Vesting {
    pub shares: Amount,
    pub start: Date,
    pub months: i32,
    pub cliff_months: i32,
    pub every_months: i32,
    /// The last day on which a tranche can vest, if the grant ends early.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<Date>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Tranche {
    pub date: Date,
    pub shares: Amount,
}

impl Vesting {
    pub fn check(&self) -> Result<()> {
        self.shares.positive("number of shares")?;
        if self.months > MOST_MONTHS {
            let message = format!("A grant vests over at most {MOST_MONTHS} months.");
            return Err(Code::TooLarge.error(message, "Check `months`: four years are 48."));
        }
        for (name, value, least) in [
            ("months", self.months, 1),
            ("cliff_months", self.cliff_months, 0),
            ("every_months", self.every_months, 1),
        ] {
            if !(least..=self.months).contains(&value) {
                return Err(Error::invalid(
                    format!("`{name}` is {value}, but must be from {least} to the grant's months."),
                    "Four years with a one-year cliff, quarterly, are 48, 12 and 3.",
                ));
            }
        }
        Date::from_number(self.start.plus_months(self.months).number()).map(drop)
    }

    /// What has vested so far is rounded down to the places of `shares`, so whole shares stay whole
    /// and the last tranche completes the grant. Those after `end` are left out.
    pub fn tranches(&self) -> Vec<Tranche> {
        let Vesting { shares, start, months, cliff_months, every_months, end } = *self;
        let vests =
            |month: &i32| month % every_months == 0 || [cliff_months, months].contains(month);
        let mut vested = 0;
        let tranche = |month: i32| {
            let before = std::mem::replace(
                &mut vested,
                shares.units() * i128::from(month) / i128::from(months),
            );
            let shares = Amount::from_units(vested - before, shares.places());
            Tranche { date: start.plus_months(month), shares }
        };
        let all = (cliff_months..=months).filter(vests).map(tranche);
        all.filter(|tranche| !tranche.shares.is_zero() && end.is_none_or(|end| tranche.date <= end))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn tranches_sum_to_the_grant_and_none_is_early(
            units in 1..10_i128.pow(12), places in 0..=8_u32, day in 0..20_000,
            (months, cliff_months, every_months) in (1..=MOST_MONTHS).prop_flat_map(|months| (Just(months), 0..=months, 1..=months)),
            lasts in 0..8_000,
        ) {
            let (shares, start) = (Amount::from_units(units, places), Date::from_number(day).unwrap());
            let vesting = Vesting { shares, start, months, cliff_months, every_months, end: None };
            prop_assert!(vesting.check().is_ok());
            let tranches = vesting.tranches();
            prop_assert_eq!(tranches.iter().map(|tranche| tranche.shares).sum::<Amount>(), shares);
            prop_assert!(tranches.iter().all(|tranche| tranche.shares.is_positive()));
            prop_assert!(tranches.is_sorted_by(|one, next| one.date < next.date));
            prop_assert!(tranches[0].date >= start.plus_months(cliff_months.max(1)));
            prop_assert_eq!(tranches.last().unwrap().date, start.plus_months(months));

            let end = start.plus_days(lasts);
            let kept = tranches.partition_point(|tranche| tranche.date <= end);
            prop_assert_eq!(&Vesting { end: Some(end), ..vesting }.tranches(), &tranches[..kept]);
        }
    }
}
