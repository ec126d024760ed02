//! The numbers, weights and signs of units, as `docs/ledger.md` defines them.
//!
//! Stored ledgers depend on everything in this folder, its constants included. Nothing here may
//! depend on a bound, a kernel or a cost model.

pub(crate) mod laps;
pub(crate) mod symmetry;
pub(crate) mod terms;
pub(crate) mod units;
