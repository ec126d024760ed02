//! Running a family: its small members side by side, and the others in turn on all threads.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::folder::Folder;
use super::method::{Origin, choose_method};
use super::question::{Member, Question, Reply};
use super::queue::{Queue, touches_shard};
use super::{Family, record};
use crate::counter::each::Row;
use crate::counter::{Counter, Outcome};
use crate::engine::ahead::Ahead;
use crate::error::{Error, Result};
use crate::evidence::Ledgers;
use crate::job::results::Count;
use crate::job::shard::Shard;
use crate::ledger::files::refuse_special_file;
use crate::ledger::format::board_fields;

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
    origin: Origin,
    row: Row,
    folder: Option<Folder>,
    faults: Vec<Error>,
}

impl Batch {
    /// Every member gets the options of this counter, but not its board, and not its method unless
    /// the family has none. If the counter is unique, so is every question. Its time limit covers
    /// them all, from now.
    pub fn new(mut family: Family, options: &Counter) -> Self {
        for question in &mut family.questions {
            question.method.unique |= options.is_unique();
        }
        Self {
            family,
            origin: Origin::Stated,
            row: Row::new(options),
            folder: None,
            faults: Vec::new(),
        }
    }

    /// Keeps the members' ledgers in a folder, and goes on from all that it holds of their boards.
    /// It writes nothing yet.
    pub fn in_folder(self, folder: impl AsRef<Path>) -> Result<Self> {
        let queue = self.read(folder.as_ref())?;
        self.with_folder(folder.as_ref(), queue)
    }

    /// Goes on with all the questions of a folder and of any ledgers that `options` skip, in the
    /// order in which [`Queue`] has them.
    pub fn resume(folder: impl AsRef<Path>, options: &Counter) -> Result<Self> {
        let (folder, batch) = (folder.as_ref(), Self::new(Family::default(), options));
        let queue = batch.read(folder)?;
        queue.own_warnings().iter().for_each(|warning| options.warn(warning));
        if queue.family().questions().is_empty() {
            let cause = "there is no question to resume; name a size or a board";
            return Err(queue.faults.into_iter().next().unwrap_or(Error::in_file(folder, cause)));
        }
        batch.with_stored(queue.family())?.with_folder(folder, queue)
    }

    /// Goes on with all the questions of the ledger of `options`, and of those that it skips.
    pub fn resume_ledgers(options: &Counter) -> Result<Self> {
        let batch = Self::new(Family::default(), options);
        let own = options.ledger.iter().filter(|path| path.exists() || options.skip.is_empty());
        let paths = Vec::from_iter(own.chain(&options.skip));
        paths.iter().try_for_each(|path| refuse_special_file(path))?;
        let queue = Queue::read_with(&paths, &batch.row.options)?;
        let mut batch = batch.with_stored(queue.family())?.knowing(queue.jobs);
        let own = options.ledger.as_ref().and_then(|path| batch.row.options.found.get(path));
        batch.row.options.shard = options.shard.or(own.map(|own| own.header().shard));
        Ok(batch)
    }

    /// Keeps the ledgers that have been read, but not their plans.
    fn knowing(mut self, jobs: Vec<Ledgers>) -> Self {
        let ledgers = jobs.into_iter().flat_map(|job| job.ledgers);
        self.row.options.found = Arc::new(ledgers.map(|it| (it.path.clone(), it)).collect());
        self
    }

    /// Reads a folder, which need not exist yet, with the skipped ledgers.
    fn read(&self, folder: &Path) -> Result<Queue> {
        if folder.exists() && !folder.is_dir() {
            return Err(Error::in_file(folder, "not a folder"));
        }
        self.row.options.skip.iter().try_for_each(|path| refuse_special_file(path))?;
        let skipped = self.row.options.skip.iter().map(PathBuf::as_path);
        let paths = Vec::from_iter(skipped.chain(folder.exists().then_some(folder)));
        Queue::gather(&paths, &self.row.options)
    }

    fn with_stored(self, family: &Family) -> Result<Self> {
        let family = family.clone();
        let family = if self.row.options.is_unique() { family.made_unique()? } else { family };
        Ok(Self { family, origin: Origin::Stored, ..self })
    }

    fn with_folder(self, path: &Path, queue: Queue) -> Result<Self> {
        let folder = Folder::of(path, &queue, &self.row.options.skip);
        if let Some((job, path)) = folder.skipped().next() {
            let is_served = |member: &Member| {
                let choice = choose_method(self.origin, member.method, self.row.options.request);
                choice.to_join.conflict(&member.board, job).is_none()
            };
            if !self.family.members().iter().any(is_served) {
                return Err(Error::in_file(
                    path,
                    format!("this is the ledger of another job ({job})"),
                ));
            }
        }
        let touches_shard = touches_shard(&self.family);
        let mut faults = queue.faults;
        faults.retain(|fault| self.is_whole() || touches_shard(fault));
        Ok(Self { folder: Some(folder), faults, ..self }.knowing(queue.jobs))
    }

    /// Its folder as it is now, if it has one. Only the ledgers that have changed are read again.
    pub fn queue(&self) -> Option<Result<Queue>> {
        self.folder.as_ref().map(|folder| Queue::read_with(&[&folder.path], &self.row.options))
    }

    fn is_whole(&self) -> bool {
        self.row.options.shard.is_none_or(|shard| shard == Shard::WHOLE)
    }

    /// Its questions.
    pub fn family(&self) -> &Family {
        &self.family
    }

    /// What could not be read of its folder. A shard has only [those](Queue::faults_of_shard) that
    /// touch it.
    pub fn faults(&self) -> &[Error] {
        &self.faults
    }

    /// Makes its folder, if it has one, hold all that it is asked and given: it records the
    /// questions and, unless it is a shard, copies the skipped ledgers there. The folder must exist
    /// by now.
    pub fn record(&self) -> Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        if self.origin == Origin::Stated || folder.skipped().next().is_some() {
            record::add(
                &folder.path,
                &[&folder.waiting, self.family.questions()].concat(),
                self.row.stop(),
            )?;
        }
        if self.is_whole() { folder.take_in_skipped() } else { Ok(()) }
    }

    /// Answers each question in turn; a shard has no reply. `count` runs a member's counter, to
    /// which it may add callbacks.
    pub fn run(
        &self,
        count: impl FnMut(&Member, Counter) -> Result<Outcome>,
    ) -> impl Iterator<Item = (&Question, Result<Option<Reply>>)> {
        self.answer(std::iter::empty(), count)
    }

    /// As [`Self::run`], and much faster for small members without a ledger. It counts those side
    /// by side, so `count` gets only the others.
    pub fn run_side_by_side(
        &self,
        count: impl FnMut(&Member, Counter) -> Result<Outcome>,
    ) -> impl Iterator<Item = (&Question, Result<Option<Reply>>)> {
        let questions = if self.folder.is_none() { self.family.questions() } else { &[] };
        let members = questions.iter().flat_map(Question::members);
        let row = Arc::new(self.row.clone());
        let counters = members.map(move |member| (self.counter(&member).ok(), Arc::clone(&row)));
        let attempt =
            |(counter, row): (Option<Counter>, Arc<Row>)| row.begin(counter?).count_if_small().ok();
        self.answer(Ahead::new(counters, self.row.options.options.threads, attempt), count)
    }

    /// `counted` has, for each member of each question, its result if that is there already.
    fn answer(
        &self,
        mut counted: impl Iterator<Item = Option<Result<Count>>>,
        mut count: impl FnMut(&Member, Counter) -> Result<Outcome>,
    ) -> impl Iterator<Item = (&Question, Result<Option<Reply>>)> {
        let mut is_first = true;
        let mut outcome = move |member: &Member, counted: Option<Result<Count>>| {
            // Quick boards would otherwise go on past the limit.
            let has_begun = self.folder.as_ref().is_some_and(|it| it.has_begun(&member.board));
            let is_new = !std::mem::take(&mut is_first) && !has_begun;
            match counted {
                Some(counted) => counted.map(Outcome::Total),
                None if is_new && self.row.stop().time_left() == Some(Duration::ZERO) => {
                    Err(Error::Stopped)
                }
                None => count(member, self.counter(member)?),
            }
        };
        let mut answer = move |question: &Question| {
            let (members, mut counts) = (question.members(), Vec::new());
            let counted = Vec::from_iter(members.iter().map(|_| counted.next().flatten()));
            question.allow()?;
            for (member, counted) in members.iter().zip(counted) {
                let outcome = outcome(member, counted).map_err(|error| self.row.explain(error));
                if let Outcome::Total(total) = outcome? {
                    counts.push(total);
                }
            }
            (counts.len() == members.len()).then(|| question.reply(counts)).transpose()
        };
        self.family.questions().iter().map(move |question| (question, answer(question)))
    }

    /// A member's counter, with its ledger and the time that is left.
    pub fn counter(&self, member: &Member) -> Result<Counter> {
        let choice = choose_method(self.origin, member.method, self.row.options.request);
        let mut counter = self.row.counter(member.board.clone());
        counter.request = choice.to_begin;
        counter.shard = Some(counter.shard.unwrap_or_default());
        let Some(folder) = &self.folder else { return Ok(counter) };
        // The work in a file that cannot be read is not done again unasked.
        let own = Some(board_fields(&member.board));
        let is_own =
            |fault: &&Error| matches!(fault, Error::Unreadable { board, .. } if *board == own);
        match self.faults.iter().find(is_own) {
            Some(fault) if self.is_whole() => Err(Error::invalid(fault.to_string())),
            _ => folder.place(member, counter, choice.to_join),
        }
    }
}
