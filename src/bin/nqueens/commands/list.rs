//! `nqueens list`

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use nqueens::internal::board_of_ledger;
use nqueens::{Board, Format, Kernel, Lister, MAX_SIZE, Queue, Turn};

use crate::failure::{Failure, Fallible, bad_input};
use crate::options::board::{Constraints, NO_BOARD};
use crate::options::run::{Given, Workers};
use crate::options::values::{self, choice};
use crate::output::console::{brief, note};
use crate::output::file::{self, Output};
use crate::output::progress::ProgressLine;
use crate::signals;

/// List the solutions in lexicographic order, or draw some at random
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nqueens list 4 --format leetcode
  nqueens list 30 --limit 3 --format algebraic
  nqueens list 8 --unique
  nqueens list 12 --fixed-by quarter-turn --unique
  nqueens list 64 --any
  nqueens list 20 --random 5 --seed 1
  nqueens list --random 5 --ledger q26.ledger
  nqueens list 14 -o 14.csv")]
pub struct Args {
    /// The board's size, from 0 to 64
    #[arg(value_parser = values::size, allow_negative_numbers = true)]
    size: Option<u32>,
    /// How to write each solution [default: as the ending of --output says, or grid]
    #[arg(short, long, value_parser = choice(Format::ALL, Format::name))]
    format: Option<Format>,
    /// The number of the first column, in the columns, csv and jsonl formats
    #[arg(long, value_name = "0|1", default_value = "0", value_parser = clap::value_parser!(u8).range(0..=1))]
    base: u8,
    /// Stop after K solutions
    #[arg(long, value_name = "K", allow_negative_numbers = true)]
    limit: Option<u64>,
    /// Print one solution as soon as possible, in no promised order
    #[arg(long, conflicts_with_all = ["limit", "unique"])]
    any: bool,
    /// Print K solutions, each drawn independently and uniformly; the board is counted first
    #[arg(long, value_name = "K", conflicts_with_all = ["limit", "any", "unique", "fixed_by"], allow_negative_numbers = true)]
    random: Option<u64>,

    /// Fix the draws of --random [default: random], or choose the solution of --any, which is not
    /// uniform
    #[arg(long, value_name = "S")]
    seed: Option<u64>,

    /// Draw from the ledgers of a finished job, or their folder, without counting again
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "random")]
    ledger: Vec<PathBuf>,

    /// Stop after this long, such as 30s, 90m or 12h, and exit with 3
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    time_limit: Option<Duration>,
    /// List only the least of each solution's rotations and reflections
    #[arg(long)]
    unique: bool,
    /// List only the solutions that this turn of the board leaves unchanged
    #[arg(long, value_name = "TURN", value_parser = choice(Turn::ALL, Turn::name))]
    fixed_by: Option<Turn>,
    /// Write to this file, which appears only once the list is complete
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The instruction set; auto picks the best that this CPU has
    #[arg(long, default_value = "auto", value_parser = choice(Kernel::ALL, Kernel::name))]
    kernel: Kernel,
    #[command(flatten)]
    workers: Workers,
    #[command(flatten)]
    constraints: Constraints,
}

pub fn run(args: Args) -> Fallible {
    let (format, board) = (args.format()?, args.board()?);
    let seed = match (args.seed, args.random) {
        (None, Some(_)) => {
            let seed = fastrand::u32(..).into();
            note(&format!("note: --seed {seed} repeats this draw"));
            Some(seed)
        }
        (seed, _) => seed,
    };
    let inputs = Vec::from_iter(
        args.constraints.file().into_iter().chain(args.ledger.iter().map(PathBuf::as_path)),
    );
    let has_said_why = board.conflict().is_some();
    let lister = args
        .ledger
        .iter()
        .fold(Lister::new(board), Lister::ledger)
        .given(args.random, Lister::random)
        .given(seed, Lister::seed)
        .on_cost(note_cost)
        .kernel(args.kernel)
        .unique(args.unique)
        .any(args.any)
        .one_based(args.base == 1)
        .given(args.limit, Lister::limit)
        .given(args.workers.threads, Lister::threads)
        .given(args.time_limit, Lister::time_limit)
        .given(args.fixed_by, Lister::fixed_by);
    let solutions = match args.output.as_deref().filter(|&path| path != "-") {
        Some(path) => {
            let mut output = Output::open(path, &inputs)?;
            let name = path.display().to_string();
            let is_draft = output.is_draft();
            let line = ProgressLine::new(&name, args.workers.quiet);
            let out = BesideBar { out: output.file(), line: (!is_draft).then_some(&line) };
            let lister = lister.given(is_draft.then(signals::stop_flag), Lister::cancel_on);
            let written = lister.on_progress(line.callback()).write(format, out);
            let state = if is_draft { "was not written" } else { "has only part of the list" };
            let written =
                written.map_err(Failure::if_stopped(format!("stopped; {name} {state}")))?;
            output.publish().map(|()| written)?
        }
        None => {
            let is_quiet = args.workers.quiet || !io::stderr().is_terminal();
            let line = ProgressLine::new("searching", is_quiet);
            let out = BesideBar { out: io::stdout(), line: Some(&line) };
            let written = lister.on_progress(line.callback()).write(format, out);
            written.map_err(Failure::if_stopped("stopped before the end of the list"))?
        }
    };
    if solutions == 0 && args.limit.or(args.random) != Some(0) && !has_said_why {
        note("note: there is no solution");
    }
    Ok(())
}

fn note_cost(time: Duration) {
    if time >= Duration::from_secs(30) {
        note(&format!("note: this draw may take very roughly {}", brief(time.as_secs_f64())));
    }
}

impl Args {
    /// The ending of a file's name is a promise to whoever opens it.
    fn format(&self) -> Fallible<Format> {
        const OTHER: [&str; 22] = [
            "npy", "npz", "parquet", "arrow", "feather", "pkl", "pickle", "pt", "h5", "hdf5",
            "mat", "rds", "sqlite", "db", "bin", "tsv", "xml", "yaml", "yml", "toml", "html",
            "fen",
        ];
        let end = self.output.as_deref().map(file::ending).unwrap_or_default();
        Ok(match (self.format, &*end) {
            (Some(format), _) => format,
            (None, "csv") => Format::Csv,
            (None, "json") => Format::Leetcode,
            (None, "jsonl" | "ndjson") => Format::Jsonl,
            (None, end) if OTHER.contains(&end) => {
                return bad_input(format!(
                    "a list cannot be written as .{end}; name the file .csv, .json, .jsonl or .txt, or give --format"
                ));
            }
            (None, _) => Format::Grid,
        })
    }

    /// A command that names no size or board takes that of its ledger.
    fn board(&self) -> Fallible<Board> {
        let board = match self.ledger.first() {
            _ if self.size.is_some() || self.constraints.are_given() => {
                self.constraints.board(self.size)?
            }
            Some(folder) if folder.is_dir() => self.finished_board(folder)?,
            Some(ledger) => board_of_ledger(ledger)?,
            None => return bad_input(NO_BOARD),
        };
        if self.random.is_some() && board.size() > MAX_SIZE && !board.is_constrained() {
            return bad_input(format!(
                "--random must count the board, which it can up to size {MAX_SIZE}; --any --seed S varies a solution without that"
            ));
        }
        Ok(board)
    }

    fn finished_board(&self, folder: &Path) -> Fallible<Board> {
        let queue = Queue::read(&self.ledger)?;
        let finished = queue.entries().into_iter().filter(|entry| entry.count().is_some());
        match &Vec::from_iter(finished.map(|entry| entry.board).unique())[..] {
            [board] => Ok(board.clone()),
            [] => bad_input(format!("{} has no finished board", folder.display())),
            boards => bad_input(format!(
                "{} has {} finished boards; name the size or board to draw from",
                folder.display(),
                boards.len()
            )),
        }
    }
}

/// Output that may share the screen with a line of progress, which its first bytes then end.
struct BesideBar<'a, W> {
    out: W,
    line: Option<&'a ProgressLine>,
}

impl<W: Write> Write for BesideBar<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(line) = self.line.take() {
            line.clear();
        }
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
