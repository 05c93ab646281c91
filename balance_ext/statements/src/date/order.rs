//! Decides whether a file writes the day, the month or the year first.

use jiff::ToSpan;
use jiff::civil::Date;

use super::Written;
use crate::DateOrder::{self, DayFirst, MonthFirst, YearFirst};
use crate::{Context, Problem};

/// Fewer days than this can fall into order by chance.
const DAYS_TO_TRUST_SORTING: usize = 4;
/// Fewer days than this within one month may as well be a monthly payment.
const DAYS_TO_TRUST_CURRENCY: usize = 5;

#[derive(Default)]
pub struct Evidence {
    /// The rows' dates, in the file's order.
    pub dates: Vec<Written>,
    /// Dates from other columns and from titles.
    pub others: Vec<Written>,
    pub remembered: Option<DateOrder>,
    pub has_decimal_comma: bool,
    pub states_currency: bool,
}

/// The order, or `None` if the dates spell themselves out. A date that does not
/// fit the order is left for the caller to report with its line.
pub fn settle(evidence: &Evidence, context: &Context) -> Result<Option<DateOrder>, Problem> {
    let Evidence { dates, others, .. } = evidence;
    if context.mapping.date_order.is_some()
        || dates.iter().all(|date| Some(*date) == date.certain().map(Written::fixed))
    {
        return Ok(context.mapping.date_order);
    }
    let read = |order: DateOrder| dates.iter().filter_map(move |date| date.read(order));
    let span = |order: DateOrder| {
        read(order)
            .min()
            .zip(read(order).max())
            .map_or(0, |(first, last)| (last - first).get_days())
    };
    let soon = context.today.saturating_add(7.days());
    let mut orders = vec![DayFirst, MonthFirst, YearFirst];

    // Two-digit years make most dates readable year first, which few countries do.
    let is_custom = ["JPY", "CNY", "KRW", "TWD", "SEK", "HUF"].contains(&context.currency);
    let readable = |order: DateOrder| read(order).count();
    let is_plausible =
        readable(YearFirst) == dates.len() && read(YearFirst).all(|date| date <= soon);
    let rivals =
        [DayFirst, MonthFirst].into_iter().filter(|order| readable(*order) * 2 >= dates.len());
    if let Some(rival) = rivals.max_by_key(|order| (readable(*order), -span(*order))).map(span) {
        let is_compact = rival > 300 && span(YearFirst) < 62;
        if is_plausible
            && is_compact
            && (is_custom || days(read(YearFirst)).len() >= DAYS_TO_TRUST_SORTING)
        {
            return Ok(Some(YearFirst));
        }
        let is_expected = is_custom || evidence.remembered == Some(YearFirst);
        let is_possible = span(YearFirst) < rival || (is_expected && span(YearFirst) == rival);
        orders.retain(|order| *order != YearFirst || (is_plausible && is_possible));
    }
    let most = orders.iter().map(|order| readable(*order)).max();
    orders.retain(|order| Some(readable(*order)) == most);
    // A remembered or returned order is reused, so one that nothing proves is not reported.
    if most == Some(dates.len())
        && orders.len() > 1
        && orders.iter().all(|order| read(*order).eq(read(orders[0])))
    {
        return Ok(None);
    }
    if most < Some(dates.len()) {
        return Ok(Some(orders[0]));
    }

    let mut narrow = |fits: &dyn Fn(DateOrder) -> bool| {
        if orders.len() > 1 && orders.iter().any(|order| fits(*order)) {
            orders.retain(|order| fits(*order));
        }
    };
    narrow(&|order| others.iter().all(|date| date.read(order).is_some()));
    narrow(&|order| order != MonthFirst || !dates.iter().all(|date| date.has_points));
    narrow(&|order| read(order).all(|date| date <= soon));
    narrow(&|order| {
        days(read(order)).len() >= DAYS_TO_TRUST_SORTING
            && (read(order).is_sorted() || read(order).rev().is_sorted())
    });
    narrow(&|order| evidence.remembered == Some(order));
    // Local custom counts only where it also puts all rows into one month.
    let custom = match context.currency {
        _ if is_custom => Some(YearFirst),
        _ if evidence.has_decimal_comma => Some(DayFirst),
        "USD" => Some(MonthFirst),
        "CAD" | "PHP" => None,
        _ => Some(DayFirst),
    };
    let enough = if evidence.has_decimal_comma || evidence.states_currency {
        3
    } else {
        DAYS_TO_TRUST_CURRENCY
    };
    narrow(&|order| custom == Some(order) && span(order) < 28 && days(read(order)).len() >= enough);

    let [first, second, ..] = orders[..] else {
        return Ok(Some(orders[0]));
    };
    let Some((one, other)) = read(first).zip(read(second)).find(|(one, other)| one != other) else {
        return Ok(Some(first));
    };
    let (first, second) = (name(first), name(second));
    Err(Problem::ambiguous(
        format!(
            "The dates do not show whether the day or the month comes first: one is either {one} or {other}."
        ),
        format!(
            "Pass mapping {{\"date_order\": \"{first}\"}} for {one}, or {{\"date_order\": \"{second}\"}} for {other}."
        ),
    ))
}

fn days(dates: impl Iterator<Item = Date>) -> std::collections::BTreeSet<Date> {
    dates.collect()
}

fn name(order: DateOrder) -> &'static str {
    match order {
        DayFirst => "day_first",
        MonthFirst => "month_first",
        YearFirst => "year_first",
    }
}
