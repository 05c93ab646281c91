//! Which facets an entry's lines count in. Posting adds them to the totals, so that cash flow,
//! tax, forecasts and exchange rates are read without reading entries.

use balance_core::breakdown::Facet;
use balance_core::lots::portion;
use balance_core::{Amount, Currency};
use rust_decimal::Decimal;

use super::{Account, AccountId, AccountKind, AccountType, Book, Draft, Line};

const MOST_LEVERAGE: Decimal = Decimal::ONE_HUNDRED;

/// All that the facets depend on in an account. Changing it means rebuilding the totals.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Cash,
    Card,
    Conversion,
    Income,
    Expense,
    InputTax,
    Other,
}

impl Role {
    pub fn of(account: &Account) -> Role {
        use AccountKind::*;
        match (account.r#type, account.kind) {
            (AccountType::Asset, None | Some(Checking | Savings | Cash | Transit)) => Role::Cash,
            (_, Some(Card)) => Role::Card,
            (_, Some(Conversion)) => Role::Conversion,
            (_, Some(InputTax)) => Role::InputTax,
            (AccountType::Income, _) => Role::Income,
            (AccountType::Expense, _) => Role::Expense,
            _ => Role::Other,
        }
    }
}

impl Book {
    /// An account that is missing has none, and `verify_book` reports it.
    pub(super) fn role_of(&self, line: &Line) -> Role {
        self.account_with_id(line.account).map_or(Role::Other, |account| Role::of(&account))
    }

    /// Visits an entry's facets, with `own`, in order of id, standing for cash and cards.
    pub fn each_facet_of(
        &self,
        draft: &Draft,
        own: &[AccountId],
        visit: impl FnMut(&Line, Facet, Amount),
    ) {
        let role_of = |line: &Line| match self.role_of(line) {
            _ if own.binary_search(&line.account).is_ok() => Role::Cash,
            Role::Cash | Role::Card => Role::Other,
            role => role,
        };
        each(draft, role_of, visit);
    }
}

/// Visits each facet with the line that it is kept beside, and its amount. A debit is positive.
pub(super) fn each(
    draft: &Draft,
    role_of: impl Fn(&Line) -> Role,
    mut visit: impl FnMut(&Line, Facet, Amount),
) {
    if draft.lines.iter().all(|line| line.tax_rate.is_none() && role_of(line) == Role::Other) {
        return;
    }
    let lines: Vec<_> = draft.lines.iter().map(|line| (line, role_of(line))).collect();
    let has = |wanted| lines.iter().any(|(_, role)| *role == wanted);
    let everyday = (has(Role::Cash) || has(Role::Card))
        .then(|| if has(Role::Income) { Facet::Earned } else { Facet::Spent });
    let has_expense = has(Role::Expense);
    for &(line, role) in &lines {
        // The tax on an expense leaves the account with it.
        let is_tax_on_expense = role == Role::InputTax && has_expense;
        let on_category =
            everyday.filter(|_| matches!(role, Role::Income | Role::Expense) || is_tax_on_expense);
        for facet in [line.tax_rate.map(Facet::Taxed), on_category].into_iter().flatten() {
            visit(line, facet, line.amount);
        }
    }
    if has(Role::Cash) {
        cash(draft, &lines, &mut visit);
    }
    if has(Role::Conversion) {
        exchanges(draft, &with_role(&lines, |role| role == Role::Conversion), &mut visit);
    }
}

fn with_role<'a>(lines: &[(&'a Line, Role)], wanted: impl Fn(Role) -> bool) -> Vec<&'a Line> {
    lines.iter().filter(|(_, role)| wanted(*role)).map(|(line, _)| *line).collect()
}

/// The other side of the cash that the entry moves.
fn cash(draft: &Draft, lines: &[(&Line, Role)], visit: &mut impl FnMut(&Line, Facet, Amount)) {
    let own = with_role(lines, |role| role == Role::Cash);
    let mut changes: Vec<(Currency, Amount)> = Vec::new();
    for line in &own {
        match changes.iter_mut().find(|(currency, _)| *currency == line.currency) {
            Some((_, change)) => *change += line.amount,
            None => changes.push((line.currency, line.amount)),
        }
    }
    let change_in = |unit: Currency| changes.iter().find(|(currency, _)| *currency == unit);
    let mut add = |line: &Line, unit: Currency, amount: Amount| {
        if let Some((_, change)) = change_in(unit).filter(|(_, change)| !change.is_zero()) {
            // A reversal takes back its original's flow, instead of adding an opposite one.
            let inward = change.is_positive() != draft.reverses.is_some();
            visit(line, (if inward { Facet::CashIn } else { Facet::CashOut })(unit.code), amount);
        }
    };
    // Cash that was exchanged went to what it bought, such as shares or an expense abroad, or to
    // nothing if it became other cash.
    let exchanges = lines.iter().any(|(line, _)| line.currency != own[0].currency);
    let is_exchanged = |role| exchanges && role == Role::Conversion;
    let in_cash = |line: &&Line| change_in(line.currency).is_some();
    let real = with_role(lines, |role| role != Role::Cash && !is_exchanged(role));
    let (direct, mut bought): (Vec<_>, Vec<_>) = real.into_iter().partition(in_cash);
    direct.into_iter().for_each(|line| add(line, line.currency, line.amount));
    let unit = bought.first().map(|line| line.currency);
    bought.retain(|line| Some(line.currency) == unit);
    let whole: Amount = bought.iter().map(|line| line.amount).sum();
    // Lines that nearly cancel would each get many times what was paid.
    if bought.iter().any(|line| line.amount.abs().decimal() > whole.abs().decimal() * MOST_LEVERAGE)
    {
        return;
    }
    for paid in with_role(lines, is_exchanged).into_iter().filter(in_cash) {
        let (mut left, mut whole) = (paid.amount, whole);
        for line in &bought {
            if !whole.is_zero() {
                let share = portion(left, line.amount, whole, paid.currency);
                add(line, paid.currency, share);
                (left, whole) = (left - share, whole - line.amount);
            }
        }
    }
}

/// Plain exchanges of one day add up to that day's rate. Any other conversion is read on its own.
fn exchanges(draft: &Draft, lines: &[&Line], visit: &mut impl FnMut(&Line, Facet, Amount)) {
    match *lines {
        [one, other]
            if draft.reverses.or(draft.replaces).is_none()
                && one.currency != other.currency
                && one.amount.is_negative() != other.amount.is_negative()
                && lines.iter().all(|line| line.currency.code.is_money()) =>
        {
            visit(one, Facet::Exchanged(other.currency.code), one.amount.abs());
            visit(other, Facet::Exchanged(one.currency.code), other.amount.abs());
        }
        _ => lines.iter().for_each(|line| visit(line, Facet::Converted, line.amount.abs())),
    }
}
