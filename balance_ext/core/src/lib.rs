//! Money, calendar and matching logic that needs no database.
