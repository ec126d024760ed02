//! Ledgers: append-only text files of finished units. They let a count stop, resume, spread over
//! machines and be audited.

mod audit;
pub(crate) mod coverage;
mod format;
mod read;
mod write;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use audit::{Audit, Auditor};
use coverage::{Coverage, common_plan, recorded, time_spent};
pub(crate) use format::Header;
pub(crate) use read::Ledger;
pub(crate) use write::{Locked, Writer};

use crate::job::{self, Plan, Shard, UnitSet};
use crate::simd::Isa;
use crate::{Algorithm, Board, Count, Error, Kernel, Result, Run};

/// Reads each file once, however often it is named. One that ends within its header holds no work,
/// and is left out with a warning.
pub(crate) fn read_all<'a>(
    paths: impl IntoIterator<Item = &'a Path>,
    except: Option<&Path>,
    warn: &mut dyn FnMut(&str),
) -> Result<Vec<Ledger>> {
    let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut seen: HashSet<PathBuf> = except.map(identity).into_iter().collect();
    let mut ledgers = Vec::new();
    for path in paths.into_iter().filter(|path| seen.insert(identity(path))) {
        match Ledger::open(path)? {
            Some(ledger) => ledgers.push(ledger),
            None => {
                warn(&format!("{} has no complete header, so it holds no work", path.display()))
            }
        }
    }
    Ok(ledgers)
}

impl Ledger {
    pub(crate) fn warn_of_damage(&self, warn: &mut dyn FnMut(&str)) {
        const NAMED: usize = 10;
        for &line in self.damaged.iter().take(NAMED) {
            warn(&format!("{} is damaged; any work on it is not counted", read::Place(self, line)));
        }
        if self.damaged.len() > NAMED {
            warn(&format!(
                "{} has {} more damaged lines",
                self.path.display(),
                self.damaged.len() - NAMED
            ));
        }
    }
}

/// The ledgers of one job, as they were when they were read. Reading never disturbs a running job.
pub struct Ledgers {
    ledgers: Vec<Ledger>,
    plan: Plan,
    warnings: Vec<String>,
}

/// How far a job, or one shard of it, has come.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Status {
    /// The part of the job that this describes.
    pub shard: Shard,
    /// How many units that part has.
    pub units: u64,
    /// How many of them are finished, in any of the ledgers.
    pub units_done: u64,
    /// The share of the expected work that is finished, from 0 to 1.
    pub done: f64,
    /// The wall time of all runs, added up.
    pub wall: Duration,
    /// The CPU time of the recorded work.
    pub cpu: Duration,
    /// The CPU time left, at the job's pace so far, once it has one.
    pub cpu_left: Option<Duration>,
    /// The wall time left for one run like those so far.
    pub wall_left: Option<Duration>,
}

/// What ledgers add up to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Merged {
    /// Every unit is covered.
    Total(Count),
    /// These shards have units that no ledger covers.
    Gaps(Vec<Shard>),
}

impl Ledgers {
    /// Reads ledgers, which must all belong to one job. Their shards may differ.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut warnings = Vec::new();
        let mut warn = |warning: &str| warnings.push(warning.to_owned());
        let ledgers = read_all(paths.iter().map(AsRef::as_ref), None, &mut warn)?;
        ledgers.iter().for_each(|ledger| ledger.warn_of_damage(&mut warn));
        if ledgers.is_empty() {
            return Err(Error::invalid(
                warnings.pop().unwrap_or_else(|| "no ledger was named".to_owned()),
            ));
        }
        let plan = common_plan(&ledgers, Isa::new(Kernel::Auto)?)?;
        Ok(Self { ledgers, plan, warnings })
    }

    /// The board that the job counts.
    pub fn board(&self) -> &Board {
        &self.ledgers[0].header.job.board
    }

    /// The job's algorithm.
    pub fn algorithm(&self) -> Algorithm {
        self.ledgers[0].header.job.algorithm
    }

    /// A message for each damaged line, whose work is left out.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The status of the whole job, and of each ledger's shard.
    pub fn status(&self) -> (Status, Vec<(&Path, Status)>) {
        let (layout, recorded) = (self.plan.layout(), recorded(&self.ledgers));
        let record_costs = self
            .ledgers
            .iter()
            .flat_map(|ledger| &ledger.records)
            .map(|record| layout.cost(record.units.clone()));
        let pace = time_spent(&self.ledgers).1.as_secs_f64() / record_costs.sum::<f64>();
        let status = |shard: Shard, ledgers: &[Ledger]| {
            let (units, (wall, cpu)) = (shard.units(layout), time_spent(ledgers));
            let left = units.without(&recorded);
            let time_left = |scale: f64| match left.is_empty() {
                true => Some(Duration::ZERO),
                false => Duration::try_from_secs_f64(left.cost(layout) * pace * scale).ok(),
            };
            // A run that was killed early has recorded work but no wall time.
            let threads = ledgers[0].latest.map_or(1, |(_, threads)| threads) as f64;
            let wall_per_cpu =
                if cpu.is_zero() { 0.0 } else { wall.div_duration_f64(cpu) }.max(1.0 / threads);
            Status {
                shard,
                units: units.len(),
                units_done: units.len() - left.len(),
                done: if left.is_empty() {
                    1.0
                } else {
                    (1.0 - left.cost(layout) / units.cost(layout)).max(0.0)
                },
                wall,
                cpu,
                cpu_left: time_left(1.0),
                wall_left: time_left(wall_per_cpu),
            }
        };
        let each = self.ledgers.iter().map(|ledger| {
            (&*ledger.path, status(ledger.header.shard, std::slice::from_ref(ledger)))
        });
        (status(Shard::WHOLE, &self.ledgers), each.collect())
    }

    /// Adds the ledgers up. Repeated work counts once, and must agree.
    pub fn merge(&self) -> Result<Merged> {
        let (layout, coverage) = (self.plan.layout(), Coverage::of(&self.ledgers)?);
        let missing = UnitSet::all(layout).without(&coverage.units);
        if !missing.is_empty() {
            let finest =
                self.ledgers.iter().map(|ledger| ledger.header.shard.count()).max().unwrap_or(1);
            return Ok(Merged::Gaps(Shard::owners(&missing, layout, finest)));
        }
        let total = job::total(self.board(), coverage.sum)?;
        let (kernel, threads) =
            self.ledgers.iter().rev().find_map(|ledger| ledger.latest).unwrap_or_default();
        let (wall, cpu) = time_spent(&self.ledgers);
        let run = Run { wall, cpu, ..Run::new(&self.ledgers[0].header.job, kernel, threads) };
        Ok(Merged::Total(Count { board: self.board().clone(), total, unique: false, run }))
    }

    /// Prepares an audit of these ledgers.
    pub fn auditor(&self) -> Auditor<'_> {
        Auditor::new(self)
    }
}
