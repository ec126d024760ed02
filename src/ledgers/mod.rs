//! What users do with the ledgers of a job: status, merge and audit.

pub(crate) mod audit;

use std::fmt;
use std::path::Path;
use std::time::Duration;

use self::audit::Auditor;
use crate::board::Board;
use crate::engine::units::UnitSet;
use crate::error::{Error, Result};
use crate::job::plan::Plan;
use crate::job::results::{Count, Run};
use crate::job::shard::Shard;
use crate::job::{Algorithm, published};
use crate::ledger::coverage::{Coverage, common_plan, recorded, time_spent};
use crate::ledger::read::{Ledger, read_all};
use crate::simd::{Isa, Kernel};

/// The ledgers of one job, as they were when they were read. Reading never disturbs a running job.
pub struct Ledgers {
    ledgers: Vec<Ledger>,
    plan: Plan,
    warnings: Vec<String>,
}

impl fmt::Debug for Ledgers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths: Vec<&Path> = self.ledgers.iter().map(|ledger| &*ledger.path).collect();
        f.debug_struct("Ledgers").field("paths", &paths).finish_non_exhaustive()
    }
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
        self.ledgers[0].header.job.method.algorithm()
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
        let total = published::total(self.board(), coverage.sum)?;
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
