//! Running a family: its members one after another, each with all the threads.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::index::{Files, Index, furthest};
use super::question::{Member, Question, Reply};
use super::{Family, record};
use crate::counter::{Counter, Outcome};
use crate::engine::stop::Stop;
use crate::error::{Error, Result};
use crate::job::Job;
use crate::job::request::Request;
use crate::job::shard::Shard;
use crate::ledger::read::{ledgers_in, read_all, read_header};

/// A family, the options that its members are counted with, and perhaps a folder for their ledgers.
///
/// ```
/// use nqueens::{Batch, Board, Counter, Family, Shape};
///
/// let (folder, options) = (tempfile::tempdir().unwrap(), Counter::default().threads(2));
/// let family = Family::default().with(Board::new(6)?, Shape::ByColumn);
/// Batch::new(family, &options).in_folder(&folder)?.record()?;
///
/// // Later, or after a stop, the folder alone is enough.
/// let batch = Batch::resume(&folder, &options)?;
/// for (question, reply) in batch.run(|_member, counter| counter.run()) {
///     assert_eq!(question.board.size(), 6);
///     assert_eq!(reply?.unwrap().answer.rows, [[0, 1, 1, 1, 1, 0]]);
/// }
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Batch {
    family: Family,
    options: Counter,
    stop: Stop,
    folder: Option<PathBuf>,
    index: Index,
    /// Whether the family came from the folder. Its methods then bind only members that have not begun.
    is_resumed: bool,
}

impl Batch {
    /// Every member gets the options of this counter, but not its board, and not its method unless the
    /// family has none. Its time limit covers them all, from now.
    pub fn new(family: Family, options: &Counter) -> Self {
        let stop = options.options.stop();
        let (options, index) = (options.clone(), Index::default());
        Self { family, options, stop, folder: None, index, is_resumed: false }
    }

    /// Keeps the members' ledgers in a folder, and goes on from all that it holds of their boards.
    /// It writes nothing yet.
    pub fn in_folder(self, folder: impl AsRef<Path>) -> Result<Self> {
        let files = match ledgers_in(folder.as_ref()) {
            Err(Error::FileNotFound(_)) => Vec::new(),
            files => files?,
        };
        Ok(Self { folder: Some(folder.as_ref().to_owned()), index: Index::of(files), ..self })
    }

    /// Goes on with all the questions of a folder, in the order in which [`Queue`](crate::Queue) has them.
    pub fn resume(folder: impl AsRef<Path>, options: &Counter) -> Result<Self> {
        let mut batch = Self::new(Family::default(), options).in_folder(&folder)?;
        let family = batch.index.family(&[folder.as_ref()], None);
        batch.index.warnings.iter().for_each(|warning| options.warn(warning));
        if family.questions().is_empty() {
            let cause = "there is no question to resume; name a size or a board";
            return Err(batch.index.faults.pop().unwrap_or(Error::in_file(folder.as_ref(), cause)));
        }
        let family = if options.is_unique() { family.made_unique()? } else { family };
        Ok(Self { family, is_resumed: true, ..batch })
    }

    /// Its questions.
    pub fn family(&self) -> &Family {
        &self.family
    }

    /// The files of a resumed folder that cannot be read. A shard needs none but its own, and on SMB
    /// it cannot read those that others are writing.
    pub fn faults(&self) -> &[Error] {
        if self.is_resumed && self.options.shard.is_none() { &self.index.faults } else { &[] }
    }

    /// Adds the questions to those that the folder keeps, if it has a folder. That must exist by now.
    pub fn record(&self) -> Result<()> {
        let folder = self.folder.as_ref().filter(|_| !self.is_resumed);
        folder.map_or(Ok(()), |folder| record::add(folder, self.family.questions(), &self.stop))
    }

    /// Answers each question in turn; a shard has no reply. `count` runs a member's counter, to which
    /// it may add callbacks.
    pub fn run(
        &self,
        mut count: impl FnMut(&Member, Counter) -> Result<Outcome>,
    ) -> impl Iterator<Item = (&Question, Result<Option<Reply>>)> {
        let mut is_first = true;
        let mut answer = move |question: &Question| {
            let (members, mut counts) = (question.members(), Vec::new());
            for member in &members {
                // Quick boards would otherwise go on past the limit.
                let is_new =
                    !std::mem::take(&mut is_first) && !self.index.jobs.contains_key(&member.board);
                if is_new && self.stop.time_left() == Some(Duration::ZERO) {
                    return Err(Error::Stopped);
                } else if let Outcome::Total(total) = count(member, self.counter(member)?)? {
                    counts.push(total);
                }
            }
            (counts.len() == members.len()).then(|| question.reply(counts)).transpose()
        };
        self.family.questions().iter().map(move |question| (question, answer(question)))
    }

    /// A member's counter, with its ledger and the time that is left.
    pub fn counter(&self, member @ Member { board, method, .. }: &Member) -> Result<Counter> {
        let given = Request { unique: method.unique, ..self.options.request };
        let is_own = given.is_open() || !self.is_resumed && !method.is_open();
        let mut counter = self.options.clone();
        (counter.board, counter.request) = (board.clone(), if is_own { *method } else { given });
        counter.options.time_limit = self.stop.time_left();
        let Some(folder) = &self.folder else { return Ok(counter) };

        let binding = if self.is_resumed { given } else { counter.request };
        let jobs = self.index.jobs.get(board).into_iter().flatten();
        let jobs = jobs.map(|(&method, files)| (Job { board: board.clone(), method }, files));
        let jobs = Vec::from_iter(jobs.filter(|(job, _)| binding.conflict(board, job).is_none()));
        let shard = counter.shard.unwrap_or_default();
        let own =
            |files: &Files| files.iter().find(|file| file.0 == shard).map(|file| file.1.clone());
        let begun = jobs.iter().position(|(_, files)| own(files).is_some());
        let (best, is_finished) = if shard != Shard::WHOLE || jobs.len() == 1 && begun.is_some() {
            (begun.unwrap_or(0), false)
        } else {
            let read = |(_, files): &(Job, &Files)| {
                read_all(files.iter().map(|file| &*file.1), None, drop)
            };
            furthest(jobs.iter().map(read).collect::<Result<Vec<_>>>()?.iter().map(Vec::as_slice))?
        };
        if let Some((job, files)) = jobs.get(best) {
            counter.request = counter.request.of_job(job);
            let others = files.iter().filter(|_| shard == Shard::WHOLE);
            counter = others.fold(counter, |counter, (_, path)| counter.skip(path));
        }
        let new = || new_ledger(member.ledger(folder, shard), &counter);
        let ledger = jobs.get(best).and_then(|(_, files)| own(files)).unwrap_or_else(new);
        Ok(if is_finished { counter } else { counter.ledger(ledger) })
    }
}

/// The usual name, or with a number if another job has that.
fn new_ledger(usual: PathBuf, Counter { board, request, .. }: &Counter) -> PathBuf {
    let is_taken = |path: &PathBuf| matches!(read_header(path), Ok(Some(header)) if request.conflict(board, &header.job).is_some());
    let numbered = (2..).map(|number| usual.with_extension(format!("{number}.ledger")));
    std::iter::once(usual.clone()).chain(numbered).find(|path| !is_taken(path)).unwrap_or_default()
}
