//! The words of a bank's text that tell one payee from another.

use crate::text::fold;

/// What banks write around any payee, in the languages that statements are read in.
const FILLER: &str = "ach achat addebito alert aan and atm auth authorized bank basislastschrift bei betaling \
    bill bonifico buchung card carta carte charge charged checkcard com compra contactless credit \
    dauerauftrag debit debito der des die direct eft electronic ending eur folgelastschrift for from gbp \
    girocard gmbh gutschrift has hold inc incasso karte kartenzahlung kartou lastschrift limited llc ltd \
    made mastercard online order pagamento pago paid paiement payment paypal pending platba plc pos \
    prelevement prlv purchase recurring ref reference sepa spent standing tarjeta the transaction \
    transfer transferencia und usd van virement visa von was with www you your zahlung überweisung";
const PAPER: [&str; 8] =
    ["cheque", "check", "chq", "chk", "scheck", "chèque", "deposit", "einzahlung"];

/// Its folded runs of letters and digits.
pub fn all(text: &str) -> Vec<String> {
    let folded = fold(text);
    let words = folded.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Its words that could be part of a name, in order.
pub fn telling(text: &str) -> Vec<String> {
    let folded = fold(text);
    let is_telling =
        |word: &&str| word.len() >= 3 && !FILLER.split(' ').any(|filler| filler == *word);
    let words = folded.split(|character: char| !character.is_alphabetic());
    words.filter(is_telling).take(12).map(str::to_owned).collect()
}

/// Banks cut names short, so a long enough start of a word counts as the word.
pub fn alike(first: &str, second: &str) -> bool {
    first == second
        || first.len().min(second.len()) >= 5
            && (first.starts_with(second) || second.starts_with(first))
}

pub fn share_a_name(first: &str, second: &str) -> bool {
    let second = telling(second);
    telling(first).iter().any(|word| second.iter().any(|other| alike(word, other)))
}

pub fn has_name(text: &str) -> bool {
    telling(text).iter().any(|word| !PAPER.contains(&word.as_str()))
}

/// Whether both name someone, and not the same.
pub fn names_differ(first: &str, second: &str) -> bool {
    has_name(first) && has_name(second) && !share_a_name(first, second)
}

/// Whether both have a number, such as a cheque's or an invoice's, that is not a year.
pub fn share_a_number(first: &str, second: &str) -> bool {
    fn numbers(text: &str) -> impl Iterator<Item = u64> {
        let runs = text.split(|character: char| !character.is_ascii_digit());
        let numbers = runs.filter_map(|run| run.parse().ok());
        numbers.filter(|number| *number >= 100 && !(1990..2100).contains(number))
    }
    numbers(first).any(|number| numbers(second).any(|other| other == number))
}

/// Whether it is a cheque or a deposit, which a bank lists without the other party.
pub fn is_paper(text: &str) -> bool {
    all(text).iter().any(|word| PAPER.contains(&word.as_str()))
}

/// Whether one text has every word of the other.
pub fn one_within_other(first: &str, second: &str) -> bool {
    let (first, second) = (all(first), all(second));
    let within = |part: &[String], whole: &[String]| part.iter().all(|word| whole.contains(word));
    within(&first, &second) || within(&second, &first)
}
