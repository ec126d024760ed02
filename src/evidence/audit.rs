//! Recounting recorded units by another method.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use super::Ledgers;
use super::places::Places;
use crate::engine::options::{RunOptions, option_setters};
use crate::error::{Error, Result};
use crate::evidence::draw::{DEFAULT_SAMPLE, Draws};
use crate::setters::setters;

/// Recounts units with scalar code that shares no search with the fast paths. It is made by
/// [`Ledgers::auditor`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Auditor<'a> {
    ledgers: &'a Ledgers,
    sample: Option<u64>,
    seed: Option<u64>,
    units: Vec<u64>,
    options: RunOptions,
}

/// What an audit found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Audit {
    /// Repeats the choice of units.
    pub seed: u64,
    /// How many units the ledgers record, with repeats.
    pub recorded: u64,
    /// Likewise without repeats.
    pub distinct: u64,
    /// How many of those were recounted. Each is held to all its records.
    pub checked: u64,
    /// The numbers of those, in order and without repeats.
    pub units: Vec<u64>,
    /// Their share of the recorded total, from 0 to 1, with signs left out.
    pub share: f64,
    /// False if it stopped short of the sample that was asked for, or before any result.
    pub is_finished: bool,
    /// Each record of a unit that is wrong.
    pub wrong: Vec<Difference>,
    /// What all that comes to.
    pub verdict: Verdict,
}

/// A recorded count that an audit found to be wrong.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Difference {
    /// The ledger.
    pub path: PathBuf,
    /// The line of the record, from 1.
    pub line: u64,
    /// The unit's number.
    pub unit: u64,
    /// What the line says.
    pub recorded: i128,
    /// What the audit counted.
    pub recounted: i128,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, line, unit, recorded, recounted } = self;
        write!(
            f,
            "{} line {line}: unit {unit} is recorded as {recorded}, but the reference counts {recounted}",
            path.display()
        )
    }
}

/// How an audit ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// It recounted its sample, and all of that is right.
    Passed,
    /// Some record is wrong.
    Failed,
    /// It was stopped, and had found nothing wrong.
    Stopped,
    /// The job has units, but the ledgers hold none.
    NothingRecorded,
}

impl Ledgers {
    /// Prepares an audit of these ledgers.
    pub fn auditor(&self) -> Auditor<'_> {
        Auditor {
            ledgers: self,
            sample: None,
            seed: None,
            units: Vec::new(),
            options: RunOptions::default(),
        }
    }
}

impl Auditor<'_> {
    /// Recounts this unit, in place of a sample. Call it once per unit.
    pub fn unit(mut self, unit: u64) -> Self {
        self.units.push(unit);
        self
    }

    option_setters!();

    setters! {
        /// How many random units to recount: three in four in proportion to their counts, and the rest
        /// evenly. The default is 32 or, given a time limit, as many as fit.
        sample(units: u64) => sample;
        /// Fixes the choice of units, which then depends only on the recorded counts. The default is random.
        seed(seed: u64) => seed;
    }

    /// Runs the audit.
    pub fn audit(&self) -> Result<Audit> {
        let pool = self.options.pool()?;
        let stop = self.options.stop();
        let places = Places::of(&self.ledgers.ledgers)?;
        let chosen = Vec::from_iter(BTreeSet::from_iter(self.units.iter().copied()));
        if let Some(unit) = chosen.iter().find(|&&unit| places.records_of(unit).next().is_none()) {
            return Err(Error::invalid(format!("no ledger has a record of unit {unit}")));
        }
        let default = if self.options.time_limit.is_some() { places.len } else { DEFAULT_SAMPLE };
        let sample = self.sample.unwrap_or(default).min(places.len);
        let wanted = if chosen.is_empty() { sample } else { chosen.len() as u64 };
        let seed = self.seed.unwrap_or_else(|| fastrand::u32(..).into());
        // The order matters only if some may be left out.
        let is_weighted = wanted < places.len || self.options.time_limit.is_some();
        let mut draws = Draws::new(places.len, seed);
        let weighted = |point| if is_weighted { places.by_count(point) } else { Ok(None) };
        let order = (0..wanted as usize).map(|i| match chosen.get(i) {
            Some(&unit) => Ok(unit),
            None => draws.next(weighted).map(|place| places.unit(place)),
        });
        let recount = |unit: Result<u64>, (): &mut ()| match unit {
            Ok(unit) => Ok(Ok((unit, self.ledgers.plan.recount(unit, &stop)?))),
            Err(cause) => Ok(Err(cause)),
        };
        let mut reporter = self.options.reporter(0.0);
        let (mut sizes, mut wrong) = (BTreeMap::new(), Vec::new());
        pool.at_most(wanted).map(order, &stop, recount, &mut |result| {
            if let Some((unit, recounted)) = result.transpose()? {
                for (ledger, record) in places.records_of(unit) {
                    let recorded = ledger.counts(record)?[(unit - record.units.start) as usize];
                    sizes.insert(unit, recorded.unsigned_abs() as f64);
                    if recorded != recounted {
                        let (path, line) = (ledger.path.clone(), record.line);
                        wrong.push(Difference { path, line, unit, recorded, recounted });
                    }
                }
            }
            reporter.reach(sizes.len() as f64 / wanted.max(1) as f64);
            Ok(())
        })?;

        let checked = sizes.len() as u64;
        let units = self.ledgers.plan.layout().units();
        wrong.sort();
        let ran_its_time =
            self.sample.is_none() && chosen.is_empty() && checked > 0 && !stop.is_cancelled();
        let is_finished = checked == wanted || ran_its_time;
        let verdict = match wrong[..] {
            [_, ..] => Verdict::Failed,
            [] if !is_finished => Verdict::Stopped,
            [] if places.len == 0 && units > 0 => Verdict::NothingRecorded,
            [] => Verdict::Passed,
        };
        let share =
            (sizes.values().fold(0.0, |sum, size| sum + size) / places.size.max(1) as f64).min(1.0);
        Ok(Audit {
            seed,
            recorded: places.with_repeats(),
            distinct: places.len,
            checked,
            units: sizes.into_keys().collect(),
            share,
            is_finished,
            wrong,
            verdict,
        })
    }
}
