//! `trial_balance`, `balance_sheet`, `income_statement` and `net_worth`.

use std::collections::BTreeSet;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::book::Book;
use super::day::{Day, Days, through};
use super::rates::Rates;
use super::section::Section;
use super::values::*;

impl Book {
    fn as_of(&self, arguments: &Value) -> Day {
        arguments.day("as_of").unwrap_or(self.today)
    }

    /// Gains are not modelled, so figures that hold them are compared only before any can arise.
    pub fn has_one_currency(&self, day: Day) -> bool {
        let converts = |account: usize| self.accounts[account].is(&["conversion"]);
        self.lines(through(day))
            .all(|(_, line)| line.currency == self.currency && !converts(line.account))
    }

    pub fn trial_balance(&self, arguments: &Value) -> Outcome {
        let days = through(self.as_of(arguments));
        let name = |account: usize| self.accounts[account].name.as_str();
        let sums = self.sums(days.clone()).into_iter();
        let sums = totals(sums.map(|((account, currency), sum)| ((name(account), currency), sum)));
        let sides = |currency: Currency, debit, credit| json!({"currency": currency.code, "debit": currency.show(debit), "credit": currency.show(credit)});
        let debit = |sum: &Decimal| *sum.max(&Decimal::ZERO);
        let rows = sums.iter().map(|((account, currency), sum)| {
            with(sides(*currency, debit(sum), debit(&-sum)), json!({"account": account}))
        });
        let debits = sums.iter().map(|((_, currency), sum)| (*currency, debit(sum)));
        let debits = totals(debits.chain([(self.currency, Decimal::ZERO)]));
        Ok(json!({
            "rows": rows.collect::<Value>(), "balanced": true, "not_included": self.not_included(days),
            "totals": debits.into_iter().map(|(currency, sum)| sides(currency, sum, sum)).collect::<Value>(),
        }))
    }

    /// Assets and liabilities at the end of a day.
    fn holdings(&self, rates: &Rates, day: Day) -> [Section; 2] {
        let mut sections = [1; 2].map(|columns| Section::new(self.currency, columns));
        for ((account, currency), sum) in self.sums(through(day)) {
            let account = &self.accounts[account];
            if account.is_money() {
                let value = rates.value(currency, sum, day).map(|value| (self.currency, value));
                let (currency, value) = value.unwrap_or((currency, sum));
                let section = &mut sections[usize::from(account.r#type == "liability")];
                section.add(&account.name, currency, 0, account.natural(value));
            }
        }
        sections
    }

    pub fn balance_sheet(&self, arguments: &Value) -> Outcome {
        let day = self.as_of(arguments);
        let [assets, liabilities] = self.holdings(&Rates::of(self), day);
        let show = |amount| self.currency.show(amount);
        let mut sheet = json!({
            "assets": assets.rows(), "liabilities": liabilities.rows(), "balanced": true,
            "total_assets": show(assets.total()), "total_liabilities": show(liabilities.total()),
            "total_equity": show(assets.total() - liabilities.total()),
            "not_included": self.not_included(through(day)),
        });
        if self.has_one_currency(day) {
            let year = day.start_of(12, self.fiscal_year_start);
            let credits = self.lines(through(day)).filter_map(|(entry, line)| {
                let account = &self.accounts[line.account];
                let earnings =
                    if entry.date < year { "Retained earnings" } else { "Current year earnings" };
                let name = if account.is_category() { earnings } else { &account.name };
                (!account.is_money()).then_some((name, -line.amount))
            });
            let mut equity = Section::new(self.currency, 1);
            totals(credits)
                .into_iter()
                .for_each(|(name, sum)| equity.add(name, self.currency, 0, sum));
            sheet["equity"] = equity.rows();
        }
        Ok(sheet)
    }

    pub fn income_statement(&self, arguments: &Value) -> Outcome {
        let (days, parts, rates) = (arguments.days()?, self.parts(arguments)?, Rates::of(self));
        let categories = self.accounts_where(|account| account.is_category());
        let [mut income, mut expenses] =
            [parts.len(); 2].map(|columns| Section::new(self.currency, columns));
        for (column, part) in parts.iter().enumerate() {
            for ((account, currency), sum) in rates.flows(&categories, part.clone()) {
                let account = &self.accounts[account];
                let section = if account.r#type == "income" { &mut income } else { &mut expenses };
                section.add(&account.name, currency, column, account.natural(sum));
            }
        }
        let figures = |days: &Days, earned: Decimal, spent: Decimal| {
            let show = |amount| self.currency.show(amount);
            let figures = json!({
                "from": days.start().json(), "to": days.end().json(),
                "total_income": show(earned), "total_expenses": show(spent),
            });
            let net = self
                .has_one_currency(*days.end())
                .then(|| json!({"net_income": show(earned - spent)}));
            with(figures, net.unwrap_or_default())
        };
        let period = |(column, part)| figures(part, income.column(column), expenses.column(column));
        let periods =
            arguments.text("by").map(|_| parts.iter().enumerate().map(period).collect::<Value>());
        Ok(with(
            figures(&days, income.total(), expenses.total()),
            json!({
                "income": income.rows(), "expenses": expenses.rows(), "periods": periods,
                "not_included": self.not_included(days.clone()),
            }),
        ))
    }

    pub fn net_worth(&self, arguments: &Value) -> Outcome {
        let (day, rates) = (self.as_of(arguments), Rates::of(self));
        let show = |amount| self.currency.show(amount);
        let worth = |day: Day| {
            let [assets, debts] = self.holdings(&rates, day).map(|section| section.total());
            json!({"net_worth": show(assets - debts), "assets": show(assets), "liabilities": show(debts)})
        };
        let Some(from) = arguments.day("from") else {
            let lacking: BTreeSet<_> =
                self.holdings(&rates, day).iter().flat_map(Section::other_currencies).collect();
            return Ok(with(worth(day), json!({"history": [], "missing_prices": lacking})));
        };
        let by = arguments.text("by").unwrap_or("month");
        let parts = self.parts(&json!({"from": from.json(), "to": day.json(), "by": by}))?;
        let categories = self.accounts_where(|account| account.is_category());
        let point = |part: Days| {
            let flows = rates.flows(&categories, part.clone()).into_iter();
            let saving = flows
                .filter(|((_, currency), _)| *currency == self.currency)
                .map(|(_, sum)| -sum)
                .sum();
            with(worth(*part.end()), json!({"date": part.end().json(), "saving": show(saving)}))
        };
        Ok(with(worth(day), json!({"history": parts.into_iter().map(point).collect::<Value>()})))
    }
}
