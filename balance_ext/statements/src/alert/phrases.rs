//! How banks word their alerts.

use crate::words::Words;

pub static DECLINED: Words = Words::new(
    "declined|denied|rejected|failed|unsuccessful|not approved|not authori*|could not be|couldn t|didn t go through|did not go through|insufficient|was blocked|we blocked|\
     cancelled|canceled|abgelehnt*|fehlgeschlagen|nicht ausgeführt|nicht genehmigt|refusé*|rejeté*|échoué|rechazad*|denegad*|rifiutat*|negat*|recusad*|negada|não aprovada|\
     geweigerd|mislukt|zamítnut*|neproveden*|nebyla provedena|neúspěšn*|odrzucon*|odmowa|nekad*|avvist|отклон*|отказ*|失败|できませんでした",
);

pub static CODE: Words = Words::new(
    "otp|one time|passcode|verification code|security code|confirmation code|authentication code|your code|code is|use code|enter code|tan|mtan|smstan|*code lautet|einmal*|\
     bestätigungscode|sicherheitscode|freigabecode|code de*|votre code|código|clave|codice|verificatiecode|kód|kod|heslo|код|验证码|ワンタイム|認証コード",
);

/// Mentions money that has not moved.
pub static NOTICE: Words = Words::new(
    "is due|payment due|due on|minimum payment|minimum due|statement is|statement balance|is scheduled|been scheduled|scheduled for|scheduled to|did you attempt|did you make|did you try|reply yes|upcoming|reminder|will be debited|will be charged|will be deducted|\
     will be paid|will be made|has requested|requests|offer|pre approved|chance to|earn|get up to|save up to|when you spend|\
     fällig|wird abgebucht|kontoauszug|angebot|sera prélevé*|sera débité*|échéance|vence|vencimento|splatnost*|bude stržen*|nabídk*",
);

pub static MONEY_IN: Words = Words::new(
    "credited|deposit*|received|incoming|sent you|paid you|money in|a credit of|credit alert|gutschrift|gutgeschrieben|*eingang|eingegangen|erhalten|crédité*|reçu|\
     abono|abonad*|ingreso|recibid*|recibiste|depósito|accredit*|ricevuto|recebe*|recebid*|creditad*|bijgeschreven|ontvangen|příchozí|připsán*|zvýšil|přišl*|wpływ*|uznanie|\
     insättning|зачислен*|пополнение|поступление|入金|收入|存入|입금",
);

pub static REFUND: Words = Words::new(
    "refund*|reversal|reversed|*erstattung|erstattet|rembours*|reembolso|devolución|rimborso|estorno|terugbetaling|vrácen*|vratka|zwrot|возврат|退款|返金",
);

pub static MONEY_OUT: Words = Words::new(
    "debited|charge|charged|spent|purchase*|withdraw*|you paid|you ve paid|paid to|you sent|you ve sent|sent to|payment to|transfer to|was used|used at|used for|for using|outgoing|hold for|was placed|autoryzacja|un pagamento di|a debit of|debit alert|\
     debit card transaction|card transaction|direct debit|belast*|abgebucht|abbuchung|bezahlt|kartenzahlung|kartenumsatz|lastschrift|*ausgang|abhebung|einkauf|eingesetzt|gesendet|débité*|achat|retrait|\
     prélèvement|payé|paiement par carte|compra|cargo|retiro|pagado|pagaste|addebit*|acquisto|prelievo|speso|saque|debitad*|enviad*|afgeschreven|betaald|odchozí|odepsán*|snížil|\
     platba kartou|kartou|výběr|blokace|zaplat*|obciążenie|płatność|wypłata|zakup|köp|kortköp|покупка|списан*|оплата|利用|出金|消费|支出|출금|승인",
);

/// Money out, unless anything else says otherwise.
pub static PAYMENT: Words = Words::new(
    "transaction|payment|paid|sent|zahlung|umsatz|paiement|pago|pagamento|betaling|platba|transakce|transakcja",
);

/// Before the figure that is the transaction's.
pub static AMOUNT: Words = Words::new(
    "amount|total|*betrag|montant|importe|monto|importo|valor|bedrag|částka|ve výši|kwota|belopp|сумма|金額|金额",
);

pub static BALANCE: Words = Words::new(
    "balance|bal|kontostand|saldo|guthaben|solde|zůstatek|zůstatku|остаток|баланс|残高|余额|잔액",
);

/// Before a figure that is neither the transaction's nor the balance.
pub static ASIDE: Words = Words::new(
    "limit|lmt|available|avl|avail|more than|greater than|over|above|exceed*|threshold|below|less than|minimum|outstanding|so far|verfügbar*|mehr als|supérieur*|plafond|\
     disponible|límite|superior|disponibil*|disponível|vyšší než|nad|dostępne|доступно",
);

pub static PAYEE_LABEL: Words = Words::new(
    "merchant|merchant name|payee|where|to|from|recipient|sender|beneficiary|händler|empfänger|auftraggeber|absender|commerçant|bénéficiaire|comercio|establecimiento|\
     esercente|estabelecimento|název protistrany|protistrana|obchodník|místo|odbiorca|nadawca|miejsce|利用先|ご利用先|商户",
);

pub static MEMO_LABEL: Words = Words::new(
    "description|reference|memo|details|info|verwendungszweck|beschreibung|libellé|motif|concepto|causale|descrição|omschrijving|zpráva příjemci|zpráva pro příjemce|zpráva|tytuł",
);

/// Before the other party in a sentence, the surest first.
pub const BEFORE_RECIPIENT: [&str; 13] =
    ["at", "bei", "chez", "presso", "bij", "hos", "with", "to", "an", "en", "em", "u", "w"];
pub const BEFORE_SENDER: [&str; 10] =
    ["from", "von", "od", "van", "at", "bei", "by", "da", "de", "chez"];

/// Ends a name within a sentence.
pub static AFTER_NAME: Words = Words::new(
    "on|was|has|is|for|with|using|via|ending|ref|at|am|mit|wurde|bezahlt|erhalten|belastet|eingegangen|gesendet|auf|um|le|avec|a|el|con|il|foi|op|met|dne|byla|avl|card|and|to|from",
);

/// Starts the holder's own account, which is no payee.
pub static OWN: Words = Words::new(
    "your|you|account|a|ac|acct|card|ihr|ihre|ihrem|ihrer|ihr konto|deine|deinem|deiner|votre|su|tu|seu|sua|uw|je|účtu|the|view|see",
);

/// Before the last digits of the holder's card or account.
pub static ACCOUNT: Words = Words::new(
    "ending|ends in|endung|endet auf|endziffern|terminant|terminada|terminación|final|končící|eindigend",
);
