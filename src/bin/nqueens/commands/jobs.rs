//! What every command on ledgers takes, and the one verdict that they all give on what is stored.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use itertools::Itertools;
use nqueens::{Board, Count, Counter, Error, Family, Ledgers, Merged, Queue, Shard};

use crate::failure::{Failure, Fallible};
use crate::output::{console, progress};
use crate::signals;

#[derive(clap::Args)]
pub struct Input {
    /// Ledgers of one job, or a folder with the ledgers of any number
    #[arg(value_name = "LEDGER", required = true)]
    ledgers: Vec<PathBuf>,

    /// Print one JSON object per job
    #[arg(long)]
    pub json: bool,

    #[arg(skip)]
    has_folder: OnceCell<bool>,
}

impl Input {
    pub fn has_folder(&self) -> bool {
        *self.has_folder.get_or_init(|| self.ledgers.iter().any(|path| path.is_dir()))
    }

    pub fn read(&self, is_quiet: bool) -> Fallible<Queue> {
        let queue = read(&self.ledgers, is_quiet)?;
        queue.warnings().iter().for_each(|warning| console::warn(warning));
        Ok(queue)
    }
}

/// From here on, signals stop the command in order.
pub fn read(paths: &[PathBuf], is_quiet: bool) -> Fallible<Queue> {
    let options = Counter::default().cancel_on(signals::stop_flag());
    let read = Queue::read_with(paths, &options.on_reading(progress::of_reading(is_quiet)));
    read.map_err(Failure::if_stopped("stopped while reading the ledgers"))
}

/// A member of a queue, or a spare job, which answers for none.
pub struct Entry<'a> {
    pub label: String,
    pub board: Board,
    pub is_member: bool,
    /// `None` while the member is waiting.
    pub job: Option<&'a Ledgers>,
    /// What its ledgers come to.
    pub merged: Result<Merged, Error>,
}

impl Entry<'_> {
    pub fn count(&self) -> Option<&Count> {
        match &self.merged {
            Ok(Merged::Total(count)) => Some(count),
            _ => None,
        }
    }

    /// The shards that have work left, if it is sound but unfinished.
    pub fn gaps(&self) -> Option<&[Shard]> {
        match &self.merged {
            Ok(Merged::Gaps(shards)) => Some(shards),
            _ => None,
        }
    }

    /// Says how far it is from a total.
    fn what_is_left(&self, shards: &[Shard]) -> String {
        let done = console::percent(self.job.map_or(0.0, |job| job.status().0.done));
        let mut state = format!("the job is {done} done, so there is no total");
        if let Some(job) = self.job
            && job.has_mixed_deals()
            && let Some(deal) = job.deal()
        {
            state += &format!(
                "; a shard that has not been dealt {deal} needs a new ledger, with --deal {deal} and --skip of these"
            );
        }
        if shards != [Shard::WHOLE] {
            state += &format!("; shards with work left: {}", ranges(shards));
        }
        state
    }
}

/// Every member, and then every spare job.
pub fn entries(queue: &Queue) -> Vec<Entry<'_>> {
    let (mut entries, mut used) = (Vec::new(), HashSet::new());
    for member in queue.family().members() {
        let (job, merged) = match queue.job(&member.board) {
            Ok(Some(job)) => (Some(job), job.merge()),
            Ok(None) => (None, Ok(Merged::Gaps(vec![Shard::WHOLE]))),
            Err(mismatch) => (None, Err(mismatch)),
        };
        used.extend(job.map(std::ptr::from_ref));
        let label = console::escaped(&member.label);
        entries.push(Entry { label, board: member.board, is_member: true, job, merged });
    }
    for job in queue.jobs().iter().filter(|&job| !used.contains(&std::ptr::from_ref(job))) {
        let (label, board) = (format!("n = {}, spare", job.board().size()), job.board().clone());
        entries.push(Entry { label, board, is_member: false, job: Some(job), merged: job.merge() });
    }
    entries
}

/// How much a command needs of what is stored, to exit 0.
#[derive(Clone, Copy)]
pub enum Need<'a> {
    /// An answer to every question: `merge`, and `count` of a folder.
    Answers,
    /// That nothing is unreadable or wrong: `status` and `audit`.
    Soundness,
    /// The same, as far as it touches these questions: `count` of one shard.
    SoundnessOf(&'a Family),
}

/// All that keeps a command from exiting 0. With `has_labels`, each failure names its member.
pub fn verdict(queue: &Queue, entries: &[Entry], need: Need, has_labels: bool) -> Vec<Failure> {
    let (faults, own_boards) = match need {
        Need::SoundnessOf(family) => {
            let boards = HashSet::<_>::from_iter(family.members().into_iter().map(|it| it.board));
            (queue.faults_of_shard(family), Some(boards))
        }
        Need::Answers | Need::Soundness => (queue.faults().iter().collect(), None),
    };
    let mut failures =
        Vec::from_iter(faults.iter().map(|fault| Failure::BadInput(fault.to_string())));

    let mut totals = HashMap::new();
    for entry in entries {
        if own_boards.as_ref().is_some_and(|own| !own.contains(&entry.board)) {
            continue;
        }
        let label = if has_labels { format!("{}: ", entry.label) } else { String::new() };
        if let Err(mismatch) = &entry.merged {
            failures.push(Failure::Failed(format!("{label}{mismatch}")));
        } else if entry.is_member {
            totals.extend(entry.count().map(|count| (&entry.board, count.total)));
            if let (Some(shards), Need::Answers) = (entry.gaps(), need) {
                failures.push(Failure::Unfinished(label + &entry.what_is_left(shards)));
            }
        }
    }

    // The rows of a finished table must add up.
    for question in queue.family().questions() {
        let answer =
            question.answer(|member| totals.get(&member.board).copied().ok_or(None::<Error>));
        if let Err(Some(mismatch)) = answer {
            failures.push(mismatch.into());
        }
    }
    failures
}

/// Fails as the gravest of them, and reports the others.
pub fn worst(mut failures: Vec<Failure>) -> Fallible {
    let Some(worst) = failures.iter().position_max_by_key(|failure| failure.gravity()) else {
        return Ok(());
    };
    let worst = failures.remove(worst);
    let others = failures.iter().unique_by(|failure| failure.cause());
    for other in others.filter(|other| other.cause() != worst.cause()) {
        console::report(other);
    }
    Err(worst)
}

/// Shards of one division, in order, as in `1/64 3/64 8-63/64`.
fn ranges(shards: &[Shard]) -> String {
    const NAMED: usize = 20;
    let name = |run: &[Shard]| match run {
        [first, _, .., last] => format!("{}-{last}", first.index()),
        few => few.iter().join(" "),
    };
    let runs = || shards.chunk_by(|a, b| a.index() + 1 == b.index());
    let left: usize = runs().skip(NAMED).map(<[_]>::len).sum();
    let more = (left > 0).then(|| format!("and {left} more, which --json lists"));
    runs().take(NAMED).map(name).chain(more).join(" ")
}
