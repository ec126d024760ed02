//! What some folders hold: their questions, and the jobs that have begun.

use std::path::{Path, PathBuf};

use super::Family;
use super::index::{Index, furthest};
use crate::board::Board;
use crate::error::{Error, Result};
use crate::evidence::Ledgers;
use crate::ledger::read::ledgers_in;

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
#[derive(Debug)]
pub struct Queue {
    family: Family,
    jobs: Vec<Ledgers>,
    faults: Vec<Error>,
    warnings: Vec<String>,
}

impl Queue {
    /// Reads ledgers of one job, and folders with any number. In a folder, a ledger is a file that
    /// starts like one or is named `*.ledger`.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let (folders, named): (Vec<&Path>, Vec<&Path>) =
            paths.iter().map(AsRef::as_ref).partition(|path| path.is_dir());
        let job =
            (folders.is_empty() || !named.is_empty()).then(|| Ledgers::read(&named)).transpose()?;
        let mut files = Vec::from_iter(job.iter().flat_map(Ledgers::paths).map(PathBuf::from));
        for folder in &folders {
            files.extend(ledgers_in(folder)?);
        }
        let mut index = Index::of(files);
        let family = index.family(&folders, job.as_ref().map(Ledgers::board));
        let Index { jobs, mut faults, mut warnings, .. } = index;
        let jobs: Vec<Ledgers> = match job.filter(|_| folders.is_empty()) {
            Some(job) => vec![job],
            None => {
                let jobs = jobs.into_values().flat_map(|jobs| jobs.into_values());
                let paths =
                    jobs.map(|files| Vec::from_iter(files.into_iter().map(|(_, path)| path)));
                let read = paths.map(|paths| Ledgers::read(&paths));
                read.filter_map(|job| job.map_err(|fault| faults.push(fault)).ok()).collect()
            }
        };
        if jobs.is_empty() && family.questions().is_empty() {
            let cause = "there is no ledger with a whole header in this folder";
            return Err(faults.pop().unwrap_or_else(|| Error::in_file(folders[0], cause)));
        }
        warnings.extend(jobs.iter().flat_map(Ledgers::warnings).cloned());
        Ok(Self { family, jobs, faults, warnings })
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
        match &later[..later.partition_point(|job| job.board() == board)] {
            jobs @ [_, _, ..] => Ok(jobs.get(furthest(jobs.iter().map(|job| &job.ledgers[..]))?.0)),
            jobs => Ok(jobs.first()),
        }
    }

    /// What could not be read. The other jobs are complete in themselves, but the queue is not.
    pub fn faults(&self) -> &[Error] {
        &self.faults
    }

    /// A message for each damaged line, and for each job that no question asks for.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
