//! Where a mail folder is: `imaps://USER@HOST[:PORT]/FOLDER`.

use std::net::{IpAddr, Ipv4Addr};

use base64::Engine;
use base64::alphabet::IMAP_MUTF7;
use base64::engine::GeneralPurpose;
use base64::engine::general_purpose::NO_PAD;
use percent_encoding::percent_decode_str;
use url::Url;

use super::PASSWORD_VARIABLE;
use crate::failure::{Failure, Result};

const FORM: &str = "Write it as imaps://me@example.com@imap.example.com/Bank.";

pub struct Address {
    pub user: String,
    pub host: String,
    pub port: u16,
    pub folder: String,
    /// False only for a host on loopback, such as a mail provider's local bridge.
    pub uses_tls: bool,
}

impl Address {
    /// No error repeats the text, which may hold a password.
    pub fn parse(text: &str) -> Result<Self> {
        let invalid = |fault: &str| Failure::invalid(format!("The IMAP address {fault}."), FORM);
        let url = Url::parse(text).map_err(|error| invalid(&format!("is no URL: {error}")))?;
        if url.password().is_some() {
            return Err(Failure::invalid(
                "The IMAP address holds a password, which other programs can see.",
                format!("Leave it out, and type it when asked or set {PASSWORD_VARIABLE}."),
            ));
        }
        let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let (user, folder) = (decoded(url.username()), decoded(url.path().trim_matches('/')));
        let mut host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
        if user.is_empty() || host.is_empty() || folder.is_empty() {
            return Err(invalid("lacks the user, the host or the folder"));
        }
        if url.query().or(url.fragment()).is_some() {
            return Err(invalid("has a ? or a #, which are written %3F and %23"));
        }
        let uses_tls = match url.scheme() {
            "imaps" => true,
            "imap" => false,
            _ => return Err(invalid("does not start with imaps://")),
        };
        if !uses_tls && host == "localhost" {
            // No resolver gets to say where an unencrypted password goes.
            host = Ipv4Addr::LOCALHOST.to_string();
        }
        if !uses_tls && !host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
            return Err(Failure::invalid(
                "imap:// would send the password unencrypted, so it is allowed only on loopback.",
                "Use imaps://.",
            ));
        }
        let port = url.port().unwrap_or(if uses_tls { 993 } else { 143 });
        Ok(Self { user, host, port, folder, uses_tls })
    }

    /// In the modified UTF-7 of RFC 3501, section 5.1.3.
    pub fn encoded_folder(&self) -> String {
        let is_plain = |found: &char| (' '..='~').contains(found);
        let encode = |run: &[char]| {
            let text = String::from_iter(run);
            if is_plain(&run[0]) {
                return text.replace('&', "&-");
            }
            let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            format!("&{}-", GeneralPurpose::new(&IMAP_MUTF7, NO_PAD).encode(bytes))
        };
        let letters = Vec::from_iter(self.folder.chars());
        letters.chunk_by(|one, other| is_plain(one) == is_plain(other)).map(encode).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_travels_unencrypted_only_on_loopback() {
        for (text, uses_tls) in [
            ("imaps://me@example.com@imap.example.com/Bank", Some(true)),
            ("imap://me@localhost:1143/Bank", Some(false)),
            ("imap://me@[::1]/Bank", Some(false)),
            ("imap://me@imap.example.com/Bank", None),
            ("imap://me@localhost.example.com/Bank", None),
            ("imap://127.0.0.1@192.0.2.1/Bank", None),
            ("imaps://me:secret@imap.example.com/Bank", None),
        ] {
            assert_eq!(Address::parse(text).ok().map(|found| found.uses_tls), uses_tls, "{text}");
        }
    }
}
