//! Recounting recorded units by another method.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::Ledgers;
use super::counts::{Counts, sources};
use crate::engine::options::{Callback, RunOptions};
use crate::engine::progress::Progress;
use crate::error::{Error, Result};
use crate::evidence::draw::{DEFAULT_SAMPLE, Draws, EndToEnd};
use crate::ledger::read::Ledger;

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
    /// Some record is wrong: it differs from its recount, or from another record of its unit.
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

    /// How many worker threads to use, in a pool of their own. The default is one for each CPU that
    /// the process may use.
    pub fn threads(mut self, threads: usize) -> Self {
        self.options.threads = Some(threads);
        self
    }

    /// Stops the work after this long.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.options.time_limit = Some(limit);
        self
    }

    /// Stops the work soon after any thread, or a signal handler, sets `flag`.
    pub fn cancel_on(mut self, flag: Arc<AtomicBool>) -> Self {
        self.options.cancel = Some(flag);
        self
    }

    /// Calls `callback` on the calling thread, up to ten times a second.
    pub fn on_progress(mut self, callback: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.options.on_progress = Some(Callback(Arc::new(callback)));
        self
    }

    /// How many random units to recount: three in four in proportion to their counts, and the rest
    /// evenly. The default is 32 or, given a time limit, as many as fit.
    pub fn sample(mut self, units: u64) -> Self {
        self.sample = Some(units);
        self
    }

    /// Fixes the choice of units, which then depends only on the recorded counts. The default is
    /// random.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Runs the audit.
    pub fn audit(&self) -> Result<Audit> {
        let pool = self.options.pool()?;
        let stop = self.options.stop();
        let Ledgers { ledgers, coverage, plan, options, .. } = self.ledgers;
        let reading = RunOptions { cancel: self.options.cancel.clone(), ..options.clone() };
        let counts = Counts::read(ledgers, &coverage.units, &reading)?;
        let end_to_end = EndToEnd::new(&counts, counts.len());
        let place = |&unit: &u64| {
            counts
                .place(unit)
                .ok_or(Error::invalid(format!("no ledger has a record of unit {unit}")))
        };
        let chosen = BTreeSet::from_iter(&self.units).into_iter().map(place);
        let chosen = chosen.collect::<Result<Vec<u64>>>()?;
        let default = if self.options.time_limit.is_some() { counts.len() } else { DEFAULT_SAMPLE };
        let sample = self.sample.unwrap_or(default).min(counts.len());
        let wanted = if chosen.is_empty() { sample } else { chosen.len() as u64 };
        let seed = self.seed.unwrap_or_else(|| fastrand::u32(..).into());

        // The order matters only if some may be left out.
        let is_weighted = wanted < counts.len() || self.options.time_limit.is_some();
        let weights = is_weighted.then_some(&end_to_end);
        let mut draws = Draws::new(counts.len(), seed);
        let places = (0..wanted as usize)
            .map(|i| chosen.get(i).copied().unwrap_or_else(|| draws.next(weights)));
        let recount = |place, (): &mut ()| Ok((place, plan.recount(counts.unit(place), &stop)?));
        let mut reporter = self.options.reporter(0.0);
        let (mut recounts, mut size) = (BTreeMap::new(), 0.0);
        // The units whose records must each be looked at.
        let mut doubtful = BTreeSet::new();
        pool.at_most(wanted).map(places, &stop, recount, &mut |result| {
            if let Some((place, recounted)) = result {
                let (unit, recorded) = (counts.unit(place), counts.at(place));
                recounts.insert(unit, recounted);
                size += recorded.unsigned_abs() as f64;
                if recorded != recounted || counts.disputed.is_some() {
                    doubtful.insert(unit);
                }
            }
            reporter.reach(recounts.len() as f64 / wanted.max(1) as f64);
            Ok(())
        })?;

        // What has been found must be named, even after a signal.
        let mut wrong = Vec::new();
        for source in sources(ledgers, &doubtful, &RunOptions { cancel: None, ..reading })? {
            let (unit, recorded, recounted) = (source.unit, source.count, recounts[&source.unit]);
            if recorded != recounted {
                let (path, line) = (source.path.to_owned(), source.line);
                wrong.push(Difference { path, line, unit, recorded, recounted });
            }
        }
        wrong.sort();
        let checked = recounts.len() as u64;
        let ran_its_time =
            self.sample.is_none() && chosen.is_empty() && checked > 0 && !stop.is_cancelled();
        let is_finished = checked == wanted || ran_its_time;
        let verdict = match wrong[..] {
            [_, ..] => Verdict::Failed,
            [] if coverage.sum().is_err() => Verdict::Failed,
            [] if !is_finished => Verdict::Stopped,
            [] if counts.len() == 0 && plan.layout().units() > 0 => Verdict::NothingRecorded,
            [] => Verdict::Passed,
        };
        Ok(Audit {
            seed,
            recorded: ledgers.iter().flat_map(Ledger::records).map(|records| records.len).sum(),
            distinct: counts.len(),
            checked,
            units: recounts.into_keys().collect(),
            share: (size / end_to_end.len.max(1) as f64).min(1.0),
            is_finished,
            wrong,
            verdict,
        })
    }
}
