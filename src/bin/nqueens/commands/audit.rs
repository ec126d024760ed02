//! `nqueens audit`

use std::time::Duration;

use nqueens::{Audit, Auditor, Ledgers, Verdict};
use serde::Serialize;

use crate::commands::jobs::{self, Entry, Input};
use crate::failure::{Failure, Fallible};
use crate::options::run::{Deadline, Workers, apply};
use crate::options::values;
use crate::output::console::{self, note};
use crate::output::json;
use crate::output::progress::ProgressLine;
use crate::signals;

/// Recount random units of ledgers by a slower, independent method
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// How many units to recount [default: 32, or as many as fit in --time-limit]
    #[arg(long, value_name = "K", value_parser = values::positive::<u64>)]
    sample: Option<u64>,
    /// Recount these units, in place of a sample
    #[arg(long, value_name = "U", value_delimiter = ',', conflicts_with_all = ["sample", "seed"])]
    unit: Vec<u64>,
    /// Fix the choice of units [default: random]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Stop after this long in all, such as 30s, 90m or 12h
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    time_limit: Option<Duration>,
    #[command(flatten)]
    workers: Workers,
}

#[derive(Serialize)]
struct Fields<'a> {
    seed: u64,
    units_recorded: u64,
    units_checked: u64,
    complete: bool,
    differences: Vec<String>,
    units: &'a [u64],
    share_of_total: f64,
}

pub fn run(args: Args) -> Fallible {
    let (deadline, queue) = (Deadline::after(args.time_limit), args.input.read()?);
    let mut jobs_left = queue.jobs().len() as u32;
    jobs::worst(args.input.each(&queue, |Entry { label, job, .. }| {
        let Some(ledgers) = job else {
            let none = Failure::Unfinished("there is no ledger to audit".to_owned());
            return if queue.jobs().is_empty() { Err(none) } else { Ok(()) };
        };
        // An audit without a set sample uses all the time that it gets.
        let shares =
            if args.sample.is_none() && args.unit.is_empty() { jobs_left.max(1) } else { 1 };
        jobs_left = jobs_left.saturating_sub(1);
        args.audit(ledgers, &label, deadline.left().map(|left| left / shares))
    }))
}

impl Args {
    fn audit(&self, ledgers: &Ledgers, label: &str, time_limit: Option<Duration>) -> Fallible {
        let progress_line = ProgressLine::new(format!("audit of {label}"), self.workers.quiet);
        let auditor =
            ledgers.auditor().cancel_on(signals::stop_flag()).on_progress(progress_line.callback());
        let auditor = apply(apply(auditor, self.sample, Auditor::sample), self.seed, Auditor::seed);
        let auditor = apply(
            apply(auditor, time_limit, Auditor::time_limit),
            self.workers.threads,
            Auditor::threads,
        );
        let audit = self.unit.iter().copied().fold(auditor, Auditor::unit).audit()?;
        drop(progress_line);

        let printed = if self.input.json {
            let fields = Fields {
                seed: audit.seed,
                units_recorded: audit.recorded,
                units_checked: audit.checked,
                complete: audit.is_finished,
                differences: audit.wrong.iter().map(ToString::to_string).collect(),
                units: &audit.units,
                share_of_total: audit.share,
            };
            json::print_with_board(ledgers.board(), fields)
        } else {
            let job = if self.input.has_folder() { format!("{label}: ") } else { String::new() };
            console::print(job + &self.summary(&audit))
        };
        audit.wrong.iter().for_each(|difference| note(&difference.to_string()));
        match audit.verdict {
            Verdict::Passed => printed,
            Verdict::Stopped => Err(Failure::Unfinished(
                "the audit stopped before it had recounted its sample".to_owned(),
            )),
            Verdict::NothingRecorded => {
                Err(Failure::Unfinished("the ledgers hold no finished unit to audit".to_owned()))
            }
            _ => Err(Failure::Failed(
                "the audit failed; delete the lines named above and resume the count to repair it"
                    .to_owned(),
            )),
        }
    }

    fn summary(
        &self,
        Audit { seed, distinct, checked, units, share, wrong, .. }: &Audit,
    ) -> String {
        const NAMED: usize = 64;
        let seed = if self.unit.is_empty() { format!(" (seed {seed})") } else { String::new() };
        let start = format!("recounted {checked} of {distinct} recorded units{seed}");
        if *checked == 0 {
            return format!("{start}: nothing was checked");
        }
        let verdict = if wrong.is_empty() {
            "none differs".to_owned()
        } else {
            format!("{} wrong", wrong.len())
        };
        let more = (units.len() > NAMED)
            .then(|| format!("and {} more, which --json lists", units.len() - NAMED));
        let names: Vec<String> = units.iter().take(NAMED).map(u64::to_string).chain(more).collect();
        let decimals = if *share > 0.0 { (-share.log10()).clamp(1.0, 12.0) as usize } else { 0 };
        format!(
            "{start}: {verdict}\nthese units hold {:.decimals$}% of the recorded total: {}",
            100.0 * share,
            names.join(" ")
        )
    }
}
