//! What banks write in flag and status columns, and in rows that are no transactions.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::currency::Currency;
use crate::number::Direction;
use crate::words::{Folded, Words};

static OUT: Words = Words::new(
    "debit|debits|dr|db|dbit|deb|debet|débito|withdrawal|out|outgoing|outflow|expense|soll|belastung|ausgang|ausgabe|af|cargo|debe|gasto|egreso|\
     addebito|uscita|dare|saída|retrait|dépense|uttag|ut|obciążenie|výdaj|odchozí|terhelés|borç|расход|списание|дебет|支出|支|借|出金|출금",
);
static IN: Words = Words::new(
    "credit|credits|cr|crdt|cre|kredit|crédito|deposit|in|incoming|inflow|income|haben|gutschrift|eingang|einnahme|bij|abono|haber|ingreso|\
     accredito|entrata|avere|entrada|dépôt|recette|insättning|inn|uznanie|příjem|příchozí|jóváírás|alacak|приход|пополнение|кредит|收入|收|贷|入金|입금",
);

/// The letters for money out and money in. One letter alone is read by the first pair that has it.
const LETTERS: [[&str; 2]; 9] = [
    ["-", "+"],
    ["d", "c"],
    ["s", "h"],
    ["d", "k"],
    ["d", "h"],
    ["w", "d"],
    ["c", "a"],
    ["b", "a"],
    ["t", "j"],
];

pub fn direction_word(cell: &str) -> Option<Direction> {
    let cell = Folded::new(cell);
    OUT.equal(&cell).then_some(Direction::Out).or_else(|| IN.equal(&cell).then_some(Direction::In))
}

/// What each of a column's distinct values means, where it is a flag.
pub fn directions<'a>(values: &[&'a str]) -> Vec<(&'a str, Direction)> {
    let place = |pair: &[&str; 2], value: &str| {
        pair.iter().position(|letter| letter.eq_ignore_ascii_case(value))
    };
    let covered =
        |pair: &&[&str; 2]| values.iter().filter(|value| place(pair, value).is_some()).count();
    let pair = LETTERS
        .iter()
        .rev()
        .max_by_key(covered)
        .filter(|pair| covered(pair) >= values.len().min(2));
    let direction = |value: &str| match pair.and_then(|pair| place(pair, value)) {
        Some(place) => Some([Direction::Out, Direction::In][place]),
        None => direction_word(value),
    };
    values.iter().filter_map(|value| Some((*value, direction(value)?))).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Booked,
    Pending,
    /// No money moved.
    Void,
}

static PENDING: Words = Words::new(
    "pending|processing|authori*|=hold|on hold|uncleared|unposted|unbilled|not booked|scheduled|upcoming|in progress|reserv*|vorgemerkt*|ausstehend*|=offen|\
     nicht gebucht|in bearbeitung|en attente|en cours|à venir|pendiente*|pendente|in sospeso|in attesa|non contabilizzat*|da contabilizzare|in behandeling|\
     in afwachting|väntande|prel|venter|afventer|varaus|oczekując*|blokad*|blokace|čekající|nezaúčt*|в обработке|未確定|处理中",
);
static VOID: Words = Words::new(
    "declined|denied|failed|rejected|reverted|cancel*|void*|expired|removed|=memo|abgelehnt|fehlgeschlagen|abgebrochen|storniert|\
     rückgängig gemacht|refus*|annul*|échoué*|rejeté*|rechazad*|denegad*|anulad*|rifiutat*|recusad*|geweigerd|mislukt|geannuleerd|odrzucon*|\
     zamítnut*|zrušen*|отклон*|отмен*|失败|交易关闭",
);
static BOOKED: Words =
    Words::new("posted|booked|cleared|completed|settled|gebucht*|comptabilis*|contabilizzat*");

pub fn status(cell: &str) -> Option<Status> {
    let cell = Folded::new(crate::text::start(cell, 60));
    let lists = [(&VOID, Status::Void), (&PENDING, Status::Pending), (&BOOKED, Status::Booked)];
    lists.into_iter().find(|(words, _)| words.are_in(&cell)).map(|(_, status)| status)
}

/// What a row that is no transaction calls itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    Opening,
    Closing,
    /// A balance whose place only its date tells.
    Balance,
    /// A sum, or a name that a shop can have too.
    Total,
    /// A figure that the rows do not add up to.
    Aside,
}

static OPENING: Words = Words::new(
    "opening balance|opening bal|beginning balance|starting balance|start balance|initial balance|previous balance|balance brought forward|\
     brought forward|balance forward|balance b f|b f|opening ledger balance|previous statement balance|anfangssaldo|anfangsbestand|alter kontostand|alter saldo|\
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
    "ledger balance|account balance|current balance|book balance|daily balance|end of day balance|kontostand|aktueller kontostand|letzter kontostand|tagessaldo|\
     kontosaldo|saldo|solde|solde comptable|solde du compte|saldo actual|saldo atual|saldo do dia|saldo total|saldo total disponível dia|saldo contabile|saldo contable|\
     zůstatek|余额|账户余额|残高",
);
static TOTAL: Words = Words::new(
    "total|totals|subtotal|sub total|grand total|sum|summary|balance|new balance|turnover|net change|net total|total amount|total debits|total credits|total debit|\
     total credit|total withdrawals|total deposits|statement summary|summe|gesamt|gesamtsumme|gesamtbetrag|zwischensumme|totaux|total des opérations|totale|totaal|totales|\
     totalt|summa|i alt|yhteensä|razem|suma|celkem|összesen|toplam|apyvarta|apgrozījums|käive|итого|всего|合計|合计|总计|小計|합계",
);
static ASIDE: Words = Words::new(
    "available balance|avail bal|available funds|available credit|credit limit|verfügbarer betrag|solde disponible|saldo disponible|saldo disponibile|saldo disponível",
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

static SUMMING: Words = Words::new(
    "total*|sum|summe*|summary|gesamt*|anzahl|count|number of|nombre d*|celkem|razem|итого|合計|合计|总计|balance|saldo|solde",
);

/// Whether a row without a date speaks of sums or counts.
pub fn mentions_total(cell: &str) -> bool {
    SUMMING.are_in(&Folded::name(cell))
}
