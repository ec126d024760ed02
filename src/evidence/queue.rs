//! A folder of jobs: its questions, the ledgers that have begun, and the members that are waiting.

use std::path::Path;
use std::time::Duration;

use super::pace::Pace;
use super::{Ledgers, no_ledger};
use crate::board::Board;
use crate::engine::stop::Stop;
use crate::error::{Error, Result};
use crate::family::Family;
use crate::family::question::{Member, Shape};
use crate::ledger::read::ledgers_in;
use crate::simd::{Isa, Kernel};

/// A job lends its pace to the others once it has this much CPU time behind it.
const LENDS_PACE_AFTER: Duration = Duration::from_secs(5);

/// The jobs in some folders, as they were when they were read.
///
/// ```
/// use nqueens::{Board, Family, Queue, Shape, Shard};
///
/// let folder = tempfile::tempdir().unwrap();
/// let family = Family::default().with(Board::new(8)?, Shape::Total).with(Board::new(9)?, Shape::Total);
/// family.record(&folder)?;
/// let first = &family.members()[0];
/// first.counter().ledger(first.ledger(&folder, Shard::WHOLE)).count()?;
///
/// let queue = Queue::read(&[&folder])?;
/// assert_eq!(queue.family(), &family);
/// assert!(queue.jobs()[0].has_begun() && !queue.jobs()[1].has_begun());
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(Debug)]
pub struct Queue {
    family: Family,
    jobs: Vec<Ledgers>,
    faults: Vec<Error>,
}

impl Queue {
    /// Reads ledgers of one job, and folders with any number.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let ((mut jobs, mut faults), mut family) =
            (Ledgers::read_folders(paths)?, Family::default());
        let folders = || paths.iter().map(AsRef::as_ref).filter(|path| path.is_dir());
        folders().for_each(|folder| family.read(folder, &mut |fault| faults.push(fault)));
        // A ledger that nothing has recorded asks for its total. So does a size that has only its file.
        let named = folders().flat_map(ledgers_in).flatten().filter_map(|path| {
            let n = path
                .file_stem()?
                .to_str()?
                .strip_prefix('q')?
                .split("-shard-")
                .next()?
                .parse()
                .ok()?;
            Board::new(n).ok()
        });
        let mut members = family.members();
        let begun = Vec::from_iter(jobs.iter().map(|job| (job.board().clone(), true)));
        for (board, is_sure) in begun.into_iter().chain(named.map(|board| (board, false))) {
            if !members.iter().any(|member| {
                member.board == board || !is_sure && member.board.size() == board.size()
            }) {
                family = family.with(board, Shape::Total);
                members = family.members();
            }
        }
        for member in &members {
            if jobs.iter().all(|job| *job.board() != member.board) {
                waiting(member).map_or_else(|fault| faults.push(fault), |job| jobs.push(job));
            }
        }
        if jobs.is_empty() {
            return Err(faults.pop().unwrap_or_else(|| no_ledger(paths)));
        }
        jobs.sort_by_key(|job| {
            (job.board().size(), members.iter().position(|member| member.board == *job.board()))
        });

        let cpu = |job: &&Ledgers| super::runs::tally(&job.ledgers).cpu;
        let paces = jobs
            .iter()
            .filter(|job| cpu(job) >= LENDS_PACE_AFTER)
            .map(|job| (cpu(&job), Pace::of(&job.ledgers, job.plan.layout())));
        let pace = paces.filter(|(_, pace)| pace.is_settled).max_by_key(|&(cpu, _)| cpu);
        jobs.iter_mut().for_each(|job| job.borrowed_pace = pace.map(|(_, pace)| pace));
        Ok(Self { family, jobs, faults })
    }

    /// The recorded questions, and then the total of each other board that has a ledger.
    pub fn family(&self) -> &Family {
        &self.family
    }

    /// By size. Each member has one, even if it has not begun, and several if they differ in method.
    pub fn jobs(&self) -> &[Ledgers] {
        &self.jobs
    }

    /// What could not be read. The other jobs are complete in themselves, but the queue is not.
    pub fn faults(&self) -> &[Error] {
        &self.faults
    }
}

fn waiting(member: &Member) -> Result<Ledgers> {
    let isa = Isa::new(Kernel::Auto)?;
    let (job, plan) = member.counter().request().plan(isa, &Stop::default())?;
    Ok(Ledgers { job, plan, ledgers: Vec::new(), warnings: Vec::new(), borrowed_pace: None })
}
