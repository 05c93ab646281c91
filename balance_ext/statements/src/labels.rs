//! What rows that are no transactions call themselves: balances and totals.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::currency::Currency;
use crate::words::{Folded, Words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    Opening,
    Closing,
    /// A balance whose place only its date tells.
    Balance,
    /// A sum, or a name that a shop can have too.
    Total,
    /// A figure that is surely no transaction, and no balance to check against.
    Aside,
}

static OPENING: Words = Words::new(
    "opening balance|opening bal|beginning balance|starting balance|start balance|initial balance|previous balance|balance brought forward|\
     brought forward|balance forward|balance b f|b f|opening ledger balance|previous statement balance|anfangssaldo|anfangsbestand|alter kontostand|letzter kontostand|alter saldo|\
     eröffnungssaldo|startsaldo|saldovortrag|vortrag|solde initial|ancien solde|solde précédent|solde d ouverture|solde en début de période|\
     saldo anterior|saldo inicial|saldo iniziale|saldo contabile iniziale|saldo precedente|beginsaldo|vorig saldo|oud saldo|ingående saldo|inngående saldo|\
     primosaldo|alkusaldo|saldo początkowe|počáteční zůstatek|počáteční stav účtu|nyitó egyenleg|saldo awal|sold initial|algsaldo|sākuma atlikums|likutis pradžiai|\
     входящий остаток|остаток на начало|期初余额|上期余额|承前結餘|前月繰越|繰越|繰越残高",
);
static CLOSING: Words = Words::new(
    "closing balance|closing bal|ending balance|end balance|final balance|balance carried forward|carried forward|balance c f|closing ledger balance|\
     statement balance|endsaldo|schlusssaldo|endbestand|neuer kontostand|neuer saldo|solde final|nouveau solde|solde de clôture|solde en fin de période|\
     saldo final|saldo finale|saldo contabile finale|eindsaldo|nieuw saldo|utgående saldo|ultimosaldo|loppusaldo|saldo końcowe|konečný zůstatek|koncový stav účtu|\
     záró egyenleg|saldo akhir|sold final|lõppsaldo|beigu atlikums|likutis pabaigai|исходящий остаток|остаток на конец|期末余额",
);
static BALANCE: Words = Words::new(
    "ledger balance|account balance|current balance|book balance|daily balance|end of day balance|kontostand|aktueller kontostand|tagessaldo|\
     kontosaldo|saldo|solde|solde comptable|solde du compte|saldo actual|saldo atual|saldo do dia|saldo total|saldo total disponível dia|saldo contabile|saldo contable|\
     zůstatek|余额|账户余额|残高",
);
static TOTAL: Words = Words::new(
    "total|totals|subtotal|sub total|grand total|sum|summary|balance|new balance|net total|total amount|\
     summe|gesamt|gesamtsumme|gesamtbetrag|zwischensumme|totaux|totale|totaal|totales|\
     totalt|summa|i alt|yhteensä|razem|suma|celkem|összesen|toplam|итого|всего|合計|合计|总计|小計|합계",
);
static ASIDE: Words = Words::new(
    "available balance|avail bal|available funds|available credit|credit limit|verfügbarer betrag|solde disponible|saldo disponible|saldo disponibile|saldo disponível|\
     turnover|net change|total debits|total credits|total debit|total credit|total withdrawals|total deposits|statement summary|total des opérations|apyvarta|apgrozījums|käive",
);
/// Between a label and its date.
static LINKS: Words = Words::new(
    "as|of|at|on|per|vom|am|zum|in|au|en|al|a|em|op|k|ke|na|dzień|на|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec",
);

static LABELS: LazyLock<HashMap<&str, Label>> = LazyLock::new(|| {
    let lists = [
        (&OPENING, Label::Opening),
        (&CLOSING, Label::Closing),
        (&BALANCE, Label::Balance),
        (&TOTAL, Label::Total),
        (&ASIDE, Label::Aside),
    ];
    lists
        .into_iter()
        .flat_map(|(words, label)| words.joined().map(move |phrase| (phrase, label)))
        .collect()
});

/// The label, if it is all that the cell says before a date, an amount or a currency.
pub fn label(cell: &str) -> Option<Label> {
    let end = cell
        .find(|letter: char| letter.is_ascii_digit() || matches!(letter, '(' | ':'))
        .unwrap_or(cell.len());
    if !(3..=50).contains(&end) {
        return None;
    }
    let folded = Folded::new(&cell[..end]);
    let (mut joined, mut label) = (String::with_capacity(end), None);
    let mut words = folded.as_str().split(' ');
    while let Some(word) = words.next() {
        joined.push_str(word);
        let is_link =
            |word: &str| LINKS.joined().any(|link| link == word) || Currency::parse(word).is_some();
        if let Some(found) = LABELS.get(joined.as_str()).filter(|_| words.clone().all(is_link)) {
            label = Some(*found);
        }
    }
    label
}

static NOT_ALL_ROWS: Words = Words::new("balance|summary|sub*|zwischen*|小計");

/// Whether the cell calls its line the sum of all rows, and not a balance or a subtotal.
pub fn is_plain_total(cell: &str) -> bool {
    label(cell) == Some(Label::Total) && !NOT_ALL_ROWS.are_in(&Folded::new(cell))
}

static SUMMING: Words = Words::new(
    "total*|sum|summe*|summary|gesamt*|anzahl|count|number of|nombre d*|celkem|razem|итого|合計|合计|总计|balance|saldo|solde",
);

/// Whether a row without a date speaks of sums or counts.
pub fn mentions_total(cell: &str) -> bool {
    SUMMING.are_in(&Folded::name(cell))
}
