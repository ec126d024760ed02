//! `nqueens merge`

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nqueens::internal::holds_work;
use nqueens::{Board, Count, Counter, Deal, Ledgers, Merged, Question, Shape, Shard};
use serde::Serialize;

use crate::commands::jobs::{self, Input};
use crate::failure::{Failure, Fallible, bad_input};
use crate::options::family::Printer;
use crate::options::run::{Deadline, Workers, apply};
use crate::options::values;
use crate::output::console::{self, note};
use crate::output::file::Output;
use crate::output::json::{self, Both, CountFields};
use crate::output::progress::ProgressLine;
use crate::output::report::{ReportFields, fields, page};

/// Add up the ledgers of a job, and print the total if every unit is covered
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nqueens merge q26-*.ledger
  nqueens merge runs                    The table that count prints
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
    /// Draw the folder's table by square as a heat map in this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Stop the count that --unique needs after this long, such as 30s, 90m or 12h
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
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
struct Gaps {
    complete: bool,
    unfinished_shards: Vec<String>,
    deal: Option<&'static str>,
}

pub fn run(args: Args) -> Fallible {
    let (deadline, queue) = (Deadline::after(args.time_limit), args.input.read()?);
    let (jobs, questions) = (queue.jobs(), queue.family().questions());
    if args.output.is_some() && jobs.len() > 1 {
        return bad_input(format!(
            "a ledger holds one job, but there are {}; name the ledgers of one",
            jobs.len()
        ));
    } else if args.unique && questions.iter().any(|question| !is_size(question)) {
        return bad_input("--unique is for empty boards, not for tables or board files");
    }
    if !args.unique && questions.iter().any(Question::is_unique) {
        note(
            "note: these are all solutions; give --unique for the counts that the queue was asked for",
        );
    }
    let mut printer = Printer::new(queue.family(), args.input.json, args.plot.as_deref(), &[])?;
    let mut output =
        args.output.as_deref().zip(jobs.first()).map(|(path, job)| open(path, job)).transpose()?;
    let mut counts = HashMap::<Board, Count>::new();
    let mut failures = args.input.each(&queue, |ledgers, _| match ledgers.merge()? {
        Merged::Total(count) => {
            let is_asked = questions.iter().any(|question| is_size(question) && question.board == count.board);
            match counts.insert(count.board.clone(), count.clone()) {
                Some(other) if other.total != count.total => {
                    Err(Failure::Failed(format!("two jobs on one board came to {} and {}", other.total, count.total)))
                }
                Some(_) if !args.input.json && !args.report => Ok(()),
                _ => {
                    if let Some(mut output) = output.take() {
                        ledgers.write_merged(output.file())?;
                        output.publish()?;
                    }
                    if is_asked || args.report { args.finish(ledgers, count, deadline) } else { Ok(()) }
                }
            }
        }
        Merged::Gaps(shards) => {
            if args.input.json {
                let unfinished_shards = shards.iter().map(Shard::to_string).collect();
                // A closed pipe must not hide the verdict.
                let _ = json::print_with_board(
                    ledgers.board(),
                    Gaps { complete: false, unfinished_shards, deal: ledgers.deal().map(Deal::name) },
                );
            }
            let advice = ledgers.deal().map_or(String::new(), |deal| {
                format!("a shard that has not been dealt {deal} needs a new ledger, with --deal {deal} and --skip of these; ")
            });
            let done = console::percent(ledgers.status().0.done);
            Err(Failure::Unfinished(format!(
                "the job is {done} done, so there is no total; {advice}shards with work left: {}",
                ranges(&shards)
            )))
        }
        _ => unreachable!("the library has no other result"),
    });
    for question in questions.iter().filter(|question| !is_size(question)) {
        let members = question.members();
        let printed = match (
            members.iter().map(|member| counts.get(&member.board)).collect::<Option<Vec<_>>>(),
            &question.name,
        ) {
            (Some(counts), Some(name)) => printer.named(name, counts[0]),
            (Some(counts), None) => printer.table(question, &counts),
            (None, _) => Ok(()),
        };
        failures.extend(printed.err());
    }
    jobs::worst(failures)
}

/// Such counts come first, by size.
fn is_size(question: &Question) -> bool {
    question.shape == Shape::Total && question.name.is_none()
}

/// A ledger is replaced only by one that holds all its work.
fn open(path: &Path, ledgers: &Ledgers) -> Fallible<Output> {
    let inputs = &Vec::from_iter(ledgers.paths());
    match path.is_file() && holds_work(path) {
        true => ledgers
            .may_replace(path)
            .map_err(Failure::from)
            .and_then(|()| Output::open_over_ledger(path, inputs)),
        false => Output::open(path, inputs),
    }
}

impl Args {
    fn finish(&self, ledgers: &Ledgers, count: Count, deadline: Deadline) -> Fallible {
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
