//! What users do with the ledgers of a job: status, merge, audit and report.

pub(crate) mod audit;
pub(crate) mod coverage;
pub(crate) mod draw;
mod pace;
mod places;
pub(crate) mod queue;
pub(crate) mod report;
pub(crate) mod runs;
pub(crate) mod status;

use std::fmt;
use std::path::{Path, PathBuf};

use self::audit::Auditor;
use self::pace::Pace;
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
use crate::ledger::read::{Ledger, ledgers_in, read_all, read_each};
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
    ledgers: Vec<Ledger>,
    plan: Plan,
    warnings: Vec<String>,
    /// That of another job of its queue, for as long as it has none of its own.
    borrowed_pace: Option<Pace>,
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
        let ledgers = read_all(paths.iter().map(AsRef::as_ref), None, &mut |warning| {
            warnings.push(warning.to_owned())
        })?;
        Self::of_job(ledgers, warnings)
    }

    /// As [`Self::read`], but a path may also be a folder, whose ledgers may be of several jobs. It
    /// goes on past a file of a folder that cannot be read.
    fn read_folders(paths: &[impl AsRef<Path>]) -> Result<(Vec<Self>, Vec<Error>)> {
        let (folders, named): (Vec<&Path>, Vec<&Path>) =
            paths.iter().map(AsRef::as_ref).partition(|path| path.is_dir());
        if folders.is_empty() {
            return Ok((vec![Self::read(paths)?], Vec::new()));
        } else if named.len() > 1 {
            Self::read(&named)?;
        }
        let mut files: Vec<PathBuf> = named.into_iter().map(Path::to_owned).collect();
        for folder in &folders {
            files.extend(ledgers_in(folder).map_err(|cause| Error::cannot_open(folder, &cause))?);
        }
        let (mut warnings, mut faults, mut jobs) =
            (Vec::new(), Vec::new(), Vec::<Vec<Ledger>>::new());
        for read in read_each(files.iter().map(|path| &**path), None, &mut |warning| {
            warnings.push(warning.to_owned())
        }) {
            let Some(ledger) = read.map_err(|fault| faults.push(fault)).ok() else { continue };
            match jobs.iter_mut().find(|job| job[0].header.job == ledger.header.job) {
                Some(job) => job.push(ledger),
                None => jobs.push(vec![ledger]),
            }
        }
        jobs.sort_by_key(|job| job[0].header.job.board.size());
        jobs.iter_mut().for_each(|job| job.sort_by_key(|ledger| ledger.header.shard));
        let jobs = jobs.into_iter().map(|job| Self::of_job(job, std::mem::take(&mut warnings)));
        Ok((jobs.filter_map(|job| job.map_err(|fault| faults.push(fault)).ok()).collect(), faults))
    }

    fn of_job(ledgers: Vec<Ledger>, mut warnings: Vec<String>) -> Result<Self> {
        ledgers.iter().for_each(|ledger| {
            ledger.warn_of_damage(&mut |warning| warnings.push(warning.to_owned()))
        });
        if ledgers.is_empty() {
            return Err(Error::invalid(
                warnings.pop().unwrap_or_else(|| "no ledger was named".to_owned()),
            ));
        }
        let plan = common_plan(&ledgers, Isa::new(Kernel::Auto)?, &Stop::default())?;
        let latest = ledgers.iter().filter_map(Ledger::latest_run);
        let plan = plan.costed_as(latest.map(|note| note.grain).max().unwrap_or_default());
        Ok(Self {
            job: ledgers[0].header.job.clone(),
            ledgers,
            plan,
            warnings,
            borrowed_pace: None,
        })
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
        self.job.method.algorithm()
    }

    /// False for a member of a [`Queue`](crate::Queue) that has no ledger yet.
    pub fn has_begun(&self) -> bool {
        !self.ledgers.is_empty()
    }

    /// A message for each damaged line, whose work is left out.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Adds the ledgers up. Repeated work counts once, and must agree.
    pub fn merge(&self) -> Result<Merged> {
        let (layout, coverage) = (self.plan.layout(), Coverage::of(&self.ledgers)?);
        let missing = UnitSet::all(layout).without(&coverage.units);
        if self.ledgers.is_empty() {
            return Ok(Merged::Gaps(vec![Shard::WHOLE]));
        } else if !missing.is_empty() {
            return Ok(Merged::Gaps(self.owners(&missing)));
        }
        // A later release may have kernels that this one does not know.
        let latest = self.ledgers.iter().rev().find_map(Ledger::latest_run);
        let (kernel, threads) = latest
            .map(|note| (note.kernel.parse().unwrap_or_default(), note.threads))
            .unwrap_or_default();
        let Tally { wall, cpu, .. } = runs::tally(&self.ledgers);
        let run = Run { wall, cpu, ..Run::new(&self.job, kernel, threads) };
        Count::checked(self.board().clone(), coverage.sum, run).map(Merged::Total)
    }

    /// How the shards in [`Merged::Gaps`] are dealt, for a job that has more than one way. If the ledgers
    /// differ, it is the way that holds most of their work.
    pub fn deal(&self) -> Option<Deal> {
        common_deal(self.ledgers.iter()).filter(|_| self.plan.has_deals())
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

    /// Prepares an audit of these ledgers.
    pub fn auditor(&self) -> Auditor<'_> {
        Auditor::new(self)
    }
}

fn no_ledger(paths: &[impl AsRef<Path>]) -> Error {
    Error::in_file(paths[0].as_ref(), "there is no ledger with a whole header in this folder")
}
