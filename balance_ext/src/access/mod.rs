//! Who is calling, and what they may do.

mod credential;
pub mod identity;
pub mod keys;
pub mod logins;
pub mod members;
mod people;
mod rights;
mod token;

pub use balance_core::keys::without_keys;
pub use credential::{Approval, Credential, CredentialId, Kind, Scope, Source, hash, new_key};
pub use people::{PersonId, email_of, person_known_as, person_with};
pub use rights::{BookChoice, BookId, Chart, Language, Right, Role, Settings, Standing};
pub use token::{Purpose, Token};
