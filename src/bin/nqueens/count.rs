//! `nqueens count`

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use nqueens::{Counter, Ledgers, Shard};

use crate::args::{self, Constraints, Method, Workers, apply};
use crate::console::{self, ProgressLine, note};
use crate::failure::{Failure, Fallible, bad_input};
use crate::{json, signals};

/// Count the solutions
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nqueens count 16
  nqueens count 8..12 14                One \"n count\" line per size
  nqueens count 12 --unique
  nqueens count 20 --blocked c3,f6
  nqueens count 25 --ledger q25.ledger --time-limit 12h
  nqueens count 26 --ledger q26-3.ledger --shard 3/64")]
pub struct Args {
    /// Board sizes from 0 to 32, or ranges such as 8..12, which include both ends
    #[arg(value_name = "SIZE", value_parser = sizes, value_delimiter = ',', allow_negative_numbers = true)]
    sizes: Vec<Sizes>,
    /// Count a solution and its rotations and reflections as one
    #[arg(long)]
    unique: bool,
    /// Print one JSON object per size
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    workers: Workers,
    #[command(flatten)]
    constraints: Constraints,
    #[command(flatten)]
    method: Method,
    /// Record finished work in this file, and resume from it
    #[arg(long, value_name = "FILE", help_heading = "Long runs")]
    ledger: Option<PathBuf>,
    /// Stop after this long, such as 30s, 90m or 12h, and exit with 3
    #[arg(long, value_name = "TIME", value_parser = args::duration, help_heading = "Long runs")]
    time_limit: Option<Duration>,
    /// Run only part I of K, counting from 0; needs --ledger
    #[arg(long, value_name = "I/K", help_heading = "Long runs")]
    shard: Option<Shard>,
    /// Leave out what these ledgers have finished
    #[arg(long, value_name = "LEDGER", num_args = 1.., help_heading = "Long runs")]
    skip: Vec<PathBuf>,
}

#[derive(Clone)]
struct Sizes {
    range: RangeInclusive<u32>,
    is_range: bool,
}

fn sizes(text: &str) -> Result<Sizes, String> {
    let ends = text.split_once("..=").or_else(|| text.split_once(".."));
    let (first, last) = ends.unwrap_or((text, text));
    match (args::size(first)?, args::size(last)?) {
        (first, last) if first > last => {
            Err(format!("the range runs backwards; write {last}..{first}"))
        }
        (first, last) => Ok(Sizes { range: first..=last, is_range: ends.is_some() }),
    }
}

pub fn run(args: Args) -> Fallible {
    let began = Instant::now();
    // A board may be awaited on stdin, and that wait must end with a plain Ctrl-C.
    let cancel = (!args.constraints.has_file()).then(signals::stop_flag);
    let counters = args.counters()?;
    let cancel = cancel.unwrap_or_else(signals::stop_flag);
    args.method.note_implied_algorithm();

    let names_sizes = args.sizes.len() > 1 || args.sizes.iter().any(|sizes| sizes.is_range);
    for (n, counter) in counters {
        let progress_line = ProgressLine::new(format!("n = {n}"), args.workers.quiet);
        let time_left = args.time_limit.map(|limit| limit.saturating_sub(began.elapsed()));
        let counter = apply(counter, time_left, Counter::time_limit).cancel_on(cancel.clone());
        let outcome = counter.on_progress(progress_line.callback()).on_warning(console::warn).run();
        drop(progress_line);
        match outcome.map_err(|error| Failure::if_stopped(error, || args.how_to_resume(n)))? {
            nqueens::Outcome::Total(count) if args.json => console::print(json::count(&count))?,
            nqueens::Outcome::Total(count) if names_sizes => {
                console::print(format!("{n} {}", count.total))?
            }
            nqueens::Outcome::Total(count) => console::print(count.total)?,
            nqueens::Outcome::Shard(shard, _) => note(&format!(
                "shard {shard} is done; `nqueens merge` on all the ledgers gives the total"
            )),
            _ => unreachable!("the library has no other outcome"),
        }
    }
    Ok(())
}

impl Args {
    /// One for each size. They are checked here if a count or a note could precede their errors.
    fn counters(&self) -> Fallible<Vec<(u32, Counter)>> {
        let mut sizes: Vec<Option<u32>> =
            self.sizes.iter().flat_map(|sizes| sizes.range.clone()).map(Some).collect();
        if sizes.len() > 1 && self.constraints.are_given() {
            return bad_input("--queens, --blocked and --board need one size, not several");
        } else if sizes.len() > 1 && (self.ledger.is_some() || !self.skip.is_empty()) {
            return bad_input("a ledger holds one size, not several");
        } else if self.shard.is_some() && self.ledger.is_none() {
            return bad_input("--shard needs --ledger FILE to record its part in");
        } else if sizes.is_empty() {
            let own = self.ledger.as_ref().filter(|path| path.exists());
            let stored = own.or(self.skip.last()).filter(|_| !self.constraints.has_file());
            let ledger = stored.map(|path| Ledgers::read(&[path])).transpose()?;
            sizes.push(ledger.map(|ledger| ledger.board().size()));
        }

        let counter = |&size| -> Fallible<(u32, Counter)> {
            let board = self.constraints.board(size)?;
            let n = board.size();
            let counter = self.method.counter(board, &self.workers).unique(self.unique);
            let counter = apply(
                apply(counter, self.ledger.as_ref(), Counter::ledger),
                self.shard,
                Counter::shard,
            );
            if sizes.len() > 1 || self.method.implies_backtracking() {
                counter.validate()?;
            }
            Ok((n, self.skip.iter().fold(counter, Counter::skip)))
        };
        sizes.iter().map(counter).collect()
    }

    fn how_to_resume(&self, n: u32) -> String {
        match &self.ledger {
            Some(path) => format!(
                "the work so far is saved in {}; run the same command to resume",
                path.display()
            ),
            None => format!(
                "stopped before n = {n} was counted; with --ledger FILE, a count can resume"
            ),
        }
    }
}
