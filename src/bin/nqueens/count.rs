//! `nqueens count`

use std::path::{Path, PathBuf};
use std::time::Duration;

use nqueens::{Board, Counter, Deal, MAX_SIZE, Outcome, Shard, Turn};
use serde::Serialize;

use crate::args::{self, Constraints, Deadline, Method, Span, Workers, apply, choice};
use crate::console::{self, ProgressLine, counted, note};
use crate::failure::{Failure, Fallible, bad_input};
use crate::json::{self, Both, CountFields};
use crate::signals;

/// Count the solutions
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nqueens count 16
  nqueens count 8..12 14                One \"n count\" line per size
  nqueens count 12 --unique
  nqueens count 20 --blocked c3,f6
  nqueens count --boards *.param        One \"count file\" line per board
  nqueens count 25 --ledger q25.ledger --time-limit 12h
  nqueens count 20..25 --ledger-dir runs --time-limit 12h
  nqueens count 26 --ledger q26-3.ledger --shard 3/64")]
pub struct Args {
    /// Board sizes from 0 to 32 (64 with constraints), or ranges such as 8..12, which include both ends
    #[arg(value_name = "SIZE", value_parser = args::sizes, value_delimiter = ',', allow_negative_numbers = true)]
    sizes: Vec<Span<u32>>,
    /// Count a solution and its rotations and reflections as one
    #[arg(long)]
    unique: bool,
    /// Count only the solutions that this turn of the board leaves unchanged
    #[arg(long, value_name = "TURN", value_parser = choice(Turn::ALL, Turn::name))]
    #[arg(conflicts_with_all = ["unique", "boards", "ledger", "ledger_dir", "shard", "skip", "Method"])]
    fixed_by: Option<Turn>,
    /// Print one JSON object per count
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    workers: Workers,
    #[command(flatten)]
    constraints: Constraints,
    /// Count each of these board files
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = "Constraints")]
    #[arg(conflicts_with_all = ["unique", "board", "queens", "blocked", "ledger", "ledger_dir", "shard", "skip"])]
    boards: Vec<PathBuf>,
    #[command(flatten)]
    method: Method,
    /// Record finished work in this file, and resume from it
    #[arg(long, value_name = "FILE", help_heading = "Long runs")]
    ledger: Option<PathBuf>,
    /// Keep a ledger for each size in this folder, and resume from them
    #[arg(long, value_name = "FOLDER", conflicts_with = "ledger", help_heading = "Long runs")]
    ledger_dir: Option<PathBuf>,
    /// Stop after this long in all, such as 30s, 90m or 12h, and exit with 3
    #[arg(long, value_name = "TIME", value_parser = args::duration, help_heading = "Long runs")]
    time_limit: Option<Duration>,
    /// Run only part I of K, counting from 0; needs --ledger or --ledger-dir
    #[arg(long, value_name = "I/K", help_heading = "Long runs")]
    shard: Option<Shard>,
    /// From n = 25: deal blocks, which are faster, or rings [default: as the job's other ledgers, or blocks]
    #[arg(long, value_parser = choice(Deal::ALL, Deal::name), requires = "shard", help_heading = "Long runs")]
    deal: Option<Deal>,
    /// Leave out what these ledgers have finished
    #[arg(long, value_name = "LEDGER", num_args = 1.., help_heading = "Long runs")]
    skip: Vec<PathBuf>,
    /// Check the options and the ledgers, and count nothing
    #[arg(long, conflicts_with = "boards", help_heading = "Long runs")]
    dry_run: bool,
}

pub fn run(args: Args) -> Fallible {
    let deadline = Deadline::after(args.time_limit);
    if !args.boards.is_empty() {
        return args.count_boards(deadline);
    }
    // A board may be awaited on stdin, and that wait must end with a plain Ctrl-C.
    if !args.constraints.has_file() {
        signals::stop_flag();
    }
    let counters = args.counters(deadline)?;
    if args.dry_run {
        return Ok(());
    } else if let Some(folder) = &args.ledger_dir {
        std::fs::create_dir_all(folder)
            .or_else(|cause| bad_input(format!("cannot create {}: {cause}", folder.display())))?;
    }
    args.method.note_implied_algorithm(&counters[0]);
    let names_sizes = args.sizes.len() > 1 || args.sizes.iter().any(|sizes| sizes.is_range);
    for counter in counters {
        let n = counter.board().size();
        let progress_line = ProgressLine::new(format!("n = {n}"), args.workers.quiet);
        let counter = deadline.watch(counter, &progress_line);
        let outcome = args
            .fixed_by
            .map_or_else(|| counter.run(), |turn| counter.count_fixed_by(turn).map(Outcome::Total));
        drop(progress_line);
        match outcome
            .map_err(|error| Failure::if_stopped(error, || args.how_to_resume(n, names_sizes)))?
        {
            Outcome::Total(count) => {
                console::note_checks(&count);
                match (args.json, names_sizes) {
                    (true, _) => json::print(CountFields::from(&count))?,
                    (_, true) => console::print(format!("{n} {}", count.total))?,
                    (_, false) => console::print(count.total)?,
                }
            }
            Outcome::Shard(shard, _) => {
                let of = if names_sizes { format!(" of n = {n}") } else { String::new() };
                note(&format!(
                    "shard {shard}{of} is done; `nqueens merge` on all the ledgers gives the total"
                ));
            }
            _ => unreachable!("the library has no other outcome"),
        }
    }
    Ok(())
}

impl Args {
    /// One for each size. They are checked here if a count or a note could precede their errors.
    fn counters(&self, deadline: Deadline) -> Fallible<Vec<Counter>> {
        let sizes = args::numbers(&self.sizes);
        if sizes.len() > 1 && self.constraints.are_given() {
            return bad_input("--queens, --blocked and --board need one size, not several");
        } else if sizes.len() > 1 && (self.ledger.is_some() || !self.skip.is_empty()) {
            return bad_input(
                "a ledger holds one size, not several; --ledger-dir FOLDER keeps one for each",
            );
        } else if self.shard.is_some() && self.ledger.is_none() && self.ledger_dir.is_none() {
            return bad_input(
                "--shard needs --ledger FILE or --ledger-dir FOLDER to record its part in",
            );
        }
        let boards = match sizes[..] {
            [] | [_] => vec![self.board(sizes.first().copied())?],
            _ => sizes.iter().map(|&n| Board::new(n)).collect::<Result<_, _>>()?,
        };
        let counters: Vec<Counter> = boards.into_iter().map(|board| self.counter(board)).collect();
        // Planning a large size takes seconds, and only a split depth can suit the least but not that.
        let least = counters.iter().min_by_key(|counter| counter.board().size());
        for counter in &counters {
            let is_least = least.is_some_and(|least| std::ptr::eq(least, counter));
            let is_early = counters.len() > 1
                || self.ledger_dir.is_some()
                || self.method.implies_backtracking(counter);
            if self.dry_run
                || is_early && self.fixed_by.is_none() && (is_least || self.method.has_split_rows())
            {
                apply(counter.clone(), deadline.left(), Counter::time_limit)
                    .cancel_on(signals::stop_flag())
                    .validate()?;
            }
        }
        Ok(counters)
    }

    /// A ledger supplies a size that was not given, and the board of a size that cannot be empty.
    fn board(&self, size: Option<u32>) -> Fallible<Board> {
        let stored = self.ledger.as_ref().filter(|path| path.exists()).or(self.skip.last());
        let is_needed = !self.constraints.has_file()
            && size.is_none_or(|size| size > MAX_SIZE && !self.constraints.are_given());
        let Some(stored) = stored.filter(|_| is_needed).map(Counter::resume).transpose()? else {
            return self.constraints.board(size);
        };
        match size.unwrap_or(stored.board().size()) {
            n if n > MAX_SIZE && n == stored.board().size() && !self.constraints.are_given() => {
                Ok(stored.board().clone())
            }
            n => self.constraints.board(Some(n)),
        }
    }

    fn counter(&self, board: Board) -> Counter {
        let ledger = self.ledger_of(board.size());
        let counter = self.method.counter(board, &self.workers).unique(self.unique);
        let counter = counter.exact_board(self.constraints.has_file() || self.ledger_dir.is_some());
        let counter = apply(apply(counter, ledger, Counter::ledger), self.shard, Counter::shard);
        self.skip.iter().fold(apply(counter, self.deal, Counter::deal), Counter::skip)
    }

    fn ledger_of(&self, n: u32) -> Option<PathBuf> {
        let shard = self.shard.filter(|&shard| shard != Shard::WHOLE);
        let part = shard.map_or(String::new(), |shard| {
            format!("-shard-{}-of-{}", shard.index(), shard.count())
        });
        self.ledger
            .clone()
            .or(self.ledger_dir.as_ref().map(|folder| folder.join(format!("q{n}{part}.ledger"))))
    }

    fn how_to_resume(&self, n: u32, is_queue: bool) -> String {
        let stopped = format!("stopped before n = {n} was counted");
        match self.ledger_of(n) {
            Some(path) if path.exists() => format!(
                "the work so far is saved in {}; run the same command to resume",
                path.display()
            ),
            Some(_) => format!("{stopped}; run the same command to resume"),
            None if self.fixed_by.is_some() => stopped,
            None if is_queue => format!("{stopped}; with --ledger-dir FOLDER, a queue can resume"),
            None => format!("{stopped}; with --ledger FILE, a count can resume"),
        }
    }

    /// Each board in turn gets all the threads.
    fn count_boards(&self, deadline: Deadline) -> Fallible {
        let size = match args::numbers(&self.sizes)[..] {
            [] => None,
            [size] => Some(size),
            _ => return bad_input("--boards takes at most one size"),
        };
        let mut bad = 0;
        for path in &self.boards {
            match self.count_board(path, size, deadline) {
                Err(failure @ Failure::BadInput(_)) => {
                    console::report(&failure);
                    bad += 1;
                }
                Err(Failure::ClosedPipe) if bad > 0 => break,
                counted => counted?,
            }
        }
        if bad > 0 {
            bad_input(format!(
                "{bad} of {} could not be counted",
                counted(self.boards.len(), "board")
            ))
        } else {
            Ok(())
        }
    }

    fn count_board(&self, path: &Path, size: Option<u32>, deadline: Deadline) -> Fallible {
        #[derive(Serialize)]
        struct Named<'a> {
            file: &'a str,
        }

        let (board, name) = (args::read_board(path, size)?.0, console::file_name(path));
        let progress_line = ProgressLine::new(&name, self.workers.quiet);
        let counter = deadline.watch(self.counter(board), &progress_line);
        let count = if deadline.left() == Some(Duration::ZERO) {
            Err(nqueens::Error::Stopped)
        } else {
            counter.count()
        };
        drop(progress_line);
        let count = count.map_err(|error| {
            match Failure::if_stopped(error, || format!("stopped before {name} was counted")) {
                Failure::BadInput(cause) => Failure::BadInput(format!("{name}: {cause}")),
                other => other,
            }
        })?;
        match self.json {
            true => json::print(Both {
                first: CountFields::from(&count),
                then: Named { file: &path.to_string_lossy() },
            }),
            false => console::print(format!("{} {name}", count.total)),
        }
    }
}
