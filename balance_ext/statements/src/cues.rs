//! Words in a description that suggest which way the money went.

use crate::number::Direction;
use crate::words::{Folded, Words};

/// What card issuers call the holder's payment.
static REPAYMENT: Words = Words::new(
    "thank you|thankyou|payment received|autopay|auto pay|automatic payment|online payment|internet payment|mobile payment|ach deposit|direct debit|your payment|\
     repayment|zahlung erhalten|ihre zahlung|überweisung erhalten|ausgleich*|lastschrift*|einzug|paiement merci|paiement reçu|votre paiement|su pago|pago recibido|gracias|\
     pagamento recebido|pagamento efetuado|pagamento de fatura|pagamento ricevuto|betaling ontvangen|bedankt|inbetalning|innbetaling|还款",
);

static RECEIPT: Words = Words::new(
    "refund*|cashback|cash back|statement credit|salary|payroll|wages|paycheck|dividend*|deposit|transfer from|transfer in|interest paid|interest earned|\
     gutschrift|*erstattung|gehalt|lohn|einzahlung|remboursement|salaire|reembolso|devolución|nómina|rimborso|stipendio|estorno|salário|salaris|lön|退款|工资|給与",
);

/// Money in on a bank account, but not on a card or a loan.
static INCOME: Words = Words::new(
    "interest|zinsen|*zins|intérêts|intereses|interessi|juros|rente|ränta|invoice|client|customer|received|income|payout|sales|利息",
);

static SPENDING: Words = Words::new(
    "purchase*|=sale|withdrawal|atm|pos|fee|interest charge*|finance charge|direct debit|kartenzahlung|einkauf|lastschrift|achat|retrait|compra|acquisto|aankoop|\
     amazon*|amzn*|uber|lyft|netflix*|spotify*|starbucks|mcdonald*|walmart|target|costco|tesco|sainsbury*|aldi|lidl|rewe|edeka|carrefour|ikea|shell|itunes|\
     coffee|cafe|restaurant*|pizza*|bakery|grocer*|supermar*|market|pharmacy|parking|fuel|gas station|hotel|airline*|taxi|store|shop",
);

/// The direction that the text suggests, and a weight of 1 or 2.
pub fn direction(text: &str, is_liability: bool) -> Option<(Direction, usize)> {
    let text = Folded::new(crate::text::start(text, 200));
    let is_payment = matches!(
        text.as_str(),
        "payment" | "payments" | "payment credit" | "payments and credits" | "return"
    );
    if is_liability && (is_payment || REPAYMENT.are_in(&text)) {
        Some((Direction::In, 2))
    } else if RECEIPT.are_in(&text) {
        Some((Direction::In, 1))
    } else if SPENDING.are_in(&text) {
        Some((Direction::Out, 1))
    } else {
        (!is_liability && INCOME.are_in(&text)).then_some((Direction::In, 1))
    }
}

/// Whether the text is the thanks that only card issuers print.
pub fn is_card_payment(text: &str) -> bool {
    let text = Folded::new(crate::text::start(text, 200));
    text.as_str().contains("payment") && text.as_str().contains("thank")
}
