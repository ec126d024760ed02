//! The counts of single units, read again from the ledgers. They take eight bytes each, so they are
//! read only where they are needed: to compare repeats, and for a digest, an audit or a draw.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use crate::engine::options::RunOptions;
use crate::engine::record::Record;
use crate::engine::units::UnitSet;
use crate::error::{Error, Result};
use crate::ledger::read::Ledger;
use crate::ledger::scan::Reading;
use crate::ledger::write::LINE_UNITS;

/// Stands for a count that has not come yet, and for one that needs more than 64 bits. The others
/// are held as their distance from `i64::MIN`, so that memory is touched only when a count comes.
const MISSING: u64 = 0;
const LARGE: u64 = 1;

/// The counts of a set of units. A *place* is an index into that set, so it is the same however the
/// job was sharded or merged.
pub(crate) struct Counts {
    /// Each range of the set, with the place of its first unit.
    ranges: Vec<(Range<u64>, u64)>,
    /// By place.
    counts: Vec<u64>,
    large: HashMap<u64, i128>,
    /// For each [`LINE_UNITS`] places: the CPU time of their first records.
    pub cpu: Vec<Duration>,
    /// The sum of all counts that were not the first of their unit.
    pub excess: i128,
    /// The least unit that has two different counts.
    pub disputed: Option<u64>,
}

impl Counts {
    /// For `units`, none of which has a count yet.
    pub fn new(units: &UnitSet) -> Result<Self> {
        let (mut ranges, mut len) = (Vec::new(), 0);
        for range in units.ranges() {
            ranges.push((range.clone(), len));
            len += range.end - range.start;
        }
        let counts = bytemuck::allocation::try_zeroed_vec(len as usize).map_err(|()| {
            let context = format!("cannot hold the counts of {len} units");
            Error::io(context, std::io::ErrorKind::OutOfMemory.into())
        })?;
        let cpu = vec![Duration::ZERO; counts.len().div_ceil(LINE_UNITS)];
        Ok(Self { ranges, counts, large: HashMap::new(), cpu, excess: 0, disputed: None })
    }

    /// Reads the counts of `units`, each of which some ledger has.
    pub fn read<'a>(
        ledgers: impl IntoIterator<Item = &'a Ledger>,
        units: &UnitSet,
        options: &RunOptions,
    ) -> Result<Self> {
        let mut counts = Self::new(units)?;
        each_record(ledgers, units, options, &mut |_, _, record| counts.add(record))?;
        Ok(counts)
    }

    /// Takes those counts of a record that are of its units.
    pub fn add(&mut self, record: &Record) {
        let cpu = record.cpu / record.counts.len().max(1) as u32;
        for (unit, &count) in record.units().zip(&record.counts) {
            let Some(place) = self.place(unit) else { continue };
            if self.counts[place as usize] == MISSING {
                let small = i64::try_from(count).ok().map(|small| small.abs_diff(i64::MIN));
                let small = small.filter(|&small| small > LARGE);
                self.counts[place as usize] = small.unwrap_or(LARGE);
                if small.is_none() {
                    self.large.insert(place, count);
                }
                let line = &mut self.cpu[place as usize / LINE_UNITS];
                *line = line.saturating_add(cpu);
            } else {
                self.excess = self.excess.wrapping_add(count);
                if self.at(place) != count {
                    self.disputed = Some(self.disputed.map_or(unit, |least| least.min(unit)));
                }
            }
        }
    }

    pub fn len(&self) -> u64 {
        self.counts.len() as u64
    }

    pub fn at(&self, place: u64) -> i128 {
        match self.counts[place as usize] {
            LARGE => self.large[&place],
            small => i128::from(small) + i128::from(i64::MIN),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = i128> {
        (0..self.len()).map(|place| self.at(place))
    }

    pub fn place(&self, unit: u64) -> Option<u64> {
        let index = self.ranges.partition_point(|(range, _)| range.end <= unit);
        let (range, first) = self.ranges.get(index)?;
        Some(first + unit.checked_sub(range.start)?)
    }

    pub fn unit(&self, place: u64) -> u64 {
        let (range, first) =
            &self.ranges[self.ranges.partition_point(|&(_, first)| first <= place) - 1];
        range.start + place - first
    }
}

/// One count of one unit, and where it stands.
pub(super) struct Source<'a> {
    pub path: &'a Path,
    pub line: u64,
    pub unit: u64,
    pub count: i128,
}

/// Every count that the ledgers have of a few units.
pub(super) fn sources<'a>(
    ledgers: impl IntoIterator<Item = &'a Ledger>,
    wanted: &BTreeSet<u64>,
    options: &RunOptions,
) -> Result<Vec<Source<'a>>> {
    let (units, mut found) = (wanted.iter().map(|&unit| unit..unit + 1).collect(), Vec::new());
    each_record(ledgers, &units, options, &mut |path, line, record| {
        for &unit in wanted.range(record.units()) {
            found.push(Source {
                path,
                line,
                unit,
                count: record.counts[(unit - record.first) as usize],
            });
        }
    })?;
    Ok(found)
}

/// Goes through the records of those ledgers that have any of `units`.
fn each_record<'a>(
    ledgers: impl IntoIterator<Item = &'a Ledger>,
    units: &UnitSet,
    options: &RunOptions,
    visit: &mut dyn FnMut(&'a Path, u64, &Record),
) -> Result<()> {
    let has_any = |ledger: &&Ledger| {
        let mut own = ledger.records().flat_map(|records| records.units.ranges());
        own.any(|range| units.within(range).next().is_some())
    };
    let ledgers = Vec::from_iter(ledgers.into_iter().filter(has_any));
    let mut reading = Reading::new(options, ledgers.iter().map(|ledger| ledger.ends.len).sum());
    ledgers.into_iter().try_for_each(|ledger| {
        ledger.each_record(&mut reading, &mut |line, record| visit(&ledger.path, line, &record))
    })
}
