//! The PostgreSQL extension that holds every rule of Balance. `docs/architecture.md` maps it.

mod access;
mod anomalies;
mod applications;
mod attention;
mod audit;
mod banking;
mod bookkeeping;
mod call;
mod catalogue;
mod documents;
mod investments;
mod journal;
mod ledger;
mod migrate;
mod offer;
mod page;
mod pg;
mod planning;
mod prices;
mod proposals;
mod reports;
mod sharing;
mod signin;
mod size;
mod tax;
mod tool;
