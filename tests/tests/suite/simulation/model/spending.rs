//! `spending_by_category`, `monthly_overview` and `tax_summary`.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::accounts::Account;
use super::book::Book;
use super::day::Days;
use super::rates::Rates;
use super::values::*;

pub fn is_expense(account: &Account) -> bool {
    account.r#type == "expense"
}

/// The same days of as many months before, if they start a month, and otherwise as many days.
fn days_before(days: &Days) -> Days {
    let (from, to) = (*days.start(), *days.end());
    if from.day == 1 {
        let months = to.months_since(from) + 1;
        let end = to.plus_months(-months);
        return from.plus_months(-months)..=if to == to.last_of_month() {
            end.last_of_month()
        } else {
            end
        };
    }
    let length = std::iter::successors(Some(from), |day| Some(day.plus(1)))
        .take_while(|day| *day <= to)
        .count();
    from.plus(-(length as i32))..=from.plus(-1)
}

impl Book {
    /// Debits in the book's currency, by account.
    pub fn spent(&self, rates: &Rates, accounts: &[usize], days: Days) -> BTreeMap<usize, Decimal> {
        let flows = rates.flows(accounts, days).into_iter();
        let valued =
            flows.filter(|((_, currency), sum)| *currency == self.currency && !sum.is_zero());
        valued.map(|((account, _), sum)| (account, sum)).collect()
    }

    pub fn spending_by_category(&self, arguments: &Value) -> Outcome {
        let (days, parts, rates) = (arguments.days()?, self.parts(arguments)?, Rates::of(self));
        let named = self.named_tree(&arguments["category"], is_expense)?;
        let categories = named.unwrap_or_else(|| self.accounts_where(is_expense));
        let before = days_before(&days);
        let previous = self.spent(&rates, &categories, before.clone());
        let columns: Vec<_> =
            parts.into_iter().map(|part| self.spent(&rates, &categories, part)).collect();
        let compared = previous.keys().map(|account| (*account, Decimal::ZERO));
        let mut rows =
            Vec::from_iter(totals(columns.iter().flat_map(Clone::clone).chain(compared)));
        rows.sort_by_key(|(_, amount)| -amount);

        let (total, earlier): (Decimal, Decimal) =
            (rows.iter().map(|row| row.1).sum(), previous.values().sum());
        let show = |amount| self.currency.show(amount);
        let tenths = Currency { code: "%", places: 1 };
        let row = |&(account, amount): &(usize, Decimal)| {
            let of = |column: &BTreeMap<usize, Decimal>| {
                show(column.get(&account).copied().unwrap_or_default())
            };
            let percent = (total > Decimal::ZERO)
                .then(|| tenths.round(amount * Decimal::ONE_HUNDRED / total));
            json!({
                "category": self.accounts[account].name, "amount": show(amount), "previous": of(&previous),
                "percent": percent.map(|percent| tenths.show(percent)),
                "by_period": arguments.text("by").map(|_| columns.iter().map(of).collect::<Value>()),
            })
        };
        Ok(json!({
            "total": show(total), "change": show(total - earlier), "rows": rows.iter().map(row).collect::<Value>(),
            "previous": {"from": before.start().json(), "to": before.end().json(), "total": show(earlier)},
        }))
    }

    pub fn monthly_overview(&self, arguments: &Value) -> Outcome {
        let (month, rates) = (arguments.day("month").unwrap_or(self.today), Rates::of(self));
        let [credit, spent] = ["income", "expense"].map(|r#type| -> Decimal {
            let accounts = self.accounts_where(|account| account.r#type == r#type);
            self.spent(&rates, &accounts, month.first_of_month()..=month.last_of_month())
                .values()
                .sum()
        });
        let show = |amount| self.currency.show(amount);
        Ok(json!({"income": show(-credit), "expenses": show(spent), "net": show(-credit - spent)}))
    }

    pub fn tax_summary(&self, arguments: &Value) -> Outcome {
        let mut sides = [BTreeMap::<_, [Decimal; 2]>::new(), BTreeMap::new()];
        for (_, line) in self.lines(arguments.days()?) {
            let (Some(rate), account) = (line.tax_rate, &self.accounts[line.account]) else {
                continue;
            };
            let side = &mut sides[usize::from(account.natural(Decimal::ONE) == Decimal::ONE)];
            side.entry((rate, line.currency)).or_default()[usize::from(account.is_tax())] +=
                account.natural(line.amount);
        }
        let [collected, paid] = sides.each_ref().map(|side| -> Decimal {
            side.iter()
                .filter(|((_, currency), _)| *currency == self.currency)
                .map(|(_, [_, tax])| tax)
                .sum()
        });
        let row = |((rate, currency), [net, tax]): ((Decimal, Currency), [Decimal; 2])| json!({"rate": rate.to_string(), "currency": currency.code, "net": currency.show(net), "tax": currency.show(tax)});
        let rows = sides.map(|side| side.into_iter().rev().map(row).collect::<Value>());
        let show = |amount| self.currency.show(amount);
        Ok(json!({
            "collected": rows[0], "paid": rows[1],
            "total_collected": show(collected), "total_paid": show(paid), "net_tax": show(collected - paid),
        }))
    }
}
