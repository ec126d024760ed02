//! `nqueens audit`

use std::time::Duration;

use nqueens::{Audit, Auditor, Entry, Ledgers, Need, Verdict};
use serde_json::json;

use crate::commands::jobs::{self, Input};
use crate::failure::{Failure, Fallible};
use crate::options::run::{Deadline, Given, Workers};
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

pub fn run(args: Args) -> Fallible {
    let deadline = Deadline::after(args.time_limit);
    let queue = args.input.read(args.workers.quiet)?;
    let (entries, has_labels) = (queue.entries(), args.input.has_folder());
    let mut failures = jobs::failures(&queue.objections(&entries, Need::Soundness), has_labels);
    if queue.jobs().is_empty() {
        failures.push(Failure::Unfinished("there is no ledger to audit".to_owned()));
    }
    let seed = args.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let jobs = queue.jobs().len();
    let is_family = jobs > 1 && !args.input.json;
    let (mut jobs_left, mut checked, mut recorded, mut passed) = (jobs as u32, 0, 0, 0);
    for Entry { label, job, .. } in &entries {
        let (Some(job), label) = (job, &console::escaped(label)) else { continue };
        // An audit without a set sample uses all the time that it gets.
        let shares = if args.sample.is_none() && args.unit.is_empty() { jobs_left } else { 1 };
        jobs_left -= 1;
        let audit = args.audit(job, label, seed, deadline.left().map(|left| left / shares));
        let told = audit.and_then(|audit| {
            (checked, recorded) = (checked + audit.checked, recorded + audit.distinct);
            passed += usize::from(audit.verdict == Verdict::Passed);
            if is_family && audit.verdict == Verdict::Passed {
                Ok(())
            } else {
                args.tell(job, label, &audit)
            }
        });
        failures.extend(
            told.err().map(|failure| if has_labels { failure.about(label) } else { failure }),
        );
    }
    if is_family {
        let units = format!(
            "{checked} of {recorded} recorded units of {jobs} jobs{}",
            args.seed_text(seed)
        );
        let verdict =
            if passed == jobs { "none differs".to_owned() } else { format!("{passed} passed") };
        failures.extend(console::print(format!("recounted {units}: {verdict}")).err());
    }
    jobs::worst(failures)
}

impl Args {
    fn audit(
        &self,
        ledgers: &Ledgers,
        label: &str,
        seed: u64,
        time_limit: Option<Duration>,
    ) -> Fallible<Audit> {
        let progress_line = ProgressLine::new(format!("audit of {label}"), self.workers.quiet);
        let auditor = self.unit.iter().copied().fold(ledgers.auditor(), Auditor::unit);
        let audit = auditor
            .given(self.sample, Auditor::sample)
            .seed(seed)
            .given(time_limit, Auditor::time_limit)
            .given(self.workers.threads, Auditor::threads)
            .cancel_on(signals::stop_flag())
            .on_progress(progress_line.callback())
            .audit()?;
        Ok(audit)
    }

    /// As in ` (seed 7)`, unless the units were named.
    fn seed_text(&self, seed: u64) -> String {
        if self.unit.is_empty() { format!(" (seed {seed})") } else { String::new() }
    }

    /// Prints the audit of one job, and fails unless that has passed.
    fn tell(&self, ledgers: &Ledgers, label: &str, audit: &Audit) -> Fallible {
        let differences = Vec::from_iter(audit.wrong.iter().map(ToString::to_string));
        let printed = if self.input.json {
            let fields = json!({
                "seed": audit.seed,
                "units_recorded": audit.recorded,
                "units_checked": audit.checked,
                "complete": audit.is_finished,
                "differences": differences,
                "units": audit.units,
                "share_of_total": audit.share,
            });
            json::print([json::board(ledgers.board()), fields])
        } else {
            let job = if self.input.has_folder() { format!("{label}: ") } else { String::new() };
            console::print(job + &self.summary(audit))
        };
        differences.iter().for_each(|difference| note(difference));
        let unfinished = |cause: &str| Err(Failure::Unfinished(cause.into()));
        match audit.verdict {
            Verdict::Passed => printed,
            Verdict::Stopped => unfinished("the audit stopped before it had recounted its sample"),
            Verdict::NothingRecorded => unfinished("the ledgers hold no finished unit to audit"),
            // The verdict on the ledgers names the records that disagree.
            _ if audit.wrong.is_empty() => printed,
            _ => Err(Failure::Failed(
                "the audit failed; delete the lines named above and resume the count to repair it"
                    .into(),
            )),
        }
    }

    fn summary(
        &self,
        Audit { seed, distinct, checked, units, share, wrong, verdict, .. }: &Audit,
    ) -> String {
        const NAMED: usize = 64;
        let seed = self.seed_text(*seed);
        let start = format!("recounted {checked} of {distinct} recorded units{seed}");
        if *checked == 0 {
            return format!("{start}: nothing was checked");
        }
        let verdict = match wrong.len() {
            0 if *verdict == Verdict::Failed => {
                "they are right, but other records disagree".to_owned()
            }
            0 => "none differs".to_owned(),
            wrong => format!("{wrong} wrong"),
        };
        let more = if units.len() > NAMED { ", which --json lists" } else { "" };
        let names = console::some_of(units, NAMED, " ");
        let percent = 100.0 * share;
        let decimals = if *share > 0.0 { (-share.log10()).clamp(1.0, 12.0) as usize } else { 0 };
        format!(
            "{start}: {verdict}\nthese units hold {percent:.decimals$}% of the recorded total: {names}{more}"
        )
    }
}
