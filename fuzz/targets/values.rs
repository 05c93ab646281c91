//! Any text, read as each kind of value that a tool takes. What is read is written back alike.
#![no_main]

use std::fmt::{Debug, Display};
use std::str::FromStr;

use balance_core::redirect::Redirect;
use balance_core::{Amount, Currency, CurrencyCode, Date, Month, account_name, payee_words, text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let whole = String::from_utf8_lossy(bytes);
    let (first, second) = whole.split_once('\n').unwrap_or((&whole, ""));
    read_back::<Date>(first);
    read_back::<Month>(first);
    read_back::<CurrencyCode>(first);
    if let Some(amount) = read_back::<Amount>(first) {
        let code = "EUR".parse().expect("it is a code");
        for places in 0..=Currency::MOST_PLACES {
            if let Ok(exact) = (Currency { code, places }).exact(amount) {
                assert_eq!((exact, exact.places()), (amount, places));
            }
        }
    }
    if let Ok(name) = account_name::check(first) {
        assert_eq!(account_name::check(&name).as_ref(), Ok(&name));
        account_name::shortened(&name, 2);
    }
    Redirect::parse(first).map(|redirect| redirect.is_loopback());
    assert!(!text::quoted(&whole).contains(text::is_control));
    text::closest(first, second.lines());
    text::contains_words(first, second);
    payee_words::names_differ(first, second);
    payee_words::share_a_number(first, second);
    payee_words::one_within_other(first, second);
});

fn read_back<T: FromStr + Display + Debug + PartialEq>(text: &str) -> Option<T> {
    let value: T = text.parse().ok()?;
    assert_eq!(value.to_string().parse().ok().as_ref(), Some(&value));
    Some(value)
}
