//! Every test that needs a server, in one program so that they share it.

mod access;
mod accounts;
mod anomalies;
mod applications;
mod audit;
mod banking;
mod catalogue;
mod cli;
mod docs;
mod documents;
mod embedded;
mod entries;
mod guards;
mod investments;
mod journal;
mod mailbox;
mod mcp;
mod planning;
mod prices;
mod program;
mod proposals;
mod random_calls;
mod reports;
mod sharing;
mod signin;
mod tax;
