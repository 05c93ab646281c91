//! What banks call their columns. A name is looked up only among the roles that
//! the column's cells allow, so one word can appear in several lists.

use crate::words::Words;

pub static DATE: Words = Words::new(
    "date|dates|dt|*datum*|data|fecha|dato|*dato|*dag|*tag|tarih*|päivä*|*päivä|pvm|дата|ημερομηνία|ημ νία|תאריך|تاريخ|\
     التاريخ|tanggal|tgl|ngày|วันที่|日付|日期|日時|年月日|取引日|利用日|交易日|记账日|时间|時間|일자|일시|거래일|날짜|=日|=day|=time|\
     timestamp|datetime|created|posted|completed|finished on|buchung|datums|kuupäev|dátum*|f operación|f valor|=when|\
     transactiondate|postdate|bokført|bogført|dagsetning",
);

pub static BOOKING_DATE: Words = Words::new(
    "book*|post*|completed|finished|processed|process|clear*|settle*|entry|entered|buchung*|gebucht|boek*|verwerk*|\
     verrekening|compta*|contab*|contable|registrazione|bokf*|bogf*|reskontra*|kirjaus*|księgow*|zaksięgow*|\
     zaúčt*|könyvel*|knjiž*|lançamento|проводки|记账|記帳|入账|入帳",
);

pub static VALUE_DATE: Words =
    Words::new("value|valeur|valor|valuta*|wert*|rente*|arvo*|waluty|interest|értéknap|valör|起息");

/// Dates that are not the transaction's.
pub static OTHER_DATE: Words = Words::new(
    "due|statement|export*|print*|download*|period*|from|to|until|fällig*|échéance|vencim*|balancete|mandat*|\
     available|payout|abrechnung*|支払",
);

pub static AMOUNT: Words = Words::new(
    "*amount*|amt|sum|=value|transaction value|=total|gross|net|*betrag*|umsatz|brutto|netto|montant*|somme|brut|importe*|\
     monto|cantidad|bruto|neto|importo|lordo|valor|quantia|líquido|*bedrag*|*belopp*|*beløb*|*beløp*|summa|määrä|kwota|částka|objem|\
     čiastka|suma|összeg*|tutar*|miktar|iznos|znesek|сумма|сума|ποσό|סכום|مبلغ|المبلغ|jumlah|nominal|mutasi|số tiền|จำนวนเงิน|\
     金額|金额|发生额|금액|upphæð|=movimento",
);

pub static MONEY_OUT: Words = Words::new(
    "debit*|withdraw*|out|outflow*|outgoing*|spent|spend|=charge|=charges|=purchases|=payment|=payments|=paid|expense*|dr|soll|\
     belastung*|lastschrift*|ausgang|ausgänge|ausgabe*|auszahlung*|abgang|retrait*|dépense*|sortie*|cargo*|debe|retiro*|\
     egreso*|gasto*|addebit*|uscit*|dare|saída*|debet*|af|uit|uttag|ut|hævet|udbetal*|obciąż*|wypłat*|výdaj*|terhelés|borç|\
     расход*|списани*|дебет|χρέωση|חובה|مدين|ghi nợ|ถอน|支出|出金|引き出し|引出|支払|払出|借方|取出|提款|출금|찾으신|\
     paidout|moneyout|debitamount|withdrawalamount",
);

pub static MONEY_IN: Words = Words::new(
    "credit*|deposit*|=in|paid in|money in|=amount in|cash in|funds in|in amount|inflow*|incoming*|received|receipts|income|\
     lodgement*|cr|haben|gutschrift*|eingang|eingänge|einnahme*|einzahlung*|zugang|dépôt*|recette*|entrée*|versement*|abono*|haber|\
     ingreso*|accredit*|entrat*|avere|entrada*|kredit*|bij|insättning*|inn|innskudd|indsat|indbetal*|uznani*|wpłat*|příj*|\
     jóváírás|alacak|приход*|поступлени*|зачислени*|кредит|πίστωση|זכות|دائن|ghi có|ฝาก|收入|入金|預け入れ|預入|預り|預かり|受入|贷方|貸方|\
     存入|存款|입금|맡기신",
);

pub static BALANCE: Words = Words::new(
    "*balance*|bal|running total|*saldo*|kontostand|solde|disponible|sold|zůstatek|zostatok|egyenleg|bakiye|stanje|likutis|atlikums|jääk|\
     остаток|залишок|баланс|υπόλοιπο|יתרה|היתרה|رصيد|الرصيد|số dư|คงเหลือ|残高|余额|餘額|結餘|잔액|balans|guthaben|staða",
);

pub static FEE: Words = Words::new(
    "fee|fees|commission*|gebühr*|gebuehr*|entgelt*|spesen|frais|comisión*|comissão|tarifa|tariffa|kosten|avgift*|gebyr*|\
     poplat*|opłata|prowizja|комисси*|手数料|手续费|수수료",
);

pub static NOT_A_FEE: Words = Words::new("after|incl*|code|type|*schlüssel");

/// The amount that reached the account, where a file has several.
pub static SETTLED: Words = Words::new(
    "net|netto|neto|líquido|billing|billed|settle*|account|accounted|booked|zaúčt*|účtu|abrechnung*|rachunku|платежа|счета|入账",
);

/// Figures in another currency or unit, and numbers that are no money.
pub static OTHER_FIGURE: Words = Words::new(
    "orig*|*original*|foreign|local|fx|exchange*|rate|ursprung*|ursprüng*|fremd*|*kurs*|koers|cours|taux|cambio|étrang*|extranj*|\
     oorspr*|původní|oryginal*|instructed|tax|vat|gst|mwst|tva|iva|shipping|insurance|tip|points|rewards|cashback|limit|\
     cents|minor|quantity|price|number|no|nr|id|code|card|count|ref|reference|creditor|details|sous|einzel*|現地|外貨|原币|回数|区分",
);

pub static CURRENCY: Words = Words::new(
    "*currency*|curr|ccy|cur|*währung*|*waehrung*|whg|devise|monn|monnaie|moneda|divisa|moeda|valuta|munt*|valuutta|waluta|měna|\
     pénznem|devizanem|para birimi|валюта|通貨|货币|币种|幣別|币别|통화",
);

pub static DIRECTION: Words = Words::new(
    "d c|c d|d k|s h|dr cr|cr dr|dc|*indicator|creditdebet|debitcredit|creditdebit|b a|borç alacak|cargo abono|d h|debit|credit|debet|soll|haben|af bij|in out|direction|sign|indicator|ind|sens|signo|segno|\
     natureza|type|typ|tipo|收 支|收支|借贷|入出金|구분",
);

pub static STATUS: Words = Words::new(
    "*status*|state|statut|état|estado|stato|situação|stav|tila|durum|статус|=info|balance impact|\
     auswirkung auf guthaben|pending|状态|状態|狀態",
);

/// The other party, whichever way the money went.
pub static PARTY: Words = Words::new(
    "=name|=naam|=nom|=nombre|=nome|=namn|=navn|merchant|merchant name|vendor|counterparty|counter party|counterpart*|other party|\
     partner*|name other party|naam omschrijving|name description|tegenpartij|*contrepartie|controparte|contraparte|comercio|commerçant|esercente|\
     estabelecimento|händler*|handelaar|gegenpartei|zahlungsbeteiligter|kontrahent*|název protiúčtu|protistran*|název obchodníka|контрагент|\
     交易对方|对方户名|对手信息|商户|利用店名|利用先|가맹점*",
);

pub static RECIPIENT: Words = Words::new(
    "payee*|beneficiar*|recipient*|=to|target name|*empfänger*|*empfaenger*|begünstigt*|beguenstigt*|bénéficiaire|destinat*|\
     favorecido|mottagare|mottaker|modtager|saaja*|odbiorc*|příjemce|получатель|gavėjas",
);

pub static SENDER: Words = Words::new(
    "payer*|sender*|=from|source name|auftraggeber*|zahlungspflichtig*|ordenante|ordinante|avsändare|avsender|afsender|\
     maksaja|nadawc*|plátce|плательщик",
);

pub static DESCRIPTION: Words = Words::new(
    "*descri*|desc|detail*|narrat*|particulars|memo|remark*|=note|=notes|message|purpose|=reference|payment reference|=ref|title|\
     subject|=transaction|=transactions|=activity|=item|=label|=action|comment*|*text|*tekst|*beschreibung*|verwendungszweck*|*zweck|mitteilung*|betreff|\
     bezeichnung|libell*|intitulé|communication*|motif|=opération|nature de l opération|concepto*|detalle*|movimiento|observaciones|glosa|causale|\
     dettagli|operazione|histórico|=lançamento|=lançamentos|título|*omschrijving*|mededeling*|beskriv*|rubrik|meddelande|forklaring|melding|\
     =transaktion|specifikation|selitys|viesti|opis*|tytuł*|popis*|zpráva*|poznámka|közlemény|leírás|açıklama|detalii|описание|назначение*|\
     опис|περιγραφή|תיאור|פרטים|الوصف|البيان|keterangan|nội dung|diễn giải|รายการ|摘要|内容|備考|メモ|备注|備註|附言|用途|商品|说明|적요|내용|paskirtis|selgitus",
);

/// Stands in where a row has no other text.
pub static KIND: Words =
    Words::new("type|typ|tipo|art|*art|vorgang|kind|*typ|*type|category|soort|mutatiesoort|类型");

/// Words that make a column of names into one of numbers or addresses.
pub static NOT_A_NAME: Words = Words::new(
    "account|acct|iban|bic|bank|*konto*|rekening|compte|cuenta|conto|*nummer|number|no|nr|id|code|address|adres*|city|state|country|\
     zip|email|category|ref|*referenz|reference|rachunek|rachunku|numer|číslo|tilinumero|type|initiërende|uiteindelijke",
);

pub static ID: Words = Words::new(
    "=id|fitid|transaction id|transactionid|txn id|unique id|transferwise id|wise id|=reference number|=reference no|bank reference|transaction reference|\
     transaction number|transaction no|record id|id transakce|id pohybu|id operace|transaktionscode|transaktions id|transaktions nr|n de transaction|\
     identificador|arkistointitunnus|volgnr|流水号|交易单号",
);

/// The account that the row is on, but only where it stands before the row's text.
pub static ACCOUNT: Words = Words::new(
    "=account|=account number|=account no|=account id|=acct|=iban|=iban bban|=product|=produit|=konto|=kontonummer|=kontonr|=rekening|\
     =rekeningnummer|=compte|=numéro de compte|=cuenta|=conto|=conta|=číslo účtu|=numer rachunku|=bank account|=账号",
);

/// The account that the row is on, wherever it stands.
pub static OWN_ACCOUNT: Words =
    Words::new("=account name|=auftragskonto|=iban auftragskonto|=account num|=own account");
