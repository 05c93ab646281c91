//! Every test that needs a server, in one program so that they share it.

mod accounts;
mod documents;
mod entries;
mod reports;
mod tax;
