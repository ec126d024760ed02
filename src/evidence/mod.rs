//! What users do with the ledgers of a job: status, merge, audit and report.

pub(crate) mod audit;
pub(crate) mod counts;
pub(crate) mod coverage;
pub(crate) mod draw;
mod pace;
pub(crate) mod report;
pub(crate) mod runs;
pub(crate) mod status;

use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

use itertools::Itertools;

use crate::board::Board;
use crate::engine::layout::Layout;
use crate::engine::options::RunOptions;
use crate::engine::stop::Stop;
use crate::engine::units::UnitSet;
use crate::error::{Error, Result};
use crate::evidence::coverage::{Coverage, common_deal, common_plan, void_work};
use crate::evidence::runs::HostChecks;
use crate::job::plan::Plan;
use crate::job::results::{Count, Run};
use crate::job::shard::{Deal, Shard};
use crate::job::{Algorithm, Job};
use crate::ledger::format::Tally;
use crate::ledger::read::{Found, Ledger, read_all};
use crate::ledger::scan::Reading;
use crate::ledger::void;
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
    /// There is at least one. Their order follows from their shards and paths.
    pub(crate) ledgers: Vec<Ledger>,
    pub(crate) plan: Plan,
    /// The units with the costs that its runs had, once a status needs them.
    costs: OnceLock<Layout>,
    pub(crate) coverage: Coverage,
    warnings: Vec<String>,
    /// Its flag and its callback apply whenever the ledgers are read again.
    options: RunOptions,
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
#[allow(clippy::large_enum_variant, reason = "a merge makes only one")]
pub enum Merged {
    /// Every unit is covered.
    Total(Count),
    /// These shards have units that no ledger covers.
    Gaps(Vec<Shard>),
}

impl Ledgers {
    /// Reads ledgers, which must all belong to one job. Their shards may differ.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let (paths, mut warnings) = (paths.iter().map(AsRef::as_ref), Vec::new());
        let (options, found) = (&RunOptions::default(), &Found::new());
        let reading = &mut Reading::new(options, 0);
        let ledgers = read_all(paths, None, found, reading, |text| warnings.push(text))?;
        if ledgers.is_empty() {
            return Err(Error::Invalid(warnings.pop().unwrap_or("no ledger was named".to_owned())));
        }
        let mut job = Self::of(ledgers, Isa::new(Kernel::Auto)?, options, &Stop::default())?;
        job.warnings.splice(..0, warnings);
        Ok(job)
    }

    /// Resolves one or more ledgers into what is done, void and left. Nothing else interprets their
    /// records. `planning` ends the making of the plan.
    pub(crate) fn of(
        mut ledgers: Vec<Ledger>,
        isa: Isa,
        options: &RunOptions,
        planning: &Stop,
    ) -> Result<Self> {
        ledgers.sort_by_cached_key(|ledger| (ledger.header().shard.index(), ledger.path.clone()));
        let options = RunOptions { time_limit: None, ..options.clone() };
        let plan = common_plan(&ledgers, isa, planning)?;
        void::mark(&mut ledgers, &|shard, deal| plan.dealer(deal).units(shard));
        let coverage = Coverage::of(&ledgers, &options)?;
        let warnings = ledgers.iter().flat_map(Ledger::warnings).collect();
        Ok(Self { ledgers, plan, costs: OnceLock::new(), coverage, warnings, options })
    }

    pub(crate) fn job(&self) -> &Job {
        &self.ledgers[0].header().job
    }

    /// The board that the job counts.
    pub fn board(&self) -> &Board {
        &self.job().board
    }

    /// The files that were read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.ledgers.iter().map(|ledger| &*ledger.path)
    }

    /// The job's algorithm.
    pub fn algorithm(&self) -> Algorithm {
        self.job().method.algorithm
    }

    /// A message for each damaged line, whose work is left out.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What the runs found when they checked themselves, for each machine on which any did.
    pub fn host_checks(&self) -> Vec<HostChecks> {
        runs::host_checks(&self.ledgers)
    }

    /// Adds the ledgers up. Repeated work counts once. It is an [`Error::Mismatch`] if that
    /// disagrees, or if a run failed its own audit and its work has not been counted again.
    pub fn merge(&self) -> Result<Merged> {
        let sum = self.coverage.sum()?;
        if let Some(void) = void_work(&self.ledgers, &self.coverage.units) {
            let failed = self.ledgers.iter().filter(|ledger| ledger.findings().next().is_some());
            let paths = failed.map(|ledger| ledger.path.display()).join(" and ");
            return Err(Error::Mismatch(format!(
                "{void}; resume the count of {paths}, best on another machine or with another --kernel"
            )));
        }
        let missing = UnitSet::all(self.plan.layout()).without(&self.coverage.units);
        if !missing.is_empty() {
            return Ok(Merged::Gaps(self.owners(&missing)));
        }
        // A later release may have kernels that this one does not know.
        let latest =
            self.ledgers.iter().filter_map(Ledger::latest_run).max_by_key(|note| note.started);
        let (kernel, threads) = latest
            .map(|note| (note.kernel.parse().unwrap_or_default(), note.threads))
            .unwrap_or_default();
        let Tally { wall, cpu, .. } = runs::tally(&self.ledgers);
        let gpu = runs::gpu_use(&self.ledgers);
        let run = Run { wall, cpu, gpu, ..Run::new(self.job().method, kernel, threads) };
        Count::checked(self.board().clone(), sum, run).map(Merged::Total)
    }

    /// How the shards in [`Merged::Gaps`] are dealt, for a job that has more than one way. If the
    /// ledgers differ, it is the way that holds most of their work.
    pub fn deal(&self) -> Option<Deal> {
        if self.job().has_deals() { common_deal(self.ledgers.iter()) } else { None }
    }

    /// Whether its shards were dealt in different ways, so that one of [`Merged::Gaps`] may be a
    /// new one.
    pub fn has_mixed_deals(&self) -> bool {
        let mut deals = self.ledgers.iter().filter_map(|ledger| ledger.header().division());
        deals.any(|deal| self.deal().is_some_and(|common| common != deal))
    }

    /// The shards that own `units`, in the finest division among the ledgers of that deal.
    fn owners(&self, units: &UnitSet) -> Vec<Shard> {
        let deal = self.deal().unwrap_or(Deal::Rings);
        let headers = self.ledgers.iter().map(Ledger::header).filter(|header| header.deal == deal);
        self.plan
            .dealer(deal)
            .owners(units, headers.map(|header| header.shard.count()).max().unwrap_or(1))
    }
}
