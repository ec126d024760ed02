//! The ledger file: append-only text that records finished units. It lets a count stop, resume,
//! spread over machines and be audited.
//!
//! `format` knows single lines, `scan` goes through the lines of a file, `stint` sums them up by
//! run, and `read` holds the result. `void` says which records a `finding` takes away. `write`
//! appends to a file that is `locked`, by the system's `lock`. `files` finds ledgers, `disk` makes
//! writes last, and `size` foresees how large they get.

pub(crate) mod disk;
pub(crate) mod files;
pub(crate) mod finding;
pub(crate) mod format;
pub(crate) mod lock;
pub(crate) mod locked;
pub(crate) mod read;
pub(crate) mod scan;
pub(crate) mod size;
pub(crate) mod stint;
pub(crate) mod void;
pub(crate) mod write;
