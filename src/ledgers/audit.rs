//! Recounting recorded units with the plain reference.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Ledgers;
use crate::engine::options::{RunOptions, option_setters};
use crate::error::{Error, Result};
use crate::ledger::read::Place;

/// Recounts randomly chosen units with scalar code that shares no search with the fast paths. It is
/// made by [`Ledgers::auditor`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Auditor<'a> {
    ledgers: &'a Ledgers,
    sample: Option<u64>,
    seed: Option<u64>,
    options: RunOptions,
}

/// What an audit found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Audit {
    /// Repeats the choice of units.
    pub seed: u64,
    /// How many units the ledgers record, with repeats.
    pub recorded: u64,
    /// How many of them were recounted.
    pub checked: u64,
    /// False if it stopped short of the sample that was asked for, or before any result.
    pub is_finished: bool,
    /// One message for each unit whose record is wrong. It names the file and the line.
    pub differences: Vec<String>,
}

impl<'a> Auditor<'a> {
    const DEFAULT_SAMPLE: u64 = 32;

    pub(super) fn new(ledgers: &'a Ledgers) -> Self {
        Self { ledgers, sample: None, seed: None, options: RunOptions::default() }
    }

    /// How many units to recount. The default is 32 or, given a time limit, as many as fit.
    pub fn sample(mut self, units: u64) -> Self {
        self.sample = Some(units);
        self
    }

    /// Fixes the choice of units. The default is random.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    option_setters!(options);

    /// Runs the audit.
    pub fn audit(&self) -> Result<Audit> {
        let pool = self.options.pool()?;
        let mut recorded = 0;
        let mut records = Vec::new();
        for ledger in &self.ledgers.ledgers {
            for record in &ledger.records {
                records.push((recorded, ledger, record));
                recorded += record.units.end - record.units.start;
            }
        }
        let default =
            if self.options.time_limit.is_some() { recorded } else { Self::DEFAULT_SAMPLE };
        let (wanted, seed) = (
            self.sample.unwrap_or(default).min(recorded),
            self.seed.unwrap_or_else(|| fastrand::u32(..).into()),
        );
        let order = Shuffle::new(recorded, seed);

        let (stop, next) = (self.options.stop(), AtomicU64::new(0));
        let mut reporter = self.options.reporter(0.0);
        let (mut checked, mut differences) = (0, Vec::new());
        pool.run(
            &stop,
            |_, results| {
                while let draw = next.fetch_add(1, Relaxed)
                    && draw < wanted
                    && stop.check().is_ok()
                {
                    let position = order.get(draw);
                    let (start, ledger, record) = records[records.partition_point(|&(start, ..)| start <= position) - 1];
                    let unit = record.units.start + position - start;
                    if let Ok(count) = self.ledgers.plan.recount(unit, &stop) {
                        let _ = results.send((ledger, record, unit, count));
                    }
                }
            },
            |result| {
                if let Some((ledger, record, unit, count)) = result {
                    let stored = ledger.counts(record)?[(unit - record.units.start) as usize];
                    if stored != count {
                        let place = Place(ledger, record.line);
                        differences.push(format!("{place}: unit {unit} is recorded as {stored}, but the reference counts {count}"));
                    }
                    checked += 1;
                }
                reporter.done = checked as f64 / wanted.max(1) as f64;
                reporter.tick();
                Ok::<(), Error>(())
            },
        )?;
        differences.sort();
        let ran_its_time = self.sample.is_none() && checked > 0 && !stop.is_cancelled();
        Ok(Audit {
            seed,
            recorded,
            checked,
            is_finished: checked == wanted || ran_its_time,
            differences,
        })
    }
}

/// The numbers below `len` in a random order, without a list of them.
struct Shuffle {
    len: u64,
    start: u64,
    /// Coprime to `len`, so that no number repeats.
    step: u64,
}

impl Shuffle {
    fn new(len: u64, seed: u64) -> Self {
        fn gcd(a: u64, b: u64) -> u64 {
            if b == 0 { a } else { gcd(b, a % b) }
        }
        let (len, mut random) = (len.max(1), fastrand::Rng::with_seed(seed));
        let step = std::iter::repeat_with(|| random.u64(1..=len)).find(|&step| gcd(len, step) == 1);
        Self { len, step: step.unwrap_or(1), start: random.u64(..len) }
    }

    fn get(&self, i: u64) -> u64 {
        ((u128::from(self.start) + u128::from(self.step) * u128::from(i)) % u128::from(self.len))
            as u64
    }
}
