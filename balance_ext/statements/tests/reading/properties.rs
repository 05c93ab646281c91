use jiff::ToSpan;
use jiff::civil::{Date, date};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use rust_decimal::Decimal;

use balance_statements::{BalanceCheck, ProblemKind};

use crate::exchange_formats::{camt, entry, mt940, ofx, transaction};
use crate::{alerts, plain};

type Rows = Vec<(Date, Decimal)>;

/// Oldest first. The first row is money out, so that the amounts show that they are signed.
fn rows() -> impl Strategy<Value = Rows> {
    let cents = prop_oneof![1..5000_i64, 1..500_000_000_i64];
    (0..700_i32, prop::collection::vec((0..9_i32, cents, any::<bool>()), 1..12)).prop_map(
        |(mut day, steps)| {
            let row = |(index, (gap, cents, is_in)): (usize, (i32, i64, bool))| {
                day += gap;
                (
                    date(2023, 1, 1) + day.days(),
                    Decimal::new(if is_in && index > 0 { cents } else { -cents }, 2),
                )
            };
            steps.into_iter().enumerate().map(row).collect()
        },
    )
}

fn amount(value: Decimal, (group, mark): (&str, &str), negative: &str) -> String {
    let text = value.abs().to_string();
    let (whole, cents) = text.split_once('.').unwrap();
    let groups: Vec<_> =
        whole.as_bytes().rchunks(3).rev().map(|digits| str::from_utf8(digits).unwrap()).collect();
    let size = format!("{}{mark}{cents}", groups.join(group));
    if value < Decimal::ZERO { negative.replace('#', &size) } else { size }
}

/// A table in a random layout, and whether it has balances.
fn table(rows: Rows) -> impl Strategy<Value = (Rows, String, bool)> {
    let dates = select(
        &[
            "%Y-%m-%d",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%y",
            "%-m/%-d/%y",
            "%d %b %Y",
            "%B %-d, %Y",
            "%Y%m%d",
        ][..],
    );
    let marks = select(&[("", "."), (",", "."), (".", ","), ("\u{a0}", ","), ("'", ".")][..]);
    let layout = (
        select(&[",", ";", "\t", "|"][..]),
        dates,
        marks,
        select(&["-#", "#-", "(#)", "-# €"][..]),
        0..3_usize,
        any::<[bool; 4]>(),
    );
    layout.prop_map(
        move |(
            separator,
            dates,
            marks,
            negative,
            style,
            [has_header, has_title, has_balance, is_reversed],
        )| {
            let line = |cells: Vec<String>| {
                let quote = |cell: &String| {
                    if cell.contains([separator.chars().next().unwrap(), '"']) {
                        format!("\"{}\"", cell.replace('"', "\"\""))
                    } else {
                        cell.clone()
                    }
                };
                cells[..cells.len() - usize::from(!has_balance)]
                    .iter()
                    .map(quote)
                    .collect::<Vec<_>>()
                    .join(separator)
                    + "\r\n"
            };
            let mut balance = Decimal::new(123_456, 2);
            let mut lines: Vec<String> = rows
                .iter()
                .map(|(date, value)| {
                    balance += value;
                    let (size, is_out) = (amount(value.abs(), marks, ""), value.is_sign_negative());
                    let money = match style {
                        1 if has_header => {
                            if is_out {
                                vec![size, String::new()]
                            } else {
                                vec![String::new(), size]
                            }
                        }
                        2 => vec![size, if is_out { "DR" } else { "CR" }.into()],
                        _ => vec![amount(*value, marks, negative)],
                    };
                    line(
                        [
                            vec![date.strftime(dates).to_string(), "Name, \"A\"; 12".into()],
                            money,
                            vec![amount(balance, marks, negative)],
                        ]
                        .concat(),
                    )
                })
                .collect();
            if is_reversed {
                lines.reverse();
            }
            if has_header {
                let money = ["Amount", "Debit,Credit", "Amount,Type"][style];
                lines.insert(
                    0,
                    line(
                        format!("Date,Description,{money},Balance")
                            .split(',')
                            .map(String::from)
                            .collect(),
                    ),
                );
            }
            (
                rows.clone(),
                format!("{}{}", if has_title { "Statement\r\n\r\n" } else { "" }, lines.concat()),
                has_balance,
            )
        },
    )
}

/// The rows as OFX, CAMT, MT940 and QIF.
fn exchanged(rows: &Rows) -> [String; 4] {
    let each = |write: &dyn Fn(Date, Decimal) -> String| {
        rows.iter().map(|(date, value)| write(*date, *value)).collect::<String>()
    };
    let swift = |value: Decimal| {
        format!("{}{}", if value.is_sign_negative() { 'D' } else { 'C' }, value.abs())
            .replace('.', ",")
    };
    [
        ofx(&[(
            "1",
            &each(&|date, value| {
                transaction("OTHER", &date.strftime("%Y%m%d").to_string(), &value.to_string())
            }),
        )])
        .replace("USD", "EUR"),
        camt("0", &each(&|date, value| entry(&date.to_string(), &value.to_string(), "BOOK", ""))),
        mt940(
            &each(&|date, value| {
                format!(":61:{}{}NTRFX\n:86:Name\n", date.strftime("%y%m%d%m%d"), swift(value))
            }),
            "C260101EUR0,",
        ),
        format!("!Type:Bank\n{}", each(&|date, value| format!("D{date}\nT{value}\nPName\n^\n"))),
    ]
}

fn any_file() -> impl Strategy<Value = String> {
    let alert = "Card XX1234: purchase of €1 204,50 at Café on 13 Jan 2025.\nBalance: 9.00 EUR";
    prop_oneof![
        rows().prop_flat_map(table).prop_map(|(_, text, _)| text),
        (rows(), 0..4_usize).prop_map(|(rows, format)| exchanged(&rows)[format].clone()),
        select(vec![
            alert.to_owned(),
            alerts::mail("1", "", alert),
            "1/13/25 A -4.50 9.00\n1/14/25 B 1.00 10.00".into()
        ]),
    ]
}

fn sorted(mut rows: Rows) -> Rows {
    rows.sort();
    rows
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(940), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_table_is_read_right_or_asked_about((rows, text, has_balance) in rows().prop_flat_map(table)) {
        match plain("EUR", &text) {
            Ok(statement) => {
                prop_assert_eq!(statement.check == BalanceCheck::Passed, has_balance && rows.len() > 1);
                prop_assert_eq!(sorted(statement.rows.iter().map(|row| (row.date, row.amount)).collect()), sorted(rows));
            }
            Err(problem) => {
                let hides_order = rows.iter().all(|(date, _)| date.day() <= 12) || rows.iter().all(|(date, _)| date.day() == rows[0].0.day());
                let hides_amount = !text.contains("Description") && has_balance && rows.len() == 1;
                prop_assert!(problem.kind == ProblemKind::Ambiguous && (hides_order || hides_amount), "{}", problem);
            }
        }
    }

    #[test]
    fn the_exchange_formats_give_back_their_rows(rows in rows()) {
        for text in exchanged(&rows) {
            let read: Rows = plain("EUR", &text).unwrap().rows.iter().map(|row| (row.date, row.amount)).collect();
            prop_assert_eq!(&read, &rows);
        }
    }

    #[test]
    fn a_damaged_file_gives_exact_rows_in_order_or_a_short_problem(
        text in any_file(),
        edits in prop::collection::vec((any::<Index>(), 0..12_usize, "[-0-9,;.\"<>/:^!&'?()\n\r é€円１]{0,3}|9{14,30}"), 1..6),
    ) {
        let mut letters: Vec<char> = text.chars().collect();
        for (at, length, new) in edits {
            let at = at.index(letters.len() + 1);
            letters.splice(at..letters.len().min(at + length / 3), new.chars());
        }
        match plain("EUR", &String::from_iter(letters)) {
            Ok(statement) => prop_assert!(statement.rows.is_sorted_by_key(|row| row.date) && statement.rows.iter().all(|row| row.amount.scale() == 2)),
            Err(problem) => prop_assert!(problem.message.len() < 300 && !problem.hint.is_empty()),
        }
    }
}
