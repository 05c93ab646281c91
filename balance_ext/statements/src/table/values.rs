//! What banks write in flag and status columns.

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

/// The rarer pairs count only in a column that is named as a flag.
const COMMON_LETTERS: usize = 4;

pub fn direction_word(cell: &str) -> Option<Direction> {
    either(&OUT, &IN, cell)
}

/// Types of transaction, which show a direction only on a card.
static CARD_OUT: Words = Words::new("purchase|sale|charge|fee|interest|cash advance|installment");
static CARD_IN: Words = Words::new("payment|refund|return");

pub fn card_direction(cell: &str) -> Option<Direction> {
    either(&CARD_OUT, &CARD_IN, cell)
}

fn either(money_out: &Words, money_in: &Words, cell: &str) -> Option<Direction> {
    let cell = Folded::name(cell);
    money_out
        .equal(&cell)
        .then_some(Direction::Out)
        .or_else(|| money_in.equal(&cell).then_some(Direction::In))
}

/// What each of a column's distinct values means, where it is a flag.
pub fn directions<'a>(values: &[&'a str], is_named: bool) -> Vec<(&'a str, Direction)> {
    let place = |pair: &[&str; 2], value: &str| {
        pair.iter().position(|letter| letter.eq_ignore_ascii_case(value))
    };
    let letters = || values.iter().filter(|value| value.len() == 1);
    let pairs = if is_named { &LETTERS[..] } else { &LETTERS[..COMMON_LETTERS] };
    let pair = pairs.iter().find(|pair| letters().all(|letter| place(pair, letter).is_some()));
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
    "pending|processing|authori*|autorizzat*|=hold|on hold|unposted|unbilled|not booked|scheduled|upcoming|in progress|reserv*|vorgemerkt*|ausstehend*|=offen|\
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

/// For banks that mark a pending row only in its text.
pub fn calls_itself_pending(description: &str) -> bool {
    let starts = [
        "pending -",
        "pending:",
        "(pending)",
        "reserverat ",
        "authorisation only",
        "pos authorisation",
    ];
    starts.iter().any(|start| {
        description.get(..start.len()).is_some_and(|text| text.eq_ignore_ascii_case(start))
    })
}
