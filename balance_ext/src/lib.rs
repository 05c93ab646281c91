//! The PostgreSQL extension that holds every rule of Balance.
