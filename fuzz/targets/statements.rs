//! Any text, read as a bank's statement in every format, as a journal and as a price file.
#![no_main]

use balance_statements::{
    BalanceCheck, Column, Context, DateOrder, DecimalMark, Mapping, PriceFile, Problem, Sign,
    Statement, journal, read,
};

const LONGEST_REFUSAL: usize = 6_000;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // From the length, so that a sample file is an input as it is.
    let choice = bytes.len();
    let (currency, places) = [("EUR", 2), ("USD", 2), ("JPY", 0), ("BTC", 8)][choice % 4];
    let (text, mapping) = (String::from_utf8_lossy(bytes), mapping(choice / 8));
    let context = Context {
        currency,
        places,
        is_liability: choice % 8 >= 4,
        today: jiff::civil::date(2026, 6, 15),
        mapping: &mapping,
        remembered: None,
        keep_going: &|| {},
    };
    let prices = |file: PriceFile| file.each(&context, |_| Ok::<(), Problem>(()));
    for problem in [
        read(&text, &context).map(|statement| check(&statement, places)).err(),
        journal::read(&text, &context).err(),
        PriceFile::open(&text, &context).and_then(prices).err(),
    ] {
        let Some(Problem { message, hint, .. }) = problem else { continue };
        assert!(!message.is_empty() && !hint.is_empty(), "{message}");
        assert!(message.len() + hint.len() < LONGEST_REFUSAL, "{message} {hint}");
    }
});

fn mapping(choice: usize) -> Mapping {
    let column = |place: usize| Some(Column::Number((place % 7) as u32));
    let settled = Mapping {
        date_order: Some(DateOrder::DayFirst),
        decimal_mark: Some(DecimalMark::Point),
        sign: Some(Sign::MoneyIn),
        account: Some("*".into()),
        ..Mapping::default()
    };
    match choice % 8 {
        0 | 1 => settled,
        2 => Mapping { date: column(choice / 8), amount: column(choice / 3), ..settled },
        3 => Mapping { fee: column(choice / 8), balance: column(choice / 3), ..settled },
        _ => Mapping::default(),
    }
}

fn check(statement: &Statement, places: u32) {
    assert!(statement.rows.iter().all(|row| row.amount.scale() == places));
    if statement.check == BalanceCheck::Passed {
        let booked = statement.rows.iter().filter(|row| !row.pending);
        let reached = statement
            .opening_balance
            .map(|opening| booked.fold(opening, |balance, row| balance + row.amount));
        assert_eq!(reached, statement.closing_balance);
    }
}
