//! The cookies. Over HTTPS their names' prefix keeps sibling domains from setting them.

use axum::http::{HeaderMap, HeaderName, header};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::server::Visit;

#[derive(Clone, Copy)]
pub enum Cookie {
    Session,
    /// The page that asked for a sign-in. A link does not carry it, since anyone can have one sent.
    Next,
}

pub type SetCookie = (HeaderName, String);

impl Cookie {
    fn name(self, visit: &Visit) -> &'static str {
        match (self, visit.is_secure()) {
            (Self::Session, true) => "__Host-balance_session",
            (Self::Session, false) => "balance_session",
            (Self::Next, true) => "__Host-balance_next",
            (Self::Next, false) => "balance_next",
        }
    }

    pub fn read(self, visit: &Visit, headers: &HeaderMap) -> Option<String> {
        let lines = headers.get_all(header::COOKIE).iter().map(|line| line.as_bytes());
        // Byte by byte, since on loopback other programs' cookies share the line.
        let mut pairs = lines.flat_map(|line| line.split(|byte| *byte == b';'));
        let name = self.name(visit).as_bytes();
        let value =
            pairs.find_map(|pair| pair.trim_ascii().strip_prefix(name)?.strip_prefix(b"="))?;
        let value = percent_decode_str(str::from_utf8(value).ok()?).decode_utf8().ok()?;
        Some(value.into_owned()).filter(|value| !value.is_empty())
    }

    /// Lax, not Strict: approval links and OAuth requests arrive from other sites.
    pub fn set(self, visit: &Visit, value: &str, seconds: u32) -> SetCookie {
        const ESCAPED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'_');
        let (name, value) = (self.name(visit), utf8_percent_encode(value, ESCAPED));
        let reach = match self {
            _ if visit.is_secure() => "Path=/; Secure",
            Self::Session => "Path=/",
            Self::Next => "Path=/sign-in",
        };
        let line = format!("{name}={value}; Max-Age={seconds}; {reach}; HttpOnly; SameSite=Lax");
        (header::SET_COOKIE, line)
    }

    pub fn clear(self, visit: &Visit) -> SetCookie {
        self.set(visit, "", 0)
    }
}
