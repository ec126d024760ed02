//! Finished units, as workers report them and ledgers store them.

use std::ops::Range;
use std::time::Duration;

/// The counts of consecutive finished units.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Record {
    pub first: u64,
    /// With their signs.
    pub counts: Vec<i128>,
    /// Includes the set-up that the worker did since its last record.
    pub cpu: Duration,
    /// The part of `cpu` that was set-up. Ledgers keep only its sum.
    pub set_up: Duration,
    /// How many tables were found to have changed in memory. Such a record has no counts.
    pub memory_faults: u64,
}

impl Record {
    pub fn units(&self) -> Range<u64> {
        self.first..self.first + self.counts.len() as u64
    }
}
