//! What a batch needs to know of its folder: where each member's work is, and where new work goes.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::question::{Member, Question};
use super::queue::{Queue, Standing, furthest};
use crate::board::Board;
use crate::counter::Counter;
use crate::error::{Error, Result};
use crate::job::Job;
use crate::job::request::Request;
use crate::job::shard::Shard;
use crate::ledger::disk::{sync_data, sync_folder_of};
use crate::ledger::files::{identity, read_header};

/// It keeps no more of a [`Queue`] than this, since the plans of large jobs take much memory.
#[derive(Debug)]
pub(super) struct Folder {
    pub path: PathBuf,
    /// The questions that its record must take over.
    pub waiting: Vec<Question>,
    jobs: BTreeMap<Board, Vec<Begun>>,
}

#[derive(Debug)]
struct Begun {
    job: Job,
    standing: Standing,
    ledgers: Vec<Known>,
}

#[derive(Debug)]
struct Known {
    path: PathBuf,
    shard: Shard,
    /// Whether the caller named it as finished work. It is then never added to.
    is_skipped: bool,
}

impl Folder {
    /// `queue` was read from the folder and from the `skipped` ledgers.
    pub fn of(path: &Path, queue: &Queue, skipped: &[PathBuf]) -> Self {
        let skipped: HashSet<PathBuf> = skipped.iter().map(|path| identity(path)).collect();
        let mut jobs = BTreeMap::<_, Vec<Begun>>::new();
        for job in &queue.jobs {
            let ledgers = job.ledgers.iter().map(|ledger| Known {
                path: ledger.path.clone(),
                shard: ledger.header().shard,
                is_skipped: !skipped.is_empty() && skipped.contains(&identity(&ledger.path)),
            });
            let (standing, ledgers) = (Standing::of(job), ledgers.collect());
            let begun = Begun { job: job.job().clone(), standing, ledgers };
            jobs.entry(job.board().clone()).or_default().push(begun);
        }
        Self { path: path.to_owned(), waiting: queue.waiting.clone(), jobs }
    }

    pub fn has_begun(&self, board: &Board) -> bool {
        self.jobs.contains_key(board)
    }

    /// The skipped ledgers, each with its job.
    pub fn skipped(&self) -> impl Iterator<Item = (&Job, &Path)> {
        self.jobs.values().flatten().flat_map(|begun| {
            let skipped = begun.ledgers.iter().filter(|known| known.is_skipped);
            skipped.map(|known| (&begun.job, known.path.as_path()))
        })
    }

    /// Gives a member's counter its job and its ledgers. It goes on with a job that agrees with
    /// `to_join`, if there is one.
    pub fn place(
        &self,
        member: &Member,
        mut counter: Counter,
        to_join: Request,
    ) -> Result<Counter> {
        let (board, shard) = (&member.board, counter.shard.unwrap_or_default());
        let all = self.jobs.get(board).into_iter().flatten();
        let jobs =
            Vec::from_iter(all.filter(|begun| to_join.conflict(board, &begun.job).is_none()));
        let is_own = |known: &Known| known.shard == shard && !known.is_skipped;
        let chosen = if shard == Shard::WHOLE {
            furthest(board, &Vec::from_iter(jobs.iter().map(|begun| begun.standing)))?
        } else {
            // Shards start at different times, so their choice must not depend on how far a job is.
            let with_own = jobs.iter().position(|begun| begun.ledgers.iter().any(is_own));
            let with_skipped = jobs.iter().position(|it| it.ledgers.iter().any(|it| it.is_skipped));
            with_own.or(with_skipped).or(if jobs.is_empty() { None } else { Some(0) })
        };

        counter.skip.clear();
        if let Some(Begun { job, standing, ledgers }) = chosen.map(|index| jobs[index]) {
            counter.request = counter.request.of_job(job);
            // Another copy of a shard's ledger may have a finding that this one lacks.
            let others = ledgers
                .iter()
                .filter(|known| [Shard::WHOLE, known.shard].contains(&shard) || known.is_skipped);
            counter.skip.extend(others.map(|known| known.path.clone()));
            if shard == Shard::WHOLE && matches!(standing, Standing::Finished(_)) {
                // There is nothing to record.
                return Ok(counter);
            } else if let Some(own) = ledgers.iter().find(|known| is_own(known)) {
                return Ok(counter.ledger(&own.path));
            }
        }
        let ledger = free_name(member.ledger(&self.path, shard), &counter);
        Ok(counter.ledger(ledger))
    }

    /// Copies the skipped ledgers into the folder, which then holds all that its totals rest on. A
    /// copy is named after its contents, so that a repeated command makes no second one.
    pub fn take_in_skipped(&self) -> Result<()> {
        for (job, path) in self.skipped() {
            if identity(path).parent() != Some(&identity(&self.path)) {
                let failure = |cause| Error::io(format!("cannot copy {}", path.display()), cause);
                self.copy_in(job.board.size(), path).map_err(failure)?;
            }
        }
        Ok(())
    }

    fn copy_in(&self, n: u32, path: &Path) -> io::Result<()> {
        let mut digest = Sha256::new();
        io::copy(&mut File::open(path)?, &mut digest)?;
        let name = format!("q{n}-skipped-{:.16x}.ledger", digest.finalize());
        let target = self.path.join(&name);
        if !target.exists() {
            // A hidden file is no ledger. A plain one gets the folder's usual permissions.
            let mut draft =
                tempfile::Builder::new().make_in(&self.path, |path| File::create_new(path))?;
            io::copy(&mut File::open(path)?, &mut draft)?;
            sync_data(draft.as_file(), &target, &|_| {})?;
            draft.persist(&target)?;
            sync_folder_of(&target);
        }
        Ok(())
    }
}

/// The usual name, or that with a number if the ledger of another job or shard has it.
fn free_name(usual: PathBuf, counter: &Counter) -> PathBuf {
    let is_taken = |path: &PathBuf| {
        let Ok(Some(header)) = read_header(path) else { return false };
        header.shard != counter.shard.unwrap_or_default()
            || counter.request.conflict(&counter.board, &header.job).is_some()
            || counter.skip.iter().any(|skipped| identity(skipped) == identity(path))
    };
    let numbered = (2..).map(|number| usual.with_extension(format!("{number}.ledger")));
    std::iter::once(usual.clone()).chain(numbered).find(|path| !is_taken(path)).unwrap_or_default()
}
