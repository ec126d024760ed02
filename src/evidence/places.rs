//! The recorded units in order, each once. They are the same however the job was sharded or merged,
//! and so is a sample of them.

use super::coverage::in_order;
use crate::error::Result;
use crate::ledger::read::{Indexed, Ledger};

/// A place is an index into the recorded units.
pub(super) struct Places<'a> {
    /// All records, by their first unit.
    records: Vec<(&'a Ledger, &'a Indexed)>,
    /// The most units in one.
    longest: u64,
    runs: Vec<Run<'a>>,
    pub len: u64,
    /// The sum of the counts, without their signs.
    pub size: u128,
}

/// The end of a record, from the first unit that no earlier one has.
struct Run<'a> {
    ledger: &'a Ledger,
    record: &'a Indexed,
    first_unit: u64,
    first_place: u64,
    size_before: u128,
}

impl Run<'_> {
    fn sizes(&self) -> Result<impl Iterator<Item = u128> + use<>> {
        let repeats = (self.first_unit - self.record.units.start) as usize;
        Ok(self.ledger.counts(self.record)?.into_iter().skip(repeats).map(i128::unsigned_abs))
    }
}

impl<'a> Places<'a> {
    pub fn of(ledgers: &'a [Ledger]) -> Result<Self> {
        let records = in_order(ledgers);
        let longest = records.iter().map(|(_, record)| record.len()).max().unwrap_or(0);
        let mut runs = Vec::new();
        let mut end = 0;
        let mut len = 0;
        let mut size = 0_u128;
        for &(ledger, record) in &records {
            if record.units.end > end {
                let first_unit = record.units.start.max(end);
                let run = Run { ledger, record, first_unit, first_place: len, size_before: size };
                let is_whole = record.units.start >= end;
                let own =
                    if is_whole { record.size } else { run.sizes()?.fold(0, u128::saturating_add) };
                end = record.units.end;
                len += end - first_unit;
                size = size.saturating_add(own);
                runs.push(run);
            }
        }
        Ok(Self { records, longest, runs, len, size })
    }

    /// How many counts are recorded, with repeats.
    pub fn with_repeats(&self) -> u64 {
        self.records.iter().map(|(_, record)| record.len()).sum()
    }

    pub fn unit(&self, place: u64) -> u64 {
        let run = &self.runs[self.runs.partition_point(|run| run.first_place <= place) - 1];
        run.first_unit + place - run.first_place
    }

    /// Every record that has a unit.
    pub fn records_of(&self, unit: u64) -> impl Iterator<Item = (&'a Ledger, &'a Indexed)> {
        let from = |unit| self.records.partition_point(|(_, record)| record.units.start < unit);
        let near =
            &self.records[from(unit.saturating_sub(self.longest))..from(unit.saturating_add(1))];
        near.iter().copied().filter(move |(_, record)| record.units.contains(&unit))
    }

    /// The place at a point from 0 to 1 of the counts laid end to end, unless they are all zero.
    pub fn by_count(&self, point: f64) -> Result<Option<u64>> {
        let point = (point * self.size as f64) as u128;
        let before = &self.runs[..self.runs.partition_point(|run| run.size_before <= point)];
        let Some(run) = before.last() else { return Ok(None) };
        let mut size = run.size_before;
        let passes = |count: u128| {
            size = size.saturating_add(count);
            size > point
        };
        Ok(run.sizes()?.position(passes).map(|i| run.first_place + i as u64))
    }
}
