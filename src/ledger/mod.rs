//! The ledger file: append-only text that records finished units. It lets a count stop, resume,
//! spread over machines and be audited.

pub(crate) mod disk;
pub(crate) mod format;
pub(crate) mod read;
pub(crate) mod write;
