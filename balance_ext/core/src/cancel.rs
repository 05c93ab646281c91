//! Lets the program around this crate stop a long loop, by unwinding out of it.

use std::sync::OnceLock;

static CHECK: OnceLock<fn()> = OnceLock::new();

/// The first check that is set stays.
pub fn set_check(check: fn()) {
    CHECK.get_or_init(|| check);
}

/// Marks one step of a loop whose length the data decides.
pub(crate) fn check() {
    if let Some(check) = CHECK.get() {
        check();
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use crate::matching::{Movement, nearest};
    use crate::{Amount, Date};

    thread_local! {
        static CHECKS: Cell<usize> = const { Cell::new(0) };
    }

    #[test]
    fn matching_checks_between_any_two_rows() {
        super::set_check(|| CHECKS.set(CHECKS.get() + 1));
        let row = Movement { date: Date::FIRST, amount: Amount::ZERO, text: "", bank_id: None };
        let last = Cell::new(None);
        nearest(&[row; 50], &[row], 0..=0, |_, _| {
            assert!(last.replace(Some(CHECKS.get())) < Some(CHECKS.get()));
            false
        });
        assert!(last.get() >= Some(50));
    }
}
