use balance_statements::{Mapping, ProblemKind};

use crate::{check, descriptions, mapping, plain, read_with, shown};

const BOTH: &str = "01-13 -4.50, 01-14 9.00";

#[test]
#[rustfmt::skip]
fn finds_the_table() {
    check(&[
        ("semicolons and decimal commas", "EUR", "Datum;Text;Betrag\n13.01.2025;A, B;-4,50\n14.01.2025;C;9,00", BOTH),
        ("tabs, no header, newest first", "USD", "2025-01-14\tC\t9.00\n2025-01-13\tA\t-4.50\n", BOTH),
        ("old line ends", "USD", "Date,Memo,Amount\r2025-01-13,A,-4.50\r2025-01-14,C,9\r", BOTH),
        ("titles, gaps and a total", "USD", "Export,2025-02-01\n\nDATE,MEMO,AMOUNT\n,,\n2025-01-13,A,-4.50\n\n2025-01-14,C,9\nTotal,,4.50", BOTH),
        ("a title like a row", "EUR", "Konto;x;31.01.2025;;1.180,00\n13.01.2025;A;B;-4,50\n14.01.2025;C;D;9,00", BOTH),
        ("a repeated header", "USD", "Date,Memo,Amount\n2025-01-13,A,-4.50\nDate,Memo,Amount\n2025-01-14,C,9", BOTH),
        ("a header of two lines", "USD", "Date,Memo,Amount,\n,,Debit,Credit\n2025-01-13,A,4.50,\n2025-01-14,C,,9", BOTH),
        ("unknown names", "EUR", "Qui,Quo,Qua\n2025-01-13,A,-4.50\n2025-01-14,C,9.00", BOTH),
        ("loose quotes", "USD", "Date,Memo,Amount\n2025-01-13, \"A \"B\" C, D\",-4.50\n2025-01-14,\"D \"E\"\",=\"9.00\"", BOTH),
        ("lines saved as one cell", "USD", "\"Date,Memo,Amount\"\n\"2025-01-13,\"\"A, B\"\",-4.50\"\n\"2025-01-14,C,9\"", BOTH),
        ("HTML", "GBP", "<table><tr><th>Date<th>Memo<th>Amount<tr><td>13/01/2025<td>A<td>-&pound;4.50<tr><td>14/01/2025<td>C<td>&pound;9</table>", BOTH),
        ("Markdown", "USD", "| Date | Memo | Amount |\n|--|--|--|\n| Jan 13, 2025 | A | -$4.50 |\n| Jan 14, 2025 | C | $9 |", BOTH),
        ("spaces", "USD", "Date Memo Amount\n01/13/2025 Shop 12 -$4.50\n01/14/2025 Pay $9.00", BOTH),
        ("spaces without signs", "USD", "01/13/2025 Card purchase $4.50\n01/14/2025 Deposit $9.00", "!Ambiguous no sign"),
        ("only a header", "USD", "Date,Memo,Amount\n", ""),
        ("nothing", "USD", "Dear customer, hello.", "!Unreadable No transactions"),
        ("a PDF", "USD", "%PDF-1.7\n", "!Unreadable Download the transactions"),
    ]);
}

#[test]
#[rustfmt::skip]
fn never_drops_or_bends_a_row() {
    check(&[
        ("a bad amount", "USD", "Date,Memo,Amount\n2025-01-13,A,-4.50\n2025-01-14,C,ten", "!Unreadable Line 3: \"ten\""),
        ("a bad lone credit", "USD", "Date,Memo,Debit,Credit\n2025-01-13,A,4.50,\n2025-01-14,C,,ten", "!Unreadable Line 3: \"ten\""),
        ("a bad date", "USD", "Date,Memo,Amount\n2025-01-13,A,-4.50\n2025-02-30,C,9", "!Unreadable Line 3"),
        ("a bad first date without a header", "USD", "2025-13-45,A,-4.50\n2025-01-14,C,9.00", "!Unreadable Line 1"),
        ("a bad date that could be year first", "GBP", "Date,Memo,Amount\n13/02/25,A,-1\n14/02/25,A,-1\n30/02/25,C,9", "!Unreadable Line 4"),
        ("a letter for a zero", "USD", "Date,Memo,Amount\n2026-05-09,A,-4.50\n2026-05-1O,C,9", "!Unreadable Line 3: \"2026-05-1O\""),
        ("a letter for a one", "USD", "2026-05-1l,A,-4.50\n2026-05-12,C,9.00", "!Unreadable Line 1"),
        ("a letter after the only date", "USD", "Date,Memo,Amount\n2026-03-3x,A,-4.50", "!Unreadable Line 2"),
        ("a letter in a copied row", "USD", "2026-05-08 Shop -$4.50\n2026-05-1O Shop -$4.50\n2026-05-12 Pay $9.00", "!Unreadable Line 2"),
        ("over a year ahead", "USD", "Date,Memo,Amount\n2027-06-01,A,-4.50\n2027-06-02,C,9", "!Unreadable Line 3: the date 2027-06-02"),
        ("no year", "USD", "Date,Memo,Amount\n01/13,A,-4.50", "!Unreadable day, month and year"),
        ("no date", "USD", "Date,Memo,Amount\n2025-01-13,A,-4.50\n,C,9\n2025-01-15,D,1", "!Unreadable Line 3"),
        ("no amount", "USD", "Date,Memo,Amount\n2025-01-13,A,-4.50\n2025-01-14,C", "!Unreadable Line 3"),
        ("no amount beyond the balances", "USD", "Date,Memo,Amount,Balance\n2025-01-12,A,,10\n2025-01-13,B,-1,9\n2025-01-14,C,-1,8", "!Unreadable Line 2"),
        ("cut within a date", "USD", "Date,Memo,Amount\n2025-01-13,A,-4.50\n2025-01-", "!Unreadable Line 3"),
        ("cut within an amount", "USD", "Date,Amount,Memo\n2025-01-13,-4.50,A\n2025-01-14,9", "!Unreadable Line 3"),
        ("an open quote", "USD", "Date,Memo,Amount\n2025-01-13,\"A,-4.50\n2025-01-14,C\",9", "!Unreadable Line 2: a quotation mark"),
        ("unquoted thousands", "USD", "Date,Memo,Amount\n2025-01-13,A,-4.50\n2025-01-14,C,1,234.00", "!Unreadable Line 3"),
        ("unquoted decimal commas", "EUR", "Date,Memo,Amount\n2025-01-13,A,-4,50\n2025-01-14,C,9,00", "!Unreadable Line 2"),
        ("a debit that slid into credit", "USD", "Date,Memo,Ref,Debit,Credit\n2025-01-12,A,,1.00,\n2025-01-13,B, Inc,,4.50,\n2025-01-14,C,,,9", "!Unreadable Line 3"),
        ("another separator", "USD", "Date,Memo,Amount\n2025-01-12,A,-1\n2025-01-13,A,-1\n2025-01-14;C;9", "!Unreadable Line 4"),
        ("a second table", "USD", "Date,Memo,Amount\n2025-01-13,A,-4.50\nDate,Amount,Memo\n2025-01-14,9,C", "!Unreadable Line 3: a second table"),
        ("an id beside unreadable amounts", "USD", "Date,Seq,Amount\n2025-01-13,1,ten", "!Unreadable Line 2"),
        ("only whole numbers without a name", "USD", "2025-01-13,Shop,17", "!Ambiguous No column"),
        ("a balance beside a gap", "USD", "2025-01-13,Shop,,10.00\n2025-01-14,Shop,2.00,9.00", "!Ambiguous More than one column"),
        ("rows under another header's separator", "USD", "Date,Memo,Amount\nShop;13 Jan;4", "!Unreadable No transactions"),
        ("a third place", "USD", "Date,Memo,Amount\n2025-01-13,A,-4.505\n2025-01-14,C,9.00", "!Unreadable 2 decimal places"),
        ("a shop called Total", "EUR", "Date,Memo,Amount\n2025-01-13,Total,-4.50\n2025-01-14,C,9", BOTH),
        ("a shop called Total, last", "EUR", "Date,Memo,Amount\n2025-01-13,Bus,-4.50\n2025-01-14,Total,-4.50", "01-13 -4.50, 01-14 -4.50"),
        ("equal rows", "USD", "Date,Memo,Amount\n2025-01-13,A,-4.50\n2025-01-13,A,-4.50", "01-13 -4.50, 01-13 -4.50"),
    ]);
}

#[test]
#[rustfmt::skip]
fn reads_dates() {
    check(&[
        ("names", "EUR", "Date;Memo;Amount\n13 janv. 2025;A;-4,5\nTue, 14th January 2025 10:00 PM;C;9", BOTH),
        ("zones are not applied", "USD", "Date,Memo,Amount\n2025-01-13T23:59:00-08:00,A,-4.5\n20250114000000[+13:NZDT],C,9", BOTH),
        ("letters that belong", "EUR", "Date,Memo,Amount\n2025-01-13Z,A,-4.5\n14.01.2025r.,C,9", BOTH),
        ("Japanese", "JPY", "日付,摘要,金額\n2025年1月13日,A,\"-1,280\"", "01-13 -1280"),
        ("a spreadsheet's days", "USD", "Date,Memo,Amount\n45670,A,-4.5\n45671,C,9", BOTH),
        ("one row settles the order", "GBP", "Date,Memo,Amount\n01/02/2025,A,-1\n01/13/2025,C,9", "01-02 -1.00, 01-13 9.00"),
        ("another column settles it", "USD", "Date,Posted,Memo,Amount\n31/01/2025,03/02/2025,A,-1", "02-03 -1.00"),
        ("a title settles it", "USD", "From 01/02/2025 to 28/02/2025\nDate,Memo,Amount\n03/02/2025,A,-1", "02-03 -1.00"),
        ("the future settles it", "USD", "Date,Memo,Amount\n11/02/2026,A,-1", "2026-02-11 -1.00"),
        ("sorting settles it", "USD", "Date,Memo,Amount\n05/01/25,A,-1\n11/01/25,A,-1\n02/02/25,A,-1\n07/02/25,A,-1", "01-05 -1.00, 01-11 -1.00, 02-02 -1.00, 02-07 -1.00"),
        ("nothing settles it", "USD", "Date,Memo,Amount\n01/02/2025,A,-1\n03/04/2025,C,9", "!Ambiguous \"date_order\": \"day_first\""),
        ("monthly or daily", "USD", "Date,Memo,Amount\n01/02/2025,A,-1\n01/03/2025,A,-1\n01/04/2025,A,-1", "!Ambiguous day or the month"),
        ("year first", "SEK", "Datum;Text;Belopp\n25-01-13;A;-4,5\n25-01-14;C;9", BOTH),
    ]);
}

#[test]
#[rustfmt::skip]
fn reads_numbers() {
    check(&[
        ("parentheses", "USD", "Date,Memo,Amount\n2025-01-13,A,$(4.50)\n2025-01-14,C,USD 9", BOTH),
        ("a trailing minus", "EUR", "Date;Memo;Amount\n2025-01-13;A;4,50-\n2025-01-14;C;9,-", BOTH),
        ("groups", "INR", "Date,Memo,Amount\n2025-01-13,A,\"-1,05,000.00\"\n2025-01-14,C,1'000.5", "01-13 -105000.00, 01-14 1000.50"),
        ("exponents, wide digits and binary noise", "USD", "Date,Memo,Amount\n2025-01-13,A,-4.5E+00\n2025-01-14,C,９\n2025-01-15,D,0.30000000000000004", "01-13 -4.50, 01-14 9.00, 01-15 0.30"),
        ("a later row shows the mark", "EUR", "Date;Memo;Amount\n2025-01-13;A;-1.250\n2025-01-14;C;9,10", "01-13 -1250.00, 01-14 9.10"),
        ("no row shows it", "EUR", "Date;Memo;Amount\n2025-01-13;A;-1.250", "!Ambiguous \"decimal_mark\""),
        ("the currency shows it", "KWD", "Date,Memo,Amount\n2025-01-13,A,-1.250", "01-13 -1.250"),
        ("two marks in a column", "EUR", "Date;Memo;Amount\n2025-01-13;A;-1.25\n2025-01-13;A;-1.25\n2025-01-14;C;9,10", "!Unreadable Line 4"),
    ]);
}

#[test]
#[rustfmt::skip]
fn settles_signs() {
    check(&[
        ("two columns", "USD", "Date,Memo,Paid in,Paid out\n2025-01-13,A,0.00,4.50\n2025-01-14,C,9,", BOTH),
        ("two signed columns", "USD card", "Date,Memo,Debit,Credit\n2025-01-13,A,4.50,\n2025-01-14,C,,-9", BOTH),
        ("charges and payments", "USD card", "Date,Memo,Charges,Payments\n2025-01-13,A,4.50,\n2025-01-14,C,,9", BOTH),
        ("two unnamed columns", "CAD", "2025-01-13,A,,4.50,5.50\n2025-01-14,C,9.00,,14.50", "01-13 -4.50, 01-14 9.00; 10.00 to 14.50 passed"),
        ("a reversed debit", "USD", "Date,Memo,Debit,Credit\n2025-01-12,A,1,\n2025-01-13,A,4.50,\n2025-01-14,C,-9,", "01-12 -1.00, 01-13 -4.50, 01-14 9.00"),
        ("flags", "EUR", "Datum;Text;Umsatz;\n13.01.2025;A;4,50;S\n14.01.2025;C;9,00;H", BOTH),
        ("D for deposit", "USD", "Date,Memo,Type,Amount\n2025-01-13,A,W,4.50\n2025-01-14,C,D,9", BOTH),
        ("types on a card", "USD card", "Date,Memo,Type,Amount\n2025-01-13,A,Purchase,4.50\n2025-01-14,C,Payment,9", BOTH),
        ("CR on credits only", "GBP card", "Date,Memo,Amount\n2025-01-13,A,4.50\n2025-01-14,C,9.00 CR", BOTH),
        ("positive charges", "USD card", "Date,Memo,Amount\n2025-01-13,A,4.50\n2025-01-14,Payment - thank you,-9", BOTH),
        ("negative charges", "USD card", "Date,Memo,Amount\n2025-01-13,A,-4.50\n2025-01-14,Payment - thank you,9", BOTH),
        ("one word against negative charges", "EUR card", "Date,Memo,Amount\n2025-01-13,A,-4\n2025-01-14,B,-5\n2025-01-15,Yoga Ausgleich,-6", "!Ambiguous sign"),
        ("one word against positive charges", "EUR card", "Date,Memo,Amount\n2025-01-13,A,4\n2025-01-14,B,5\n2025-01-15,Yoga Ausgleich,6", "!Ambiguous sign"),
        ("a card without clues", "USD card", "Date,Memo,Amount\n2025-01-13,A,4.50\n2025-01-14,C,-9", "!Ambiguous \"sign\": \"money_out\""),
        ("a rising debt", "USD card", "Date,Memo,Amount,Balance\n2025-01-13,A,4.50,104.50\n2025-01-14,C,-9,95.50", "01-13 -4.50, 01-14 9.00; -100.00 to -95.50 passed"),
        ("unsigned spending", "USD", "Date,Memo,Amount\n2025-01-13,Coffee,4.50", "!Ambiguous sign"),
        ("unsigned both ways", "USD", "Date,Memo,Amount\n2025-01-13,Coffee,4.50\n2025-01-14,Salary,9", "!Ambiguous both money in and money out"),
        ("only interest", "USD", "Date,Memo,Amount\n2025-01-13,Interest,4.50", "01-13 4.50"),
    ]);
}

#[test]
#[rustfmt::skip]
fn section_titles_give_signs() {
    let sections = |first: &str, second: &str| format!("{first}\nDate,Description,Amount\n2025-05-09,A,100.00\n\n{second}\nDate,Description,Amount\n2025-05-03,B,10.00\n2025-05-02,C,20.00");
    let signed = "05-02 -20.00, 05-03 -10.00, 05-09 100.00";
    check(&[
        ("both ways", "USD", &sections("Deposits", "Withdrawals"), signed),
        ("a card", "USD card", &sections("Payments and credits", "Purchases"), signed),
        ("signed already", "USD", &sections("Deposits", "Withdrawals").replace("B,", "B,-").replace("C,", "C,-"), signed),
        ("an unknown title", "USD", &sections("Deposits", "Other"), "!Ambiguous line 7"),
        ("one title", "USD", "Withdrawals\nDate,Memo,Amount\n2025-01-13,A,4.50", "01-13 -4.50"),
        ("a second line of text", "USD", "Date,Memo,Amount\n2025-01-13,Interest,1\n,withdrawal bonus\n2025-01-14,Interest,2", "01-13 1.00, 01-14 2.00"),
    ]);
}

#[test]
#[rustfmt::skip]
fn running_balances_give_signs() {
    let table = |rows: &str| format!("Date,Memo,Amount,Balance\n{rows}");
    let rows = "2025-01-12,Z,1,10\n2025-01-13,A,4.50,5.50\n2025-01-14,C,9,14.50";
    let signed = "01-12 -1.00, 01-13 -4.50, 01-14 9.00; 11.00 to 14.50 passed";
    check(&[
        ("an opening row", "USD", &table(&format!("2025-01-01,Opening balance,,11\n{rows}")), signed),
        ("an opening title", "USD", &format!("Opening balance,11.00\n{}", table(rows)), signed),
        ("the first row's words", "USD", &table(&rows.replace('Z', "Coffee")), signed),
        ("newest first", "USD", &table("2025-01-14,C,9,14.50\n2025-01-13,A,4.50,5.50\n2025-01-12,Coffee,1,10"), signed),
        ("only the first comes in", "USD", &table("2025-01-12,Salary,9,10\n2025-01-13,A,1,9\n2025-01-14,B,2,7"), "01-12 9.00, 01-13 -1.00, 01-14 -2.00; 1.00 to 7.00 passed"),
        ("a debt", "USD card", &table("2025-01-12,Coffee,1,10\n2025-01-13,A,4.50,14.50\n2025-01-14,Payment,9,5.50"), "01-12 -1.00, 01-13 -4.50, 01-14 9.00; -9.00 to -5.50 passed"),
        ("the first may differ from the rest", "USD", &table("2025-01-12,Z,9,10\n2025-01-13,A,1,9\n2025-01-14,B,2,7"), "!Ambiguous every row but line 2"),
        ("no clue to the first row", "USD", &table(rows), "!Ambiguous every row but line 2"),
    ]);
    let answered = read_with("USD", &mapping(r#"{"sign": "money_out"}"#), None, &table(rows)).unwrap();
    assert_eq!((shown(&answered).as_str(), answered.mapping.sign), (signed, None));
}

#[test]
fn a_total_that_differs_is_noted_with_both_figures() {
    let rows = "Date,Memo,Amount\n2025-01-13,A,-50\n2025-01-14,B,-60";
    let notes = |last: &str| plain("USD", &format!("{rows}\n{last}")).unwrap().skipped;
    assert_eq!(
        notes(",Total,-150.00"),
        ["line 4: a total of -150.00, which differs from the rows' sum of -110.00"]
    );
    for last in [",Total,-110.00", ",Subtotal,-60.00", ",Balance,890.00"] {
        assert_eq!(notes(last), ["line 4: a total"]);
    }
}

#[test]
#[rustfmt::skip]
fn checks_balances() {
    check(&[
        ("one day, newest first", "USD", "Date,Memo,Amount,Balance\n2025-01-13,C,9,14.5\n2025-01-13,A,-4.5,5.5", "01-13 -4.50, 01-13 9.00; 10.00 to 14.50 passed"),
        ("a missing row", "USD", "Date,Memo,Amount,Balance\n2025-01-13,A,-4.5,5.5\n2025-01-14,C,9,12.5", "01-13 -4.50, 01-14 9.00; 10.00 to 12.50 line 3: 12.50, not 14.50"),
        ("balance rows", "USD", "Date,Memo,Amount\n2025-01-01,Opening balance,10\n2025-01-13,A,-4.5\n2025-01-31,Closing balance,5.5", "01-13 -4.50; 10.00 to 5.50 passed"),
        ("balances in titles", "EUR", "Neuer Kontostand;5,50 EUR\nDatum;Text;Betrag\n13.01.2025;A;-4,5\nAlter Kontostand;10,00 EUR", "01-13 -4.50; 10.00 to 5.50 passed"),
        ("a lone balance proves nothing", "USD", "Date,Memo,Amount,Balance\n2025-01-13,A,-4.5,5.5", "01-13 -4.50; 10.00 to 5.50"),
        ("before and after", "EUR", "20250112\t11,00\t10,00\t-1,00\tZ\n20250113\t10,00\t5,50\t-4,50\tA\n20250114\t5,50\t14,50\t9,00\tC", "01-12 -1.00, 01-13 -4.50, 01-14 9.00; 11.00 to 14.50 passed"),
        ("sorted by amount", "USD", "Date,Memo,Amount,Balance\n2025-01-13,A,-4.5,5.5\n2025-01-12,Z,-1,10\n2025-01-14,C,9,14.5", "01-12 -1.00, 01-13 -4.50, 01-14 9.00; 11.00 to 14.50 passed"),
        ("a date on the day's first row only", "USD", "Date,Memo,Amount,Balance\n2025-01-13,A,-1,9\n,B,-2,7\n,C,-3,4", "01-13 -1.00, 01-13 -2.00, 01-13 -3.00; 10.00 to 4.00 passed"),
        ("fees on top", "EUR", "Date,Memo,Amount,Fee,Balance\n2025-01-12,Z,10,0,10\n2025-01-13,A,-4,0.5,5.5", "01-12 10.00, 01-13 -4.50; 0.00 to 5.50 passed"),
        ("fees included", "EUR", "Date,Memo,Amount,Fee,Balance\n2025-01-12,Z,10,0,10\n2025-01-13,A,-4.5,0.5,5.5", "01-12 10.00, 01-13 -4.50; 0.00 to 5.50 passed"),
        ("fees unproved", "EUR", "Date,Memo,Amount,Fee\n2025-01-13,A,-4,0.5", "!Ambiguous {\"fee\": 0}"),
        ("gross and net", "EUR", "Date,Memo,Gross,Fee,Net\n2025-01-14,C,10,-1,9", "01-14 9.00"),
    ]);
}

#[test]
#[rustfmt::skip]
fn keeps_to_booked_rows_of_one_account() {
    check(&[
        ("statuses", "USD", "Date,Memo,Amount,Status\n2025-01-13,A,-4.5,Posted\n2025-01-14,B,-7,Declined\n2025-01-15,C,-1,Pending", "01-13 -4.50, 01-15 -1.00 pending"),
        ("pending in place of a date", "USD", "Date,Memo,Amount\nPending,C,-1\n2025-01-13,A,-4.5", "01-13 -1.00 pending, 01-13 -4.50"),
        ("no booking date yet", "USD", "Date,Posted Date,Memo,Amount\n2025-01-12,2025-01-13,A,-4.5\n2025-01-15,,C,-1", "01-13 -4.50, 01-15 -1.00 pending"),
        ("headings", "USD", "Date,Memo,Amount\nPending transactions\n2025-01-15,C,-1\nEarlier\n2025-01-13,A,-4.5", "01-13 -4.50, 01-15 -1.00 pending"),
        ("pending, yet in the balance", "USD", "Date,Memo,Amount,Status,Balance\n2025-01-12,A,-1,Completed,9\n2025-01-13,B,5,Pending,14\n2025-01-14,C,-2,Completed,12", "01-12 -1.00, 01-13 5.00, 01-14 -2.00; 10.00 to 12.00 passed"),
        ("a currency column", "USD", "Date,Memo,Amount,Currency\n2025-01-13,A,-4.5,EUR", "!WrongCurrency \"EUR\""),
        ("a currency in the header", "USD", "Date,Memo,Amount (€)\n2025-01-13,A,-4.5", "!WrongCurrency \"EUR\""),
        ("a currency symbol", "USD", "Date,Memo,Amount\n2025-01-13,A,-£4.5", "!WrongCurrency Line 2"),
        ("two currencies", "USD", "Date,Memo,Amount,Currency\n2025-01-13,A,-4.5,USD\n2025-01-14,C,9,EUR", "!WrongCurrency {\"account\": \"USD\"}"),
        ("a purchase abroad", "USD", "Date,Memo,Amount,Currency,Billing amount\n2025-01-13,A,-4,EUR,-4.5\n2025-01-14,C,9,USD,9", BOTH),
        ("two amounts", "USD", "Date,Memo,Amount A,Amount B\n2025-01-13,A,-4,-4.5", "!Ambiguous \"Amount A\", \"Amount B\""),
        ("two accounts", "USD", "Account,Date,Memo,Amount\n1111,2025-01-13,A,-4.5\n2222,2025-01-14,C,9", "!Ambiguous 2 accounts"),
        ("two sheets", "USD", "\u{c}sheet: A\nDate,Amount\n2025-01-13,-1\n\u{c}sheet: B\nDate,Amount\n2025-01-14,-2\n", "!Ambiguous \"A\", \"B\""),
        ("a cover sheet", "USD", "\u{c}sheet: A\nBank,Example\n\u{c}sheet: B\nDate,Amount\n2025-01-14,-2\n", "01-14 -2.00"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_mapping_answers_each_question_and_is_remembered() {
    let cases = [
        ("USD", "Date,Memo,Amount\n01/02/2025,A,-1", r#"{"date_order": "day_first"}"#, "02-01 -1.00"),
        ("EUR", "Date;Memo;Amount\n2025-01-13;A;-1.250", r#"{"decimal_mark": ","}"#, "01-13 -1250.00"),
        ("USD card", "Date,Memo,Amount\n2025-01-13,A,4.50\n2025-01-14,C,-9", r#"{"sign": "money_out"}"#, BOTH),
        ("EUR", "Date,Memo,Amount,Fee\n2025-01-13,A,-4,0.5", r#"{"fee": "fee"}"#, "01-13 -4.50"),
        ("EUR", "Date,Memo,Amount,Fee\n2025-01-13,A,-4,0.5", r#"{"fee": 0}"#, "01-13 -4.00"),
        ("USD", "Date,Memo,Amount A,Amount B\n2025-01-13,A,-4,-4.5", r#"{"amount": 4}"#, "01-13 -4.50"),
        ("USD", "2025-01-13,A,,4.50\n2025-01-14,C,9.00,", r#"{"money_out": 4, "money_in": 3}"#, BOTH),
        ("USD", "Account,Date,Memo,Amount\n1111,2025-01-13,A,-4.5\n2222,2025-01-14,C,9", r#"{"account": "1111"}"#, "01-13 -4.50"),
        ("USD", "Account,Date,Memo,Amount\n1111,2025-01-13,A,-4.5\n2222,2025-01-14,C,9", r#"{"account": "*"}"#, BOTH),
        ("USD", "Date,Memo,Amount,Currency\n2025-01-13,A,-4.5,USD\n2025-01-14,C,9,EUR", r#"{"account": "USD"}"#, "01-13 -4.50"),
        ("USD", "Date,Memo,Amount,Currency\n2025-01-13,A,-4.5,USD\n2025-01-14,C,9,EUR", r#"{"currency": 0}"#, BOTH),
        ("USD", "\u{c}sheet: A\nDate,Amount\n2025-01-13,-1\n\u{c}sheet: B\nDate,Amount\n2025-01-14,-2\n", r#"{"account": "B"}"#, "01-14 -2.00"),
    ];
    for (account, text, answer, expected) in cases {
        assert!(plain(account, text).is_err(), "{text}");
        let statement = read_with(account, &mapping(answer), None, text).unwrap();
        assert_eq!(shown(&statement), expected, "{answer}");
        let next = read_with(account, &Mapping::default(), Some(&statement.mapping), text);
        assert_eq!(next.as_ref().map(shown).as_deref(), Ok(expected), "{answer}");
    }
}

#[test]
fn a_remembered_mapping_yields_to_the_file() {
    let last = mapping(
        r#"{"date": "Date", "amount": "Amount", "date_order": "day_first", "sign": "money_out"}"#,
    );
    let read = |text| read_with("USD", &Mapping::default(), Some(&last), text);
    assert_eq!(shown(&read("Date,Type,Amount\n01/13/2025,Debit,-4.50").unwrap()), "01-13 -4.50");
    assert_eq!(
        read("Posted,Memo,Value\n01/02/2025,A,-1").unwrap_err().kind,
        ProblemKind::Ambiguous
    );
}

#[test]
fn a_wrong_mapping_lists_the_columns() {
    let problem =
        read_with("USD", &mapping(r#"{"amount": "Sum"}"#), None, "Date,Amount\n2025-01-13,-1")
            .unwrap_err();
    assert_eq!(
        (problem.kind, problem.hint.as_str()),
        (ProblemKind::InvalidMapping, r#"Its columns are "Date", "Amount"."#)
    );
}

#[test]
fn describes_a_row_by_the_other_party_and_then_the_memo() {
    let text = "Date,Memo,Payer,Payee,Amount\n2025-01-13,\"two\n  lines\",Me,Shop,-1\n,and a third\n2025-01-14,Client invoice,Client,Me,9";
    assert_eq!(descriptions("USD", text), ["Shop two lines and a third", "Client invoice"]);
    let rows = plain("USD", text).unwrap().rows;
    assert_eq!((rows[1].line, rows[1].payee.as_deref()), (5, Some("Client")));
}
