//! What users do with the ledgers of a job: status, merge, audit and report.

pub(crate) mod audit;
pub(crate) mod coverage;
pub(crate) mod draw;
mod pace;
mod places;
pub(crate) mod report;
pub(crate) mod runs;
pub(crate) mod status;

use std::fmt;
use std::path::Path;

use crate::board::Board;
use crate::engine::stop::Stop;
use crate::engine::units::UnitSet;
use crate::error::{Error, Result};
use crate::evidence::coverage::{Coverage, common_deal, common_plan};
use crate::job::plan::Plan;
use crate::job::results::{Count, Run};
use crate::job::shard::{Deal, Shard};
use crate::job::{Algorithm, Job};
use crate::ledger::format::Tally;
use crate::ledger::read::{Ledger, read_all};
use crate::simd::{Isa, Kernel};

/// The ledgers of one job, as they were when they were read. Reading never disturbs a running job.
///
/// ```
/// use nqueens::{Board, Counter, Ledgers, Merged, Shard};
///
/// let folder = tempfile::tempdir().unwrap();
/// let paths = ["first.ledger", "second.ledger"].map(|name| folder.path().join(name));
/// for (index, path) in (0..).zip(&paths) {
///     Counter::new(Board::new(12)?).ledger(path).shard(Shard::new(index, 2)?).run()?;
/// }
/// // After a stop, the path alone is enough to go on.
/// Counter::resume(&paths[1])?.run()?;
///
/// let ledgers = Ledgers::read(&paths)?;
/// assert!(matches!(ledgers.merge()?, Merged::Total(count) if count.total == 14200));
/// assert!(ledgers.auditor().sample(8).audit()?.wrong.is_empty());
/// # Ok::<(), nqueens::Error>(())
/// ```
pub struct Ledgers {
    job: Job,
    /// There is at least one.
    pub(crate) ledgers: Vec<Ledger>,
    plan: Plan,
    warnings: Vec<String>,
}

impl fmt::Debug for Ledgers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ledgers")
            .field("paths", &Vec::from_iter(self.paths()))
            .finish_non_exhaustive()
    }
}

/// What ledgers add up to.
#[derive(Clone, Debug, PartialEq)]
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
        let ledgers = read_all(paths.iter().map(AsRef::as_ref), None, |text| warnings.push(text))?;
        warnings.extend(ledgers.iter().flat_map(Ledger::damage));
        if ledgers.is_empty() {
            return Err(Error::Invalid(warnings.pop().unwrap_or("no ledger was named".to_owned())));
        }
        let plan = common_plan(&ledgers, Isa::new(Kernel::Auto)?, &Stop::default())?;
        let latest = ledgers.iter().filter_map(Ledger::latest_run);
        let plan = plan.costed_as(latest.map(|note| note.grain).max().unwrap_or_default());
        Ok(Self { job: ledgers[0].header.job.clone(), ledgers, plan, warnings })
    }

    /// The board that the job counts.
    pub fn board(&self) -> &Board {
        &self.job.board
    }

    /// The files that were read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.ledgers.iter().map(|ledger| &*ledger.path)
    }

    /// The job's algorithm.
    pub fn algorithm(&self) -> Algorithm {
        self.job.method.algorithm
    }

    /// A message for each damaged line, whose work is left out.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Adds the ledgers up. Repeated work counts once, and must agree.
    pub fn merge(&self) -> Result<Merged> {
        let layout = self.plan.layout();
        let coverage = Coverage::of(&self.ledgers)?;
        let missing = UnitSet::all(layout).without(&coverage.units);
        if !missing.is_empty() {
            return Ok(Merged::Gaps(self.owners(&missing)));
        }
        // A later release may have kernels that this one does not know.
        let latest = self.ledgers.iter().rev().find_map(Ledger::latest_run);
        let (kernel, threads) = latest
            .map(|note| (note.kernel.parse().unwrap_or_default(), note.threads))
            .unwrap_or_default();
        let Tally { wall, cpu, .. } = runs::tally(&self.ledgers);
        let run = Run { wall, cpu, ..Run::new(self.job.method, kernel, threads) };
        Count::checked(self.board().clone(), coverage.sum, run).map(Merged::Total)
    }

    /// How the shards in [`Merged::Gaps`] are dealt, for a job that has more than one way. If the ledgers
    /// differ, it is the way that holds most of their work.
    pub fn deal(&self) -> Option<Deal> {
        common_deal(self.ledgers.iter()).filter(|_| self.plan.has_deals())
    }

    /// Whether its shards were dealt in different ways, so that one of [`Merged::Gaps`] may be a new one.
    pub fn has_mixed_deals(&self) -> bool {
        let mut deals = self.ledgers.iter().filter_map(|ledger| ledger.header.division());
        deals.any(|deal| self.deal().is_some_and(|common| common != deal))
    }

    /// The shards that own `units`, in the finest division among the ledgers of that deal.
    fn owners(&self, units: &UnitSet) -> Vec<Shard> {
        let deal = self.deal().unwrap_or(Deal::Rings);
        let headers =
            self.ledgers.iter().map(|ledger| &ledger.header).filter(|header| header.deal == deal);
        self.plan
            .dealer(deal)
            .owners(units, headers.map(|header| header.shard.count()).max().unwrap_or(1))
    }
}
