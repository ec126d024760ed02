//! `nqueens audit`

use std::time::Duration;

use nqueens::Auditor;
use serde_json::json;

use crate::args::{self, Workers, apply};
use crate::console::{self, ProgressLine, note};
use crate::failure::{Failure, Fallible};
use crate::status::Input;
use crate::{json, signals};

/// Recount random units of ledgers with the plain reference
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// How many units to recount [default: 32, or as many as fit in --time-limit]
    #[arg(long, value_name = "K", value_parser = args::positive::<u64>)]
    sample: Option<u64>,
    /// Fix the choice of units [default: random]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Stop after this long, such as 30s, 90m or 12h
    #[arg(long, value_name = "TIME", value_parser = args::duration)]
    time_limit: Option<Duration>,
    #[command(flatten)]
    workers: Workers,
}

pub fn run(args: Args) -> Fallible {
    let (ledgers, progress_line) =
        (args.input.read()?, ProgressLine::new("audit", args.workers.quiet));
    let auditor =
        ledgers.auditor().cancel_on(signals::stop_flag()).on_progress(progress_line.callback());
    let auditor = apply(apply(auditor, args.sample, Auditor::sample), args.seed, Auditor::seed);
    let audit = apply(
        apply(auditor, args.time_limit, Auditor::time_limit),
        args.workers.threads,
        Auditor::threads,
    )
    .audit()?;
    drop(progress_line);

    let wrong = audit.differences.len();
    let printed = console::print(if args.input.json {
        let fields = json!({
            "seed": audit.seed,
            "units_recorded": audit.recorded,
            "units_checked": audit.checked,
            "complete": audit.is_finished,
            "differences": audit.differences,
        });
        json::joined([json::board(ledgers.board()), fields]).to_string()
    } else {
        let verdict = if wrong == 0 { "none differs".to_owned() } else { format!("{wrong} wrong") };
        format!(
            "recounted {} of {} recorded units (seed {}): {verdict}",
            audit.checked, audit.recorded, audit.seed
        )
    });
    audit.differences.iter().for_each(|difference| note(difference));
    if wrong > 0 {
        Err(Failure::Failed(
            "the audit failed; delete the lines named above and resume the count to repair it"
                .to_owned(),
        ))
    } else if !audit.is_finished {
        Err(Failure::Unfinished("the audit stopped before it had recounted its sample".to_owned()))
    } else if audit.recorded == 0 && ledgers.status().0.units > 0 {
        Err(Failure::Unfinished("the ledgers hold no finished unit to audit".to_owned()))
    } else {
        printed
    }
}
