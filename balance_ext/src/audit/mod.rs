//! The audit log: one row for each call.

mod event;
mod read;

pub use event::{Event, Touched};
pub use read::ReadAuditLog;
