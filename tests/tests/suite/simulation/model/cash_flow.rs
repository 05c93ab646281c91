//! `cash_flow`.

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::accounts::Account;
use super::book::Book;
use super::day::{Day, Days, through};
use super::rates::Rates;
use super::section::Section;
use super::values::*;

impl Book {
    pub fn cash_flow(&self, arguments: &Value) -> Outcome {
        let (days, parts, rates) = (arguments.days()?, self.parts(arguments)?, Rates::of(self));
        let named = self.named_tree(&arguments["account"], Account::is_money)?;
        let currency = named.as_ref().map_or(self.currency, |tree| self.currency_of(tree[0]));
        let cash = named.unwrap_or_else(|| self.accounts_where(Account::is_cash));
        let moving = || {
            self.entries.iter().filter(|entry| entry.date <= *days.end() && entry.touches(&cash))
        };
        let unmixed = moving().flat_map(|entry| &entry.lines).all(|line| line.currency == currency);
        require(unmixed || currency == self.currency, UNMODELLED)?;

        let balance = |day: Day| {
            let own = self
                .sums(through(day))
                .into_iter()
                .filter(|((account, _), _)| cash.contains(account));
            let value = |((_, unit), sum)| {
                if unit == currency { Some(sum) } else { rates.value(unit, sum, day) }
            };
            currency.show(own.filter_map(value).sum())
        };
        let mut flows = Vec::new();
        for entry in moving().filter(|entry| days.contains(&entry.date)) {
            let (own, others): (Vec<&_>, Vec<&_>) =
                entry.lines.iter().partition(|line| cash.contains(&line.account));
            let change: Decimal = own.iter().map(|line| line.amount).sum();
            // A reversal takes back the flow of its original.
            let inward = (change > Decimal::ZERO) == entry.reverses.is_none();
            let column = parts.iter().position(|part| part.contains(&entry.date)).unwrap();
            let others = others.into_iter().filter(|_| !change.is_zero());
            flows.extend(others.map(|line| ((inward, line.account, column), line.amount)));
        }
        let [mut inflows, mut outflows] =
            [parts.len(); 2].map(|columns| Section::new(currency, columns));
        for ((inward, account, column), sum) in totals(flows) {
            let (section, sum) = if inward { (&mut inflows, -sum) } else { (&mut outflows, sum) };
            section.add(&self.accounts[account].name, currency, column, sum);
        }

        let figures = |days: &Days, inflow, outflow| {
            let ends =
                json!({"opening": balance(days.start().plus(-1)), "closing": balance(*days.end())});
            let moved = json!({"inflow": currency.show(inflow), "outflow": currency.show(outflow), "currency_effect": null});
            if unmixed { with(ends, moved) } else { ends }
        };
        let period =
            |(column, part)| figures(part, inflows.column(column), outflows.column(column));
        let periods =
            arguments.text("by").map(|_| parts.iter().enumerate().map(period).collect::<Value>());
        let report = with(
            figures(&days, inflows.total(), outflows.total()),
            json!({"currency": currency.code, "periods": periods}),
        );
        Ok(if unmixed {
            with(report, json!({"inflows": inflows.rows(), "outflows": outflows.rows()}))
        } else {
            report
        })
    }
}
