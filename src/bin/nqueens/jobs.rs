//! What every command on ledgers takes, and its way through several jobs.

use std::path::PathBuf;

use nqueens::Ledgers;

use crate::console;
use crate::failure::{Failure, Fallible};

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

    pub fn read(&self) -> Fallible<Vec<Ledgers>> {
        let jobs = Ledgers::read_jobs(&self.ledgers)?;
        jobs.iter().flat_map(Ledgers::warnings).for_each(|warning| console::warn(warning));
        Ok(jobs)
    }

    /// Handles every job, and fails as the worst of them did. A closed pipe hides no verdict.
    pub fn each(&self, jobs: &[Ledgers], mut handle: impl FnMut(&Ledgers) -> Fallible) -> Fallible {
        let mut worst: Option<Failure> = None;
        for job in jobs {
            let Err(mut failure) = handle(job) else { continue };
            if let Failure::Failed(text) | Failure::BadInput(text) | Failure::Unfinished(text) =
                &mut failure
                && self.has_folder()
            {
                *text = format!("n = {}: {text}", job.board().size());
            }
            // The exit codes 1, 2 and 3 come in order of weight.
            let weight = |failure: &Failure| (4 - failure.explain().0) % 4;
            match &mut worst {
                Some(worst) if weight(&failure) >= weight(worst) => {
                    _ = console::report(&std::mem::replace(worst, failure))
                }
                Some(_) => _ = console::report(&failure),
                None => worst = Some(failure),
            }
        }
        worst.map_or(Ok(()), Err)
    }
}
