//! The one version that the gateway, the library, the extension's functions and the tables share.

pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// In one transaction, so that a failed migration takes the new functions back too.
pub const UPGRADE: &str =
    "BEGIN; ALTER EXTENSION balance UPDATE; SELECT balance.migrate(); COMMIT;";

/// Whether a release came after this one.
pub fn is_later(other: &str) -> bool {
    numbers(other) > numbers(RELEASE)
}

fn numbers(release: &str) -> Vec<u64> {
    release.split('.').map_while(|number| number.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_are_ordered_by_their_numbers() {
        assert!(numbers("0.10.0") > numbers("0.9.12"));
        assert!(is_later("999.0.0"));
        assert!(!is_later(RELEASE) && !is_later("0.0.1") && !is_later("any"));
    }
}
