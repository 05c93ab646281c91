//! People, known by their email address.

use balance_core::text::{check_length, fold, is_control, quoted};
use balance_core::{Code, Error, Result};

use crate::pg::{self, Table, export, id_type};

id_type!(PersonId);

pub fn email_of(person: PersonId) -> String {
    let found: Option<(PersonId, String)> = Table::read(c"person").find(c"person_pkey", &[&person]);
    found.expect("people are never deleted").1
}

pub(super) fn normal_email(email: &str) -> Result<String> {
    check_length("email address", email, 254)?;
    let email = fold(email.trim());
    let parts = email.split_once('@').filter(|(name, host)| !name.is_empty() && !host.is_empty());
    if parts.is_none()
        || email.contains(|letter: char| letter.is_whitespace() || is_control(letter))
    {
        let message = format!("{} is not an email address.", quoted(&email));
        return Err(Error::invalid(message, "Give one such as name@example.com."));
    }
    Ok(email)
}

/// The person with this address, who is created if new.
pub fn person_with(email: &str) -> Result<PersonId> {
    let email = normal_email(email)?;
    let id = PersonId(pg::next_id(c"person_id_seq"));
    let existing = Table::write(c"person").claim(c"person_email_key", &[&email], &[&id, &email]);
    Ok(existing.unwrap_or(id))
}

export!(add_person(email));
fn add_person(email: String) -> Result<PersonId> {
    person_with(&email)
}

pub fn person_known_as(email: &str) -> Result<PersonId> {
    Table::read(c"person").find(c"person_email_key", &[&normal_email(email)?]).ok_or_else(|| {
        Code::NotFound.error(
            format!("There is no person {}.", quoted(email)),
            "Add them to a book with balance member add, or call balance.add_person.",
        )
    })
}
