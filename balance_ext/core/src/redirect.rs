//! Where an OAuth client may have a person's browser sent.
//!
//! Addresses are compared as text. Only plain ones are accepted, so that no browser can read
//! another host out of one than the person was shown.

pub const LONGEST: usize = 1_000;

#[derive(PartialEq)]
pub struct Redirect<'a> {
    secure: bool,
    pub host: &'a str,
    /// Left out on loopback, where a program takes whichever port is free (RFC 8252, 7.3).
    port: Option<u16>,
    rest: &'a str,
}

impl Redirect<'_> {
    /// `None` unless it is HTTPS, or HTTP on loopback, with no user name and no fragment.
    pub fn parse(uri: &str) -> Option<Redirect<'_>> {
        let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"#\\".contains(&byte);
        let (scheme, address) = uri.split_once("://")?;
        let (authority, rest) = address.split_at(address.find(['/', '?']).unwrap_or(address.len()));
        let (host, port) = match authority.rsplit_once(':') {
            Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => {
                (host, Some(port.parse().ok()?))
            }
            _ => (authority, None),
        };
        let mut redirect = Redirect { secure: scheme == "https", host, port, rest };
        let is_allowed = if redirect.is_loopback() {
            redirect.port = None;
            redirect.secure || scheme == "http"
        } else {
            let in_name = |byte: u8| byte.is_ascii_alphanumeric() || b".-".contains(&byte);
            redirect.secure && !host.is_empty() && host.bytes().all(in_name)
        };
        (is_allowed && uri.len() <= LONGEST && uri.bytes().all(is_plain)).then_some(redirect)
    }

    pub fn is_loopback(&self) -> bool {
        ["localhost", "127.0.0.1", "[::1]"].contains(&self.host)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_secure_or_loopback_addresses_are_accepted() {
        for uri in [
            "http://example.com/back",
            "http://localhost.example.com/back",
            "http://localhost:80@example.com/back",
            "https://example.com\\@example.org/",
            "https://example.com/back#part",
            "https://example.com:99999/back",
            "https://example.com/a b",
            "https:///back",
            "app://localhost/back",
            "/back",
        ] {
            assert!(Redirect::parse(uri).is_none(), "{uri}");
        }
    }

    #[test]
    fn only_a_loopback_port_may_differ() {
        for (registered, asked, matches) in [
            ("http://127.0.0.1/back", "http://127.0.0.1:5000/back", true),
            ("http://[::1]:1/back", "http://[::1]/back", true),
            ("http://localhost:1/back?a", "http://localhost:2/back?a", true),
            ("http://localhost/back", "http://127.0.0.1/back", false),
            ("http://localhost/back", "http://localhost/back/", false),
            ("https://example.com/back", "https://example.com/back", true),
            ("https://example.com/back", "https://example.com:444/back", false),
            ("https://example.com/back", "https://example.com/back?more", false),
        ] {
            let same = Redirect::parse(registered).unwrap() == Redirect::parse(asked).unwrap();
            assert_eq!(same, matches, "{registered} {asked}");
        }
    }
}
