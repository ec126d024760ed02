//! `nqueens merge`

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use nqueens::internal::holds_work;
use nqueens::{Count, Counter, Deal, Entry, Ledgers, Need, Question, Shape, Shard};
use serde_json::{Value, json};

use super::jobs::{self, Input};
use crate::failure::{Fallible, bad_input};
use crate::options::run::{Deadline, Given, Workers};
use crate::options::values;
use crate::output::answers::Printer;
use crate::output::file::Output;
use crate::output::progress::ProgressLine;
use crate::output::report::Report;
use crate::output::{console, json};
use crate::plot::heat_map::HeatMap;
use crate::signals;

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

pub fn run(args: Args) -> Fallible {
    let deadline = Deadline::after(args.time_limit);
    let queue = args.input.read(args.workers.quiet)?;
    let family = queue.family().clone();
    let family = if args.unique { family.made_unique()? } else { family };
    let output = match (args.output.as_deref(), queue.jobs(), family.members().len()) {
        (.., 0) => return bad_input("the folder holds no question"),
        (Some(path), [job], 1) => Some(open(path, job)?),
        (None, ..) | (_, [], 1) => None,
        _ => {
            return bad_input(
                "a ledger holds one job, but there are several; name the ledgers of one",
            );
        }
    };
    let mut heat_map = HeatMap::open(args.plot.as_deref(), &family, &[])?;
    let mut printer = Printer::new(&family, args.input.json, !args.input.has_folder());
    if !args.unique && !args.report {
        printer.note_kind(&family);
    }

    let entries = queue.entries();
    let objections = queue.objections(&entries, Need::Answers);
    let mut failures = jobs::failures(&objections, args.input.has_folder());
    if args.input.json {
        let gaps = objections.unfinished.iter();
        failures.extend(gaps.filter_map(|(entry, shards)| print_gaps(entry, shards).err()));
    }
    let members = entries.iter().filter(|entry| entry.is_member);
    let totals = members.filter_map(|entry| Some((&entry.board, entry.job.zip(entry.count())?)));
    let totals = HashMap::<_, _>::from_iter(totals);
    if let Some(path) = &args.output {
        match output.zip(totals.values().next()) {
            Some((output, (job, _))) => failures.extend(write(job, output).err()),
            None => {
                console::note(&format!("note: {} is not written without a total", path.display()))
            }
        }
    }

    // The page of a unique count gives the plain one too.
    let unique = family.questions().iter().filter(|question| question.is_unique());
    let unique = HashSet::<_>::from_iter(unique.map(|question| &question.board));
    let is_told = |question: &&Question| {
        let is_plain =
            question.shape == Shape::Total && question.name.is_none() && !question.is_unique();
        args.report && !args.input.json && is_plain && unique.contains(&question.board)
    };
    let questions = Vec::from_iter(family.questions().iter().filter(|question| !is_told(question)));
    let has_several = questions.len() > 1;
    let mut answer = |question: &Question| {
        let members = question.members();
        let found = members.iter().map(|member| totals.get(&member.board));
        let Some(found) = found.collect::<Option<Vec<_>>>() else { return Ok(()) };
        let counts =
            found.iter().map(|&&(_, count)| args.convert(question, count.clone(), deadline));
        let reply = question.reply(counts.collect::<Fallible<_>>()?)?;
        heat_map.offer(question, &reply.answer)?;
        if !args.input.json && !args.report {
            return printer.print(question, &reply, Value::Null);
        }
        let each = members.into_iter().zip(found);
        let members = each.map(|(member, &(job, count))| Ok((member, count, job.report()?)));
        let report = Report { question, reply: &reply, members: members.collect::<Fallible<_>>()? };
        if !args.input.json {
            return console::print(report.page() + if has_several { "\n" } else { "" });
        }
        let full = args.report.then(|| report.fields());
        printer.print(question, &reply, json::joined([report.digest(), full.into()]))
    };
    failures.extend(questions.into_iter().filter_map(|question| answer(question).err()));
    jobs::worst(failures)
}

/// A ledger is replaced only by one that holds all its work.
fn open(path: &Path, ledgers: &Ledgers) -> Fallible<Output> {
    let inputs = &Vec::from_iter(ledgers.paths());
    if !holds_work(path) {
        return Output::open(path, inputs);
    }
    ledgers.may_replace(path)?;
    Output::open_over_ledger(path, inputs)
}

fn write(job: &Ledgers, mut output: Output) -> Fallible {
    job.write_merged(output.file())?;
    output.publish()
}

/// The JSON of a member that has work left in these shards.
fn print_gaps(entry: &Entry, shards: &[Shard]) -> Fallible {
    let gaps = json!({
        "complete": false,
        "unfinished_shards": Value::from_iter(shards.iter().map(Shard::to_string)),
        "deal": entry.job.and_then(Ledgers::deal).map(Deal::name),
    });
    json::print([json::board(&entry.board), gaps])
}

impl Args {
    /// The count that the question asks for.
    fn convert(
        &self,
        question: &Question,
        mut count: Count,
        deadline: Deadline,
    ) -> Fallible<Count> {
        if question.is_unique() {
            let label = format!("turned solutions of n = {}", count.board.size());
            let progress_line = ProgressLine::new(label, self.workers.quiet);
            count = Counter::new(count.board.clone())
                .given(self.workers.threads, Counter::threads)
                .given(deadline.left(), Counter::time_limit)
                .cancel_on(signals::stop_flag())
                .on_progress(progress_line.callback())
                .unique_from(count)?;
        }
        console::note_checks(&count);
        Ok(count)
    }
}
