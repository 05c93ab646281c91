//! Readers for bank statements.
