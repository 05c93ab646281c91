use crate::{check, descriptions, mapping, plain, read_with, shown};

pub fn ofx(statements: &[(&str, &str)]) -> String {
    let statement = |(account, body): &(&str, &str)| {
        format!("<STMTRS><CURDEF>USD<BANKACCTFROM><ACCTID>{account}</BANKACCTFROM>{body}</STMTRS>")
    };
    format!("OFXHEADER:100\n\n<OFX>{}</OFX>", statements.iter().map(statement).collect::<String>())
}

pub fn transaction(kind: &str, date: &str, amount: &str) -> String {
    format!(
        "<STMTTRN><TRNTYPE>{kind}<DTPOSTED>{date}<TRNAMT>{amount}<FITID>1<NAME>A&amp;B <MEMO>x < y & z</STMTTRN>\n"
    )
}

#[test]
#[rustfmt::skip]
fn reads_ofx() {
    let two = |debit, credit| ofx(&[("1", &(transaction("DEBIT", "20250113233000[-8:PST]", debit) + &transaction("CREDIT", "20250114", credit)))]);
    let debit = transaction("DEBIT", "20250113", "-4.50");
    let balances = format!("{debit}<LEDGERBAL><BALAMT>5.50<DTASOF>20250131</LEDGERBAL><AVAILBAL><BALAMT>99<DTASOF>20250131</AVAILBAL>");
    let accounts = ofx(&[("1111", &debit), ("2222", "")]);
    check(&[
        ("shared ids and a zone", "USD", &two("-4.5", "+9"), "01-13 -4.50, 01-14 9.00"),
        ("decimal commas", "USD", &two("-4,50", "9,00"), "01-13 -4.50, 01-14 9.00"),
        ("no signs", "USD", &two("4.50", "9"), "01-13 -4.50, 01-14 9.00"),
        ("reversed signs", "USD card", &two("4.50", "-9"), "01-13 -4.50, 01-14 9.00"),
        ("a refund at a till", "USD", &ofx(&[("1", &transaction("POS", "20250113", "4.50"))]), "01-13 4.50"),
        ("the ledger balance", "USD", &ofx(&[("1", &balances)]), "01-13 -4.50; 10.00 to 5.50"),
        ("a bad amount", "USD", &two("-4.5", "x"), "!Unreadable Line 4"),
        ("another currency", "EUR", &two("-4.5", "9"), "!WrongCurrency \"USD\""),
        ("cut short", "USD", two("-4.5", "9").trim_end_matches("</STMTRS></OFX>"), "!Unreadable ends in the middle"),
        ("two accounts", "USD", &accounts, "!Ambiguous \"1111\", \"2222\""),
    ]);
    assert_eq!(shown(&read_with("USD", &mapping(r#"{"account": "1111"}"#), None, &accounts).unwrap()), "01-13 -4.50");
    assert_eq!(descriptions("USD", &ofx(&[("1", &debit)])), ["A&B x < y & z"]);
}

pub fn camt(closing: &str, entries: &str) -> String {
    let balance = |code, amount| {
        format!(
            "<Bal><Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp><Amt Ccy='EUR'>{amount}</Amt><CdtDbtInd>CRDT</CdtDbtInd></Bal>"
        )
    };
    let balances = balance("OPBD", "10") + &balance("CLBD", closing);
    format!(
        "<c:Document><c:BkToCstmrStmt><Stmt><Acct><Id><IBAN>XX00</IBAN></Id></Acct>{balances}\n{entries}</Stmt></c:BkToCstmrStmt></c:Document>"
    )
}

pub fn entry(date: &str, amount: &str, status: &str, details: &str) -> String {
    let (indicator, amount) =
        amount.strip_prefix('-').map_or(("CRDT", amount), |amount| ("DBIT", amount));
    format!(
        "<Ntry><Amt Ccy='EUR'>{amount}</Amt><CdtDbtInd>{indicator}</CdtDbtInd><Sts>{status}</Sts><BookgDt><Dt>{date}</Dt></BookgDt><NtryDtls>{details}</NtryDtls></Ntry>\n"
    )
}

#[test]
#[rustfmt::skip]
fn reads_camt() {
    let detail = "<TxDtls><Amt Ccy='USD'>2</Amt><RltdPties><Dbtr><Nm>Me</Nm></Dbtr><Cdtr><Pty><Nm>Shop</Nm></Pty></Cdtr></RltdPties><RmtInf><Ustrd>Bread</Ustrd></RmtInf></TxDtls>";
    let booked = entry("2025-01-13", "-4.50", "BOOK", detail);
    let pending = booked.clone() + &entry("2025-01-14", "-1", "<Cd>PDNG</Cd>", "");
    check(&[
        ("a pending entry", "EUR", &camt("5.50", &pending), "01-13 -4.50, 01-14 -1.00 pending; 10.00 to 5.50 passed"),
        ("a batch is one row", "EUR", &camt("5.50", &entry("2025-01-13", "-4.50", "BOOK", &detail.repeat(2))), "01-13 -4.50; 10.00 to 5.50 passed"),
        ("a notification", "EUR", &format!("<BkToCstmrDbtCdtNtfctn><Ntfctn>{booked}</Ntfctn></BkToCstmrDbtCdtNtfctn>"), "01-13 -4.50"),
        ("a missing entry", "EUR", &camt("3.50", &booked), "01-13 -4.50; 10.00 to 3.50 line 1: 3.50, not 5.50"),
        ("another currency", "USD", &camt("5.50", &booked), "!WrongCurrency \"EUR\""),
        ("cut short", "EUR", camt("5.50", &booked).split("</Stmt>").next().unwrap(), "!Unreadable ends in the middle"),
    ]);
    assert_eq!(descriptions("EUR", &camt("5.50", &booked)), ["Shop Bread"]);
}

pub fn mt940(rows: &str, closing: &str) -> String {
    format!("{{1:F01}}{{4:\n:20:1\n:25:123\n:60F:C241230EUR10,\n{rows}\n:62F:{closing}\n-}}")
}

#[test]
#[rustfmt::skip]
fn reads_mt940() {
    let page = mt940(":61:250113D4,5NTRFNONREF", "C250113EUR5,5");
    check(&[
        ("reversals across New Year", "EUR", &mt940(":61:2412310102RCR4,5NTRFA\n:61:2501021231RD9,NTRFB", "C250102EUR14,5"), "2024-12-31 9.00, 01-02 -4.50; 10.00 to 14.50 passed"),
        ("30 February", "EUR", &mt940(":61:250230D14,5NCHGNONREF", "D250228EUR4,5"), "02-28 -14.50; 10.00 to -4.50 passed"),
        ("a gap between pages", "EUR", &format!("{page}\n{page}"), "01-13 -4.50, 01-13 -4.50; 10.00 to 5.50 line 11: 10.00, not 5.50"),
        ("an interim report", "EUR", ":20:1\n:25:123\n:34F:EUR0,\n:61:250113D4,5NTRFX\n:90D:1EUR4,5", "01-13 -4.50"),
        ("a bad row", "EUR", &mt940(":61:250113X4,5NTRF", "C250113EUR5,5"), "!Unreadable Line 5"),
        ("cut short", "EUR", page.split(":62F").next().unwrap(), "!Unreadable ends in the middle"),
    ]);
    let rows = ":61:250113D1,NTRF\n:86:105?00LASTSCHRIFT?20EREF+1?21SVWZ+Bro\nt?32Shop\n:61:250113D1,NTRF\n:86:/CNTP/XX00/BANKXX/Winkel//REMI/USTD//Brood/";
    assert_eq!(descriptions("EUR", &mt940(rows, "C250113EUR8,")), ["Shop Brot", "Winkel Brood"]);
}

#[test]
#[rustfmt::skip]
fn reads_qif() {
    check(&[
        ("Quicken's dates and splits", "USD", "!Type:Bank\nD1/13' 5\nT-1,004.50\nPShop\nSFood\n$-4\n^\nD1/ 2'25\nU9\nT9\n", "2005-01-13 -1004.50, 01-02 9.00"),
        ("an opening balance", "USD", "!Type:Bank\nD1/1/25\nT10\nPOpening Balance\n^\nD1/13/25\nT-4.5\n^", "01-13 -4.50; 10.00 to ?"),
        ("lists that are no transactions", "USD", "!Type:Cat\nNFood\nDThings to eat\n^\n!Type:CCard\nD1/13/25\nT-4.5\n^", "01-13 -4.50"),
        ("day or month", "USD", "!Type:Bank\nD1/2/25\nT-1\n^", "!Ambiguous date_order"),
        ("no amount", "USD", "!Type:Bank\nD1/13/25\nPShop\n^", "!Unreadable Line 2"),
        ("two accounts", "USD", "!Account\nNA\n^\n!Type:Bank\nD1/13/25\nT1\n^\n!Account\nNB\n^\n!Type:Bank\nD1/13/25\nT2\n^", "!Ambiguous 2 accounts"),
        ("trades", "USD", "!Type:Invst\nD1/13/25\nNBuy\nT1\n^", "!Unreadable securities"),
    ]);
    assert_eq!(plain("USD", "!Type:Bank\nD1/13/25\nT-1\nPShop\n^").unwrap().rows[0].payee.as_deref(), Some("Shop"));
}
