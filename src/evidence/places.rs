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
    runs: Vec<Run>,
    pub len: u64,
    /// The sum of the counts, without their signs.
    pub size: u128,
}

/// The end of a record, from the first unit that no earlier one has.
struct Run {
    record: usize,
    first_unit: u64,
    first_place: u64,
    size_before: u128,
}

impl<'a> Places<'a> {
    pub fn of(ledgers: &'a [Ledger]) -> Result<Self> {
        let mut places =
            Self { records: in_order(ledgers), longest: 0, runs: Vec::new(), len: 0, size: 0 };
        let mut end = 0;
        for (index, &(_, Indexed { units, size, .. })) in places.records.iter().enumerate() {
            places.longest = places.longest.max(units.end - units.start);
            if units.end > end {
                let run = Run {
                    record: index,
                    first_unit: units.start.max(end),
                    first_place: places.len,
                    size_before: places.size,
                };
                let size = if units.start >= end {
                    *size
                } else {
                    places.sizes(&run)?.fold(0, u128::saturating_add)
                };
                (places.len, places.size) =
                    (places.len + units.end - run.first_unit, places.size.saturating_add(size));
                places.runs.push(run);
                end = units.end;
            }
        }
        Ok(places)
    }

    fn sizes(&self, run: &Run) -> Result<impl Iterator<Item = u128> + use<>> {
        let (ledger, record) = self.records[run.record];
        let repeats = (run.first_unit - record.units.start) as usize;
        Ok(ledger.counts(record)?.into_iter().skip(repeats).map(i128::unsigned_abs))
    }

    /// How many counts are recorded, with repeats.
    pub fn with_repeats(&self) -> u64 {
        self.records.iter().map(|(_, record)| record.units.end - record.units.start).sum()
    }

    pub fn unit(&self, place: u64) -> u64 {
        let run = &self.runs[self.runs.partition_point(|run| run.first_place <= place) - 1];
        run.first_unit + place - run.first_place
    }

    /// Every record that has a unit.
    pub fn records_of(&self, unit: u64) -> impl Iterator<Item = (&'a Ledger, &'a Indexed)> {
        let before =
            &self.records[..self.records.partition_point(|(_, record)| record.units.start <= unit)];
        let near = before
            .iter()
            .rev()
            .take_while(move |(_, record)| unit - record.units.start < self.longest);
        near.copied().filter(move |(_, record)| record.units.contains(&unit))
    }

    /// The place at a point from 0 to 1 of the counts laid end to end, unless they are all zero.
    pub fn by_count(&self, point: f64) -> Result<Option<u64>> {
        let point = (point * self.size as f64) as u128;
        let Some(run) =
            self.runs[..self.runs.partition_point(|run| run.size_before <= point)].last()
        else {
            return Ok(None);
        };
        let mut size = run.size_before;
        let passes = |count: u128| {
            size = size.saturating_add(count);
            size > point
        };
        Ok(self.sizes(run)?.position(passes).map(|i| run.first_place + i as u64))
    }
}
