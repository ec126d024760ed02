//! What every command on ledgers takes, and its way through several jobs.

use std::path::PathBuf;

use nqueens::{Ledgers, Queue};

use crate::failure::{Failure, Fallible};
use crate::options::family;
use crate::output::console;

#[derive(clap::Args)]
pub struct Input {
    /// Ledgers of one job, or a folder with the ledgers of any number
    #[arg(value_name = "LEDGER", required = true)]
    ledgers: Vec<PathBuf>,
    /// Print one JSON object per job
    #[arg(long)]
    pub json: bool,
}

impl Input {
    pub fn has_folder(&self) -> bool {
        self.ledgers.iter().any(|path| path.is_dir())
    }

    pub fn read(&self) -> Fallible<Queue> {
        let queue = Queue::read(&self.ledgers)?;
        queue.jobs().iter().flat_map(Ledgers::warnings).for_each(|warning| console::warn(warning));
        Ok(queue)
    }

    /// Handles every job, with its label. Returns the failures, and the queue's own faults first.
    pub fn each(
        &self,
        queue: &Queue,
        mut handle: impl FnMut(&Ledgers, &str) -> Fallible,
    ) -> Vec<Failure> {
        let labels = family::labels(queue.family());
        let faults = queue.faults().iter().map(|fault| Failure::BadInput(fault.to_string()));
        let failure = |job: &Ledgers| {
            let label = labels
                .iter()
                .find(|(_, member)| member.board == *job.board())
                .map_or("", |(label, _)| label);
            let mut failure = handle(job, label).err()?;
            if let Failure::Failed(text) | Failure::BadInput(text) | Failure::Unfinished(text) =
                &mut failure
                && self.has_folder()
            {
                *text = format!("{label}: {text}");
            }
            Some(failure)
        };
        faults.chain(queue.jobs().iter().filter_map(failure)).collect()
    }
}

/// Fails as the worst of them, and reports the others. A closed pipe hides no verdict.
pub fn worst(mut failures: Vec<Failure>) -> Fallible {
    // The exit codes 1, 2 and 3 come in order of weight.
    let worst = (0..failures.len())
        .max_by_key(|&i| (4 - failures[i].explain().0) % 4)
        .map(|i| failures.remove(i));
    failures.iter().for_each(|failure| _ = console::report(failure));
    worst.map_or(Ok(()), Err)
}
