//! `nqueens merge`

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use nqueens::internal::holds_work;
use nqueens::{Count, Counter, Deal, Ledgers, Merged, Report, RunNote, Shard};
use serde::Serialize;

use crate::args::{self, Deadline, Workers, apply};
use crate::console::{self, ProgressLine, brief, counted, note};
use crate::failure::{Failure, Fallible, bad_input};
use crate::jobs::Input;
use crate::json::{self, Both, CountFields};
use crate::output::Output;

/// Add up the ledgers of a job, and print the total if every unit is covered
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nqueens merge q26-*.ledger
  nqueens merge runs                    One \"n count\" line per finished size
  nqueens merge q26-*.ledger --report -o q26.ledger")]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// Count a solution and its rotations and reflections as one
    #[arg(long)]
    unique: bool,
    /// Print a page on the total, its checks and how it was counted
    #[arg(long)]
    report: bool,
    /// Also write one ledger of the whole job, with each unit once
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Stop the count that --unique needs after this long, such as 30s, 90m or 12h
    #[arg(long, value_name = "TIME", value_parser = args::duration)]
    time_limit: Option<Duration>,
    #[command(flatten)]
    workers: Workers,
}

#[derive(Serialize)]
struct Complete<'a> {
    complete: bool,
    sha256: &'a str,
    #[serde(flatten)]
    report: Option<ReportFields<'a>>,
}

#[derive(Serialize)]
struct ReportFields<'a> {
    checks: Vec<&'a str>,
    units: u64,
    repeated_units: u64,
    repeated_cpu_seconds: f64,
    runs: usize,
    hosts: BTreeSet<&'a str>,
    versions: BTreeSet<String>,
    kernels: BTreeSet<&'a str>,
}

#[derive(Serialize)]
struct Gaps {
    complete: bool,
    unfinished_shards: Vec<String>,
    deal: Option<&'static str>,
}

pub fn run(args: Args) -> Fallible {
    let (deadline, jobs) = (Deadline::after(args.time_limit), args.input.read()?);
    if args.output.is_some() && jobs.len() > 1 {
        return bad_input(format!(
            "a ledger holds one job, but there are {}; name the ledgers of one",
            jobs.len()
        ));
    } else if args.output.as_ref().is_some_and(|path| path == "-") {
        return bad_input("stdout carries the total, so - is no output file here");
    }
    let mut output =
        args.output.as_deref().zip(jobs.first()).map(|(path, job)| open(path, job)).transpose()?;
    let mut totals = HashMap::new();
    args.input.each(&jobs, |ledgers| match ledgers.merge()? {
        Merged::Total(count) => match totals.insert(count.board.clone(), count.total) {
            Some(other) if other != count.total => Err(Failure::Failed(format!(
                "two jobs on one board came to {other} and {}",
                count.total
            ))),
            Some(_) if !args.input.json && !args.report => Ok(()),
            _ => args.finish(ledgers, count, output.take(), deadline),
        },
        Merged::Gaps(shards) => {
            if args.input.json {
                let unfinished_shards = shards.iter().map(Shard::to_string).collect();
                // A closed pipe must not hide the verdict.
                let _ = json::print_with_board(
                    ledgers.board(),
                    Gaps { complete: false, unfinished_shards, deal: ledgers.deal().map(Deal::name) },
                );
            }
            let advice = match ledgers.deal() {
                Some(Deal::Rings) => "it is dealt by rings, so give a new shard --deal rings, a ledger of its own, and --skip with these; ",
                _ => "",
            };
            let done = console::percent(ledgers.status().0.done);
            Err(Failure::Unfinished(format!(
                "the job is {done} done, so there is no total; {advice}shards with work left: {}",
                ranges(&shards)
            )))
        }
        _ => unreachable!("the library has no other result"),
    })
}

/// A ledger is replaced only by one that holds all its work.
fn open(path: &Path, ledgers: &Ledgers) -> Fallible<Output> {
    match path.is_file() && holds_work(path) {
        true => ledgers
            .may_replace(path)
            .map_err(Failure::from)
            .and_then(|()| Output::open_over_ledger(path)),
        false => Output::open(path),
    }
}

impl Args {
    fn finish(
        &self,
        ledgers: &Ledgers,
        count: Count,
        mut output: Option<Output>,
        deadline: Deadline,
    ) -> Fallible {
        let (all, n) = (count.total, count.board.size());
        let count = if self.unique {
            let progress_line =
                ProgressLine::new(format!("turned solutions of n = {n}"), self.workers.quiet);
            let counter =
                apply(Counter::new(count.board.clone()), self.workers.threads, Counter::threads);
            deadline.watch(counter, &progress_line).unique_from(count)?
        } else {
            count
        };
        if let Some(output) = &mut output {
            ledgers.write_merged(output.file())?;
            output.publish()?;
        }
        console::note_checks(&count);
        if self.input.json {
            let report = ledgers.report()?;
            let then = Complete {
                complete: true,
                sha256: &report.sha256,
                report: self.report.then(|| fields(&count, &report)),
            };
            json::print(Both { first: CountFields::from(&count), then })
        } else if self.report {
            console::print(
                page(all, &count, &ledgers.report()?)
                    + if self.input.has_folder() { "\n" } else { "" },
            )
        } else if self.input.has_folder() {
            if count.board.is_constrained() {
                note(&format!(
                    "note: this count for n = {n} is not the empty board's: {}",
                    count.board
                ));
            }
            console::print(format!("{n} {}", count.total))
        } else {
            console::print(count.total)
        }
    }
}

fn fields<'a>(count: &'a Count, report: &'a Report) -> ReportFields<'a> {
    let version = |run: &RunNote| {
        run.commit
            .as_ref()
            .map_or(run.version.clone(), |commit| format!("{} (commit {commit})", run.version))
    };
    ReportFields {
        checks: count.checks.iter().map(|check| &*check.finding).collect(),
        units: report.units,
        repeated_units: report.repeated_units,
        repeated_cpu_seconds: report.repeated_cpu.as_secs_f64(),
        runs: report.runs.len(),
        hosts: report.runs.iter().map(|run| &*run.host).collect(),
        versions: report.runs.iter().map(version).collect(),
        kernels: report.runs.iter().map(|run| &*run.kernel).collect(),
    }
}

fn page(all: u128, count: &Count, report: &Report) -> String {
    fn list(names: BTreeSet<impl ToString>) -> String {
        const NAMED: usize = 8;
        let more = (names.len() > NAMED).then(|| format!("and {} more", names.len() - NAMED));
        names.iter().take(NAMED).map(ToString::to_string).chain(more).collect::<Vec<_>>().join(", ")
    }

    let ReportFields { hosts, versions, kernels, .. } = fields(count, report);
    let mut rows = vec![
        ("Job", format!("{}, by {}", count.board, count.run.algorithm)),
        ("Total", all.to_string()),
    ];
    rows.extend(count.unique.then(|| ("Unique", count.total.to_string())));
    rows.push((
        "Checks",
        format!(
            "passed: all {} have a count, on a line with a valid checksum",
            counted(report.units, "unit")
        ),
    ));
    for check in &count.checks {
        let outcome =
            if check.outcome == nqueens::CheckOutcome::Disputes { "WARNING" } else { "passed" };
        rows.push(("", format!("{outcome}: the total {}", check.finding)));
    }
    let twice = match report.repeated_units {
        0 => "nothing".to_owned(),
        units => format!(
            "{} ({} of CPU time), and all agree; a copied ledger shows here too",
            counted(units, "unit"),
            brief(report.repeated_cpu.as_secs_f64())
        ),
    };
    let first = report.runs.iter().filter_map(|run| run.started).min().and_then(console::timestamp);
    rows.extend([
        ("", "not run here: recounts of units, which `nqueens audit` makes".to_owned()),
        ("CPU time", brief(count.run.cpu.as_secs_f64())),
        (
            "Runs",
            format!(
                "{}{}",
                report.runs.len(),
                first.map_or(String::new(), |first| format!(", the first started {first}"))
            ),
        ),
        ("Hosts", list(hosts)),
        ("Versions", list(versions)),
        ("Kernels", list(kernels)),
        ("Counted twice", twice),
        ("SHA-256", report.sha256.clone()),
    ]);
    console::page(rows)
}

/// Shards of one division, in order, as in `1/64 3/64 8-63/64`.
fn ranges(shards: &[Shard]) -> String {
    const NAMED: usize = 20;
    let name = |run: &[Shard]| match run {
        [first, _, .., last] => format!("{}-{last}", first.index()),
        few => few.iter().map(Shard::to_string).collect::<Vec<_>>().join(" "),
    };
    let runs = || shards.chunk_by(|a, b| a.index() + 1 == b.index());
    let left: usize = runs().skip(NAMED).map(<[_]>::len).sum();
    let more = (left > 0).then(|| format!("and {left} more, which --json lists"));
    runs().take(NAMED).map(name).chain(more).collect::<Vec<_>>().join(" ")
}
