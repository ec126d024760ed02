//! What every command on ledgers takes, and its way through several jobs.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::PathBuf;

use nqueens::{Board, Ledgers, Queue};

use crate::failure::{Failure, Fallible};
use crate::output::console;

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

/// A member of a queue, or a job that answers for none.
pub struct Entry<'a> {
    pub label: String,
    pub board: Board,
    /// `None` while the member is waiting.
    pub job: Option<&'a Ledgers>,
    pub is_member: bool,
}

impl Input {
    pub fn has_folder(&self) -> bool {
        *self.has_folder.get_or_init(|| self.ledgers.iter().any(|path| path.is_dir()))
    }

    pub fn read(&self) -> Fallible<Queue> {
        let queue = Queue::read(&self.ledgers)?;
        queue.warnings().iter().for_each(|warning| console::warn(warning));
        Ok(queue)
    }

    /// Handles every member, and then every other job. Returns the failures, and the queue's own
    /// faults first.
    pub fn each<'a>(
        &self,
        queue: &'a Queue,
        mut handle: impl FnMut(Entry<'a>) -> Fallible,
    ) -> Vec<Failure> {
        let mut failures =
            Vec::from_iter(queue.faults().iter().map(|fault| Failure::BadInput(fault.to_string())));
        let mut take = |label: &str, entry: Fallible<Entry<'a>>| {
            let Err(mut failure) = entry.and_then(&mut handle) else { return };
            if let Failure::Failed(text) | Failure::BadInput(text) | Failure::Unfinished(text) =
                &mut failure
                && self.has_folder()
            {
                *text = format!("{label}: {text}");
            }
            failures.push(failure);
        };
        let mut used = HashSet::new();
        for member in queue.family().members() {
            let label = console::escaped(&member.label);
            let job = queue.job(&member.board);
            used.extend(job.iter().flatten().map(|&job| std::ptr::from_ref(job)));
            let entry =
                |job| Entry { label: label.clone(), board: member.board, job, is_member: true };
            take(&label, job.map(entry).map_err(Failure::from));
        }
        for job in queue.jobs().iter().filter(|&job| !used.contains(&std::ptr::from_ref(job))) {
            let label = format!("n = {}, spare", job.board().size());
            let board = job.board().clone();
            take(&label.clone(), Ok(Entry { label, board, job: Some(job), is_member: false }));
        }
        failures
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
