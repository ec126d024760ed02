//! The one reader of what is stored. It turns paths into the questions, each job's ledgers, and the
//! faults. Counting, status, merging, audits and random draws all start from that, so they find the same.
//!
//! A ledger is known by its header, whatever its name, and nothing depends on the order of the
//! paths.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::question::Question;
use super::{Family, stored};
use crate::board::Board;
use crate::counter::Counter;
use crate::error::{Error, Result};
use crate::evidence::Ledgers;
use crate::evidence::coverage::require_one_job;
use crate::job::Method;
use crate::ledger::files::{holds_no_work, identity, ledgers_in, read_header};
use crate::ledger::format::board_fields;
use crate::ledger::read::{Ledger, read_all};
use crate::ledger::scan::Reading;
use crate::simd::{Isa, Kernel};

/// The jobs in some folders, as they were when they were read.
///
/// ```
/// use nqueens::{Board, Family, Queue, Shape, Shard};
///
/// let folder = tempfile::tempdir().unwrap();
/// let family = Family::default().with(Board::new(8)?, Shape::Total).with(Board::new(9)?, Shape::Total);
/// family.record(&folder)?;
/// let [first, second] = &family.members()[..] else { panic!("there are two") };
/// first.counter().ledger(first.ledger(&folder, Shard::WHOLE)).count()?;
///
/// let queue = Queue::read(&[&folder])?;
/// assert_eq!(queue.family(), &family);
/// assert!(queue.job(&first.board)?.is_some() && queue.job(&second.board)?.is_none());
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Queue {
    family: Family,
    /// By board and method.
    pub(super) jobs: Vec<Ledgers>,
    pub(super) faults: Vec<Error>,
    /// Those that are about no one job come first.
    warnings: Vec<String>,
    own_warnings: usize,
    /// The questions that only the names of empty files hold.
    pub(super) waiting: Vec<Question>,
}

impl Queue {
    /// Reads ledgers of one job, and folders with any number. In a folder, a ledger is a file that
    /// starts like one or is named `*.ledger`.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        Self::read_with(paths, &Counter::default())
    }

    /// As [`Self::read`]. This reading, and any that its jobs need later, heed the flag of
    /// `options` and report to its [`Counter::on_reading`].
    pub fn read_with(paths: &[impl AsRef<Path>], options: &Counter) -> Result<Self> {
        let paths = Vec::from_iter(paths.iter().map(AsRef::as_ref));
        let mut queue = Self::gather(&paths, options)?;
        if !queue.jobs.is_empty() || !queue.family.questions().is_empty() {
            return Ok(queue);
        }
        Err(match (queue.faults.pop(), paths.iter().find(|path| path.is_dir())) {
            (Some(Error::Unreadable { cause, .. }), _) => *cause,
            (Some(fault), _) => fault,
            (None, Some(folder)) => {
                Error::in_file(folder, "there is no ledger with a whole header in this folder")
            }
            (None, None) => {
                Error::Invalid(queue.warnings.pop().unwrap_or("no ledger was named".into()))
            }
        })
    }

    /// As [`Self::read_with`], but it may find nothing. A file that is named must be readable. One
    /// that is found in a folder is only a fault if it is not, and the rest is still read.
    pub(super) fn gather(paths: &[&Path], counter: &Counter) -> Result<Self> {
        let Counter { options, found: known, .. } = counter;
        let (folders, files): (Vec<&Path>, Vec<&Path>) =
            paths.iter().partition(|path| path.is_dir());
        let folders = Vec::from_iter(folders.into_iter().sorted().unique_by(|path| identity(path)));
        let mut seen: HashSet<PathBuf> = files.iter().map(|path| identity(path)).collect();
        let mut found = Vec::new();
        for folder in &folders {
            found
                .extend(ledgers_in(folder)?.into_iter().filter(|path| seen.insert(identity(path))));
        }

        let mut queue = Self::default();
        let all_files = files.iter().copied().chain(found.iter().map(PathBuf::as_path));
        let mut reading = Reading::of_files(options, all_files);
        let files = files.into_iter().sorted();
        let mut ledgers =
            read_all(files, None, known, &mut reading, |text| queue.warnings.push(text))?;
        require_one_job(&ledgers)?;
        let named = ledgers.first().map(|ledger| ledger.header().job.board.clone());
        let mut blank = Vec::new();
        for path in found {
            match Ledger::open(&path, known, &mut reading) {
                Ok(Some(ledger)) => ledgers.push(ledger),
                Ok(None) => blank.push(path),
                Err(fault) => {
                    let header = read_header(&path).ok().flatten();
                    queue.add_fault(fault, header.map(|header| header.job.board))?;
                }
            }
        }
        drop(reading);
        queue.warnings.extend(blank.iter().map(|path| holds_no_work(path)));

        let mut jobs = BTreeMap::<(Board, Method), Vec<Ledger>>::new();
        for ledger in ledgers {
            let job = &ledger.header().job;
            jobs.entry((job.board.clone(), job.method)).or_default().push(ledger);
        }
        for ((board, _), ledgers) in jobs {
            match Ledgers::of(
                ledgers,
                Isa::new(Kernel::Auto)?,
                options,
                &options.stop().after(None),
            ) {
                Ok(job) => queue.jobs.push(job),
                Err(fault) if folders.is_empty() => return Err(fault),
                Err(fault) => queue.add_fault(fault, Some(board))?,
            }
        }

        let mut faults = Vec::new();
        let recorded = stored::recorded(&folders, &mut faults);
        queue.faults.extend(faults.into_iter().map(|fault| unreadable(fault, None)));
        if recorded.is_empty() {
            queue.waiting = stored::waiting(&blank, &queue.jobs);
        }
        let recorded = [recorded, queue.waiting.clone()].concat();
        queue.family = stored::family(recorded, &queue.jobs, named, &mut queue.warnings);
        queue.own_warnings = queue.warnings.len();
        queue.warnings.extend(queue.jobs.iter().flat_map(Ledgers::warnings).cloned());
        Ok(queue)
    }

    fn add_fault(&mut self, fault: Error, board: Option<Board>) -> Result<()> {
        let fault = match fault {
            Error::Stopped => return Err(Error::Stopped),
            Error::Invalid(cause) => Error::Invalid(format!(
                "{cause}; mend it, or move it out of the folder to have its work done again"
            )),
            other => other,
        };
        self.faults.push(unreadable(fault, board.as_ref()));
        Ok(())
    }

    /// The recorded questions, and those of other ledgers that are of an empty board or were named.
    pub fn family(&self) -> &Family {
        &self.family
    }

    /// All that have begun, by board. A board has several if they differ in method.
    pub fn jobs(&self) -> &[Ledgers] {
        &self.jobs
    }

    /// The job that answers for a board, which is the one that has come furthest. If two that are
    /// finished disagree, it is an [`Error::Mismatch`].
    pub fn job(&self, board: &Board) -> Result<Option<&Ledgers>> {
        let later = &self.jobs[self.jobs.partition_point(|job| job.board() < board)..];
        let jobs = &later[..later.partition_point(|job| job.board() == board)];
        let standings = Vec::from_iter(jobs.iter().map(Standing::of));
        Ok(furthest(board, &standings)?.map(|index| &jobs[index]))
    }

    /// What could not be read. The other jobs are complete in themselves, but the queue is not.
    pub fn faults(&self) -> &[Error] {
        &self.faults
    }

    /// The faults that a shard of `family` must report: those of its boards, and those that could
    /// be about any. A file that the system would not read is left out, since on SMB that is true
    /// of every ledger that another shard is writing.
    pub fn faults_of_shard(&self, family: &Family) -> Vec<&Error> {
        let touches = touches_shard(family);
        self.faults.iter().filter(|fault| touches(fault)).collect()
    }

    /// A message for each damaged line, and for each job that no question asks for.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The warnings that a run of one of its jobs would not give by itself.
    pub(super) fn own_warnings(&self) -> &[String] {
        &self.warnings[..self.own_warnings]
    }
}

fn unreadable(cause: Error, board: Option<&Board>) -> Error {
    Error::Unreadable { board: board.map(board_fields), cause: cause.into() }
}

/// The test of [`Queue::faults_of_shard`].
pub(super) fn touches_shard(family: &Family) -> impl Fn(&Error) -> bool + use<> {
    let members = family.members().into_iter();
    let boards = HashSet::<_>::from_iter(members.map(|member| board_fields(&member.board)));
    move |fault| match fault {
        Error::Unreadable { board, cause } if !matches!(**cause, Error::Io { .. }) => {
            board.as_ref().is_none_or(|board| boards.contains(board))
        }
        _ => false,
    }
}

/// How far a job has come.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Standing {
    /// This share of its units has a record.
    Begun(f64),
    /// All have, they agree, and this is their sum.
    Finished(i128),
}

impl Standing {
    pub fn of(job: &Ledgers) -> Self {
        let (done, units) = (job.coverage.units.len(), job.plan.layout().units());
        match job.coverage.sum() {
            Ok(sum) if done == units => Self::Finished(sum),
            _ => Self::Begun(done as f64 / units.max(1) as f64),
        }
    }
}

/// Of the jobs of one board, the first of those that have come furthest. It answers for the board,
/// so all that are finished must agree.
pub(super) fn furthest(board: &Board, jobs: &[Standing]) -> Result<Option<usize>> {
    let mut best: Option<usize> = None;
    for (index, &standing) in jobs.iter().enumerate() {
        match (best.map(|best| jobs[best]), standing) {
            (Some(Standing::Finished(one)), Standing::Finished(other)) if one != other => {
                return Err(Error::Mismatch(format!(
                    "two jobs on {board} came to {one} and {other}; `nqueens audit` of their ledgers, with a --sample of all units, names the wrong line"
                )));
            }
            (Some(known), _) if known >= standing => {}
            _ => best = Some(index),
        }
    }
    Ok(best)
}
