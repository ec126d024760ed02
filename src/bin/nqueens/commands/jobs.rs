//! What every command on ledgers takes, and the exit code that the verdict on those comes to.

use std::cell::OnceCell;
use std::path::PathBuf;

use itertools::Itertools;
use nqueens::{Counter, Entry, Ledgers, Objections, Queue, Shard};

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
fn read(paths: &[PathBuf], is_quiet: bool) -> Fallible<Queue> {
    let options = Counter::default().cancel_on(signals::stop_flag());
    let read = Queue::read_with(paths, &options.on_reading(progress::of_reading(is_quiet)));
    read.map_err(Failure::if_stopped("stopped while reading the ledgers"))
}

/// All that keeps a command from exiting 0. With `has_labels`, each failure names its member.
pub fn failures(objections: &Objections, has_labels: bool) -> Vec<Failure> {
    let Objections { unreadable, in_doubt, wrong_tables, unfinished, .. } = objections;
    let about = |entry: &Entry, failure: Failure| {
        if has_labels { failure.about(&entry.label) } else { failure }
    };
    let unreadable = unreadable.iter().map(|fault| Failure::BadInput(fault.to_string()));
    let in_doubt =
        in_doubt.iter().map(|(entry, cause)| about(entry, Failure::Failed(cause.to_string())));
    let wrong_tables = wrong_tables.iter().map(|cause| Failure::Failed(cause.to_string()));
    // A family can have thousands of members, so the first few stand for all.
    const NAMED: usize = 8;
    let summary = (unfinished.len() > 1).then(|| {
        let more = if unfinished.len() > NAMED { "; `nqueens status` lists them all" } else { "" };
        Failure::Unfinished(format!("{} members have work left{more}", unfinished.len()))
    });
    let unfinished = unfinished.iter().take(NAMED);
    let unfinished = unfinished
        .map(|(entry, shards)| about(entry, Failure::Unfinished(what_is_left(entry, shards))));
    itertools::chain!(unreadable, in_doubt, wrong_tables, unfinished, summary).collect()
}

/// Says how far a member is from a total.
fn what_is_left(entry: &Entry, shards: &[Shard]) -> String {
    let (whole, each) = entry.job.map(Ledgers::status).unwrap_or_default();
    let done = console::percent(whole.done);
    let mut state = format!("the job is {done} done, so there is no total");
    if let Some(job) = entry.job
        && job.has_mixed_deals()
        && let Some(deal) = job.deal()
    {
        state += &format!(
            "; a shard that has not been dealt {deal} needs a new ledger, with --deal {deal} and --skip of these"
        );
    }
    if each.iter().any(|(_, own)| own.units_skipped > 0) {
        state += "; a run has left work to the ledgers of its --skip, so name those too, if you have not";
    }
    if shards != [Shard::WHOLE] {
        state += &format!("; shards with work left: {}", ranges(shards));
    }
    state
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
