//! The kind that a new account's name suggests. Without one, an asset counts as cash in
//! `cash_flow` and `forecast`, and a liability does not. The preview shows the guess.

use balance_core::account_name::last_part;
use balance_core::text::fold;

use crate::ledger::{AccountKind, AccountType};

/// A kind, texts that suggest it anywhere in a path, and words that do only as the whole last part:
/// a House is property, but House Savings is cash.
const SUGGESTED: &[(AccountKind, &str, &str)] = &[
    (AccountKind::Receivable, "receivable, debtor, forderung", ""),
    (
        AccountKind::Brokerage,
        "broker, investment, portfolio, depot, 401k, 401(k)",
        "stocks, shares, securities, crypto, pension, retirement, ira, aktien, wertpapiere, krypto, rente",
    ),
    (
        AccountKind::Property,
        "equipment, inventory, vehicle, property, buildings, furniture, machine, real estate, fixed asset, \
         prepaid expense, depreciation, ausstattung, vorräte, fahrzeug, immobilie, anlagevermögen",
        "house, home, flat, apartment, building, land, car, haus, wohnung, auto",
    ),
    (AccountKind::Card, "credit card, visa, mastercard, amex, kreditkarte", "card"),
    (AccountKind::Loan, "loan, mortgage, darlehen, hypothek", ""),
];

pub fn suggested_kind(name: &str, r#type: AccountType) -> Option<AccountKind> {
    let name = fold(name);
    let fits = |(kind, anywhere, whole): &&(AccountKind, &str, &str)| {
        kind.account_type() == Some(r#type)
            && (anywhere.split(", ").any(|text| name.contains(text))
                || whole.split(", ").any(|word| word == last_part(&name).trim()))
    };
    SUGGESTED.iter().find(fits).map(|(kind, ..)| *kind)
}
