//! Fills in `{…}` in questions and labels: dates that move with today, and ids in the books.

use std::collections::BTreeMap;

use balance_core::{Date, Interval, Month};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;

#[derive(Clone, Serialize, Deserialize)]
pub struct Facts {
    pub today: Date,
    pub ids: BTreeMap<String, i64>,
}

impl Facts {
    pub fn fill(&self, value: &mut Value) -> Result<()> {
        match value {
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.fill(item))?,
            Value::Object(fields) => fields.values_mut().try_for_each(|field| self.fill(field))?,
            Value::String(text) => {
                let name = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
                *value = match name.and_then(|name| self.ids.get(name)) {
                    Some(id) => (*id).into(),
                    None => self.fill_text(text)?.into(),
                };
            }
            _ => {}
        }
        Ok(())
    }

    pub fn fill_text(&self, text: &str) -> Result<String> {
        let mut pieces = text.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece.split_once('}').ok_or(format!("{text}: a {{ is open"))?;
            let id = self.ids.get(name).map(i64::to_string);
            filled += &id.or_else(|| self.date(name)).ok_or(format!("{{{name}}} is unknown"))?;
            filled += rest;
        }
        Ok(filled)
    }

    /// A unit with an optional count of steps from today, such as `month-1`.
    fn date(&self, name: &str) -> Option<String> {
        let (unit, steps) = name.split_at(name.find(['+', '-']).unwrap_or(name.len()));
        let steps: i32 = if steps.is_empty() { 0 } else { steps.parse().ok()? };
        let month = Month::of(self.today).plus(steps);
        let quarter = Month::of(self.today.start_of(Interval::Quarter, 1)).plus(3 * steps);
        let weekday = i32::from(self.today.civil().weekday().to_monday_zero_offset());
        let monday = self.today.plus_days(7 * steps - weekday);
        Some(match unit {
            "today" => self.today.plus_days(steps).to_string(),
            "monday" => monday.to_string(),
            "sunday" => monday.plus_days(6).to_string(),
            "month" => month.to_string(),
            "month_end" => month.last_day().to_string(),
            "month_name" => month.first_day().civil().strftime("%B").to_string(),
            "months" => self.today.plus_months(steps).to_string(),
            "quarter" => quarter.first_day().to_string(),
            "quarter_end" => quarter.plus(2).last_day().to_string(),
            "year" => (i32::from(self.today.civil().year()) + steps).to_string(),
            _ => return None,
        })
    }
}
