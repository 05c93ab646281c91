use proptest::prelude::*;

use super::*;

/// Rows such as `3 -4.20 Ferry #A1; 4 9.00 Wages`: a day, an amount, a text and the bank's id.
fn rows(written: &str) -> Vec<Movement<'_>> {
    fn row(written: &str) -> Movement<'_> {
        let (rest, bank_id) =
            written.split_once(" #").map_or((written, None), |(a, b)| (a, Some(b)));
        let parts: Vec<_> = rest.splitn(3, ' ').collect();
        let date = Date::from_number(parts[0].parse().unwrap()).unwrap();
        Movement { date, amount: parts[1].parse().unwrap(), text: parts[2], bank_id }
    }
    written.split("; ").map(row).collect()
}

#[test]
fn tells_new_rows_from_certain_and_likely_duplicates() {
    for (known, file, other_layout, expected) in [
        ("1 -4 Ferry", "1 -4 Ferry; 1 -4 Ferry", false, "=+"),
        ("1 1 Interest #1; 2 1 Interest #2", "3 1 Interest #1; 4 1 Interest #2", false, "++"),
        ("1 1 Interest; 2 1 Interest", "3 1 INT; 4 1 INT", true, "++"),
        ("1 -4 Ferry #1; 2 -7 Bakery #2", "1 -4 Ferry #8; 2 -7 Bakery #9", false, "~~"),
        ("1 -7 Bakery #1; 1 -4 Ferry #2", "1 -7 Bakery #1; 1 -4 Ferry #3", false, "=+"),
        ("1 -5 Card payment Bakery", "1 -5 Card payment Parking; 2 -9 Inn", false, "++"),
        ("1 -5 Bakery", "1 -5 BAKERY High Street", false, "~"),
        ("1 -4 Ferry; 3 -7 Bakery; 9 8 Pay", "2 -4 X1 #1; 3 -7 X2 #2; 10 8 X3 #3", true, "~~~"),
        ("1 -1 A; 3 -7 Bakery; 9 8 Pay", "1 -1 X1; 4 -7 X2; 9 8 X3", true, "~~~"),
        (
            "1 -1 A; 27 -2 Metro; 30 -3 B; 31 -9 C",
            "30 -3 B; 31 -9 C; 31 -2 Gum; 33 -5 D",
            true,
            "==++",
        ),
        (
            "1 -1 A; 27 -2 Metro; 30 -3 B; 31 -9 C",
            "30 -3 B; 31 -9 C; 31 -2 Metro; 33 -5 D",
            true,
            "==++",
        ),
        ("1 -4 Ferry; 5 -7 Bakery #7", "1 -4 Ferry; 6 -7 Bakery #7", false, "=~"),
    ] {
        let found = duplicates(&rows(file), &rows(known), |_| other_layout, false);
        let sign =
            |found: &Option<Duplicate>| found.map_or('+', |it| if it.certain { '=' } else { '~' });
        assert_eq!(found.iter().map(sign).collect::<String>(), expected, "{file} after {known}");
    }
}

#[test]
fn a_booked_row_settles_one_pending_row_even_with_a_tip() {
    for (pending, booked, expected) in [
        ("1 -50.00 Bistro hold", "4 -56.00 Bistro", vec![Some(0)]),
        ("1 -50.00 Card payment Bistro", "2 -56.00 Card payment Garage", vec![None]),
        ("1 -50.00 Bistro", "2 -101.00 Bistro", vec![None]),
        ("1 -5.00 Blue Bottle", "2 -7.00 BLUE BOTTLE", vec![Some(0)]),
        ("1 -5.00 Blue Bottle", "2 -9.00 BLUE BOTTLE; 3 -6.00 BLUE BOTTLE", vec![None, Some(0)]),
        ("1 -20.00 Luigi", "5 -20.00 SHELL", vec![None]),
        ("1 -4.00 Ferry", "2 -4.00 Ferry; 2 -4.00 Ferry", vec![Some(0), None]),
        ("1 -50.00 Bistro", "2 -50.00 Garage; 3 -56.00 Bistro", vec![None, Some(0)]),
    ] {
        let found = settlements(&rows(booked), &rows(pending), |_, _| Category::Unknown);
        assert_eq!(found, expected, "{booked}");
    }
}

#[test]
fn a_late_row_needs_more_than_its_amount() {
    for (entry, row, expected) in [
        ("20 -50 Plumber", "23 -50 POS 7731", Some(0)),
        ("20 -50 Plumber", "60 -50 Supermarket", None),
        ("20 -50 Plumber", "60 -50 Cheque", Some(0)),
        ("2 -50 Plumber 1042", "60 -50 Check 001042", Some(0)),
        ("2 -900 Rent", "33 -900 Rent", None),
    ] {
        let (lines, watched) = (rows(entry), Date::from_number(10).unwrap());
        let standing = Standing { is_watched: lines[0].date >= watched, ..Standing::default() };
        let found = entries(&rows(row), &lines, &[standing], |_, _| Category::Unknown, |_, _| true);
        assert_eq!(found, [expected], "{row}");
    }
}

#[test]
fn an_earlier_payment_of_a_series_does_not_take_the_next() {
    for (recorded, row, expected) in [
        ("1 -300 Acme", "24 -300 ACME", Some(0)),
        ("1 -300 Acme", "24 -300 Cheque", Some(0)),
        ("1 -900 Rent", "29 -900 Rent", None),
        ("1 -20 Gym; 15 -20 Gym", "29 -20 Gym", None),
    ] {
        let standings = [Standing::default(); 2];
        let found =
            entries(&rows(row), &rows(recorded), &standings, |_, _| Category::Same, |_, _| true);
        assert_eq!(found, [expected], "{row}");
    }
}

proptest! {
    #[test]
    fn overlapping_downloads_add_exactly_the_new_rows(
        mut history in prop::collection::vec((0..12_i32, 1..3_i128, 0..2_usize), 1..40),
        cut in 0..40_usize, from in 0..12_i32, ids in 0..3_usize,
    ) {
        history.sort_by_key(|row| row.0);
        let numbers: Vec<_> = (0..history.len()).map(|number| number.to_string()).collect();
        let download = |places: std::ops::Range<usize>| -> Vec<Movement> {
            let first = places.start;
            places.map(|place| Movement {
                date: Date::from_number(history[place].0).unwrap(),
                amount: Amount::from_units(history[place].1, 0),
                text: ["Ferry", "Bakery"][history[place].2],
                bank_id: [None, Some(numbers[place].as_str()), Some(numbers[place - first].as_str())][ids],
            }).collect()
        };
        // The first ends at any moment; the second starts with a whole day and misses nothing.
        let cut = cut.min(history.len());
        let from = from.min(history.get(cut).map_or(from, |row| row.0));
        let start = history.partition_point(|row| row.0 < from);
        let found = duplicates(&download(start..history.len()), &download(0..cut), |_| false, false);
        prop_assert_eq!(found.iter().filter(|found| found.is_none()).count(), history.len() - cut);
    }
}
