//! Every test that needs a server, in one program so that they share it.

mod access;
mod accounts;
mod applications;
mod audit;
mod documents;
mod entries;
mod guards;
mod planning;
mod proposals;
mod reports;
mod sharing;
mod tax;
