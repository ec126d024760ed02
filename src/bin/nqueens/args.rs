//! Options that several subcommands share, and the syntax of their values.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::{Duration, Instant};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use nqueens::{
    Algorithm, Board, Counter, Filler, Kernel, MAX_CONSTRAINED_SIZE, MAX_SIZE, MAX_THREADS, Square,
};

use crate::console::{ProgressLine, note, warn};
use crate::failure::{Fallible, bad_input};
use crate::signals;

pub fn size(text: &str) -> Result<u32, String> {
    let size = text.trim().parse().ok().filter(|&size| size <= MAX_CONSTRAINED_SIZE);
    size.ok_or_else(|| format!("a size is a whole number from 0 to {MAX_SIZE}, or to {MAX_CONSTRAINED_SIZE} for a list or with constraints"))
}

/// One number, or a range such as `8..12` that includes both ends.
#[derive(Clone)]
pub struct Span<T> {
    pub range: RangeInclusive<T>,
    pub is_range: bool,
}

fn span<T: PartialOrd + Display>(
    text: &str,
    number: fn(&str) -> Result<T, String>,
) -> Result<Span<T>, String> {
    let ends = text.split_once("..=").or_else(|| text.split_once(".."));
    let (first, last) = ends.unwrap_or((text, text));
    match (number(first)?, number(last)?) {
        (first, last) if first > last => {
            Err(format!("the range runs backwards; write {last}..{first}"))
        }
        (first, last) => Ok(Span { range: first..=last, is_range: ends.is_some() }),
    }
}

pub fn sizes(text: &str) -> Result<Span<u32>, String> {
    span(text, size)
}

pub fn thread_counts(text: &str) -> Result<Span<usize>, String> {
    span(text, threads)
}

pub fn numbers<T: Clone>(spans: &[Span<T>]) -> Vec<T>
where
    RangeInclusive<T>: Iterator<Item = T>,
{
    spans.iter().flat_map(|span| span.range.clone()).collect()
}

pub fn threads(text: &str) -> Result<usize, String> {
    let threads = text.trim().parse().ok().filter(|threads| (1..=MAX_THREADS).contains(threads));
    threads.ok_or_else(|| format!("the number of threads runs from 1 to {MAX_THREADS}"))
}

pub fn positive<T: FromStr + Default + PartialOrd>(text: &str) -> Result<T, &'static str> {
    text.parse()
        .ok()
        .filter(|number| *number > T::default())
        .ok_or("expected a whole number from 1 up")
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    if text.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "M") {
        warn(&format!("in {text}, M means months; write m for minutes"));
    }
    let duration = humantime::parse_duration(text).ok().filter(|duration| !duration.is_zero());
    duration.ok_or("expected a time above zero with its unit, such as 30s, 90m or 12h")
}

/// `K`, `M` and `G` alone are binary, as schedulers mean them.
fn bytes(text: &str) -> Result<u64, &'static str> {
    let is_bare_prefix = text.ends_with(['k', 'K', 'm', 'M', 'g', 'G', 't', 'T']);
    let size: Result<bytesize::ByteSize, _> =
        format!("{text}{}", if is_bare_prefix { "iB" } else { "" }).parse();
    size.map(|size| size.0).map_err(|_| "expected a size such as 500M or 8G")
}

/// Parses one of the library's named choices, and lists them in help and completions.
pub fn choice<T>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = nqueens::Error> + Copy + Send + Sync,
{
    PossibleValuesParser::new(all.iter().map(move |&choice| name(choice)))
        .try_map(|name| name.parse::<T>())
}

/// Opens a file, or stdin for `-`. Also returns its name for messages.
pub fn open_input(path: &Path) -> Fallible<(Box<dyn Read>, String)> {
    if path == "-" {
        return Ok((Box::new(io::stdin()), "stdin".to_owned()));
    }
    match File::open(path) {
        Ok(file) => Ok((Box::new(file), path.display().to_string())),
        Err(cause) => bad_input(format!("{}: {cause}", path.display())),
    }
}

/// Calls the builder's method if the option was given.
pub fn apply<B, T>(builder: B, option: Option<T>, set: impl FnOnce(B, T) -> B) -> B {
    match option {
        Some(value) => set(builder, value),
        None => builder,
    }
}

#[derive(clap::Args)]
pub struct Workers {
    /// Worker threads [default: one per available CPU]
    #[arg(short, long, value_name = "T", value_parser = threads, allow_negative_numbers = true)]
    pub threads: Option<usize>,
    /// Show no progress
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Constraints")]
pub struct Constraints {
    /// Queens that are already placed, such as b4,d5
    #[arg(long, value_name = "SQUARES")]
    queens: Vec<String>,
    /// Squares on which no queen may stand, such as c3,f6, or lines of them, such as a1-h8
    #[arg(long, value_name = "SQUARES")]
    blocked: Vec<String>,
    /// Read a grid of Q (queen), X (blocked) and . (open), or CSPLib 79 or 80 parameters, from a file, or - for stdin
    #[arg(long, value_name = "FILE")]
    board: Option<PathBuf>,
}

impl Constraints {
    pub fn are_given(&self) -> bool {
        self.has_file() || !self.queens.is_empty() || !self.blocked.is_empty()
    }

    pub fn has_file(&self) -> bool {
        self.board.is_some()
    }

    pub fn reads_stdin(&self) -> bool {
        self.board.as_ref().is_some_and(|path| path == "-")
    }

    /// The board of the file, or of this size if the file or the squares leave that open.
    pub fn board_or_of_size(&self, size: u32) -> Fallible<Board> {
        let is_sized = self.board.as_ref().is_some_and(|path| {
            !path.is_file()
                || File::open(path).is_ok_and(|file| Board::read(file, None, |_| {}).is_ok())
        });
        self.board((!is_sized).then_some(size))
    }

    pub fn board(&self, size: Option<u32>) -> Fallible<Board> {
        let (n, read) = match (&self.board, size) {
            (Some(path), _) => {
                let (board, name) = read_board(path, size)?;
                let none = if board.is_constrained() {
                    ""
                } else {
                    " with 0 queens and 0 blocked squares"
                };
                note(&format!("note: read {name}: {board}{none}"));
                (board.size(), Some(board))
            }
            (None, Some(size)) => (size, None),
            (None, None) => return bad_input("give the board's size, such as 8, or --board FILE"),
        };
        let queens = names(&self.queens)
            .map(|name| Square::from_name(name, n))
            .collect::<Result<Vec<_>, _>>()?;
        let lines = names(&self.blocked)
            .map(|line| Square::from_line(line, n))
            .collect::<Result<Vec<_>, _>>()?;
        let queens = read.iter().flat_map(Board::queens).chain(queens);
        let board = Board::constrained(
            n,
            queens,
            read.iter().flat_map(Board::blocked).chain(lines.concat()),
        )?;
        if let Some(conflict) = board.conflict() {
            note(&format!("note: there is no solution: {conflict}"));
        }
        Ok(board)
    }
}

/// Also returns the file's name for messages.
pub fn read_board(path: &Path, size: Option<u32>) -> Fallible<(Board, String)> {
    let (file, name) = open_input(path)?;
    match Board::read(file, size, |warning| warn(&format!("{name}: {warning}"))) {
        Ok(board) => Ok((board, name)),
        Err(cause) => bad_input(format!("{name}: {cause}")),
    }
}

fn names(lists: &[String]) -> impl Iterator<Item = &str> {
    let names = lists.iter().flat_map(|list| list.split(|c: char| c == ',' || c.is_whitespace()));
    names.filter(|name| !name.is_empty())
}

#[derive(clap::Args)]
#[command(next_help_heading = "Method")]
pub struct Method {
    /// How to count; auto picks the fastest for the board
    #[arg(long, default_value = "auto", value_parser = choice(Algorithm::ALL, Algorithm::name))]
    algorithm: Algorithm,
    /// The instruction set; auto picks the best that this CPU has
    #[arg(long, default_value = "auto", value_parser = choice(Kernel::ALL, Kernel::name))]
    kernel: Kernel,
    /// For tests and benchmarks: how the color split fills its tables
    #[arg(long, hide = true, value_parser = choice(Filler::ALL, Filler::name))]
    filler: Option<Filler>,
    /// Backtrack, with one subtree per placement of the first K rows; for sparse, K branchings
    #[arg(long, value_name = "K", allow_negative_numbers = true)]
    split_rows: Option<u32>,
    /// Backtrack without halving the work by mirror symmetry
    #[arg(long)]
    no_symmetry: bool,
    /// Fit the work in this much memory, such as 500M or 8G [default: what is free]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    memory: Option<u64>,
}

impl Method {
    /// The counter with those of the options that were given.
    pub fn apply(&self, counter: Counter, workers: &Workers) -> Counter {
        let algorithm = Some(self.algorithm).filter(|&algorithm| algorithm != Algorithm::Auto);
        let counter = apply(counter.kernel(self.kernel), algorithm, Counter::algorithm);
        let counter = apply(counter, workers.threads, Counter::threads);
        let counter = apply(counter, self.filler, Counter::filler);
        let counter = apply(counter, self.split_rows, Counter::split_rows);
        let counter = apply(counter, self.no_symmetry.then_some(false), Counter::symmetry);
        apply(counter, self.memory, Counter::memory)
    }

    /// Whether the options alone have steered `auto` to backtracking.
    pub fn implies_backtracking(&self, counter: &Counter) -> bool {
        self.algorithm == Algorithm::Auto && counter.implied_algorithm() == Algorithm::Backtrack
    }

    pub fn note_implied_algorithm(&self, counter: &Counter) {
        if self.implies_backtracking(counter) {
            note_backtracking(if self.no_symmetry { "--no-symmetry" } else { "--split-rows" });
        }
    }

    pub fn has_split_rows(&self) -> bool {
        self.split_rows.is_some()
    }
}

/// A time limit for several runs together.
#[derive(Clone, Copy)]
pub struct Deadline(Option<Duration>, Instant);

impl Deadline {
    pub fn after(limit: Option<Duration>) -> Self {
        Self(limit, Instant::now())
    }

    pub fn left(self) -> Option<Duration> {
        self.0.map(|limit| limit.saturating_sub(self.1.elapsed()))
    }

    /// The counter with the time that is left, the signals' flag, and a line of progress.
    pub fn watch(self, counter: Counter, progress_line: &ProgressLine) -> Counter {
        let counter =
            apply(counter, self.left(), Counter::time_limit).cancel_on(signals::stop_flag());
        counter.on_progress(progress_line.callback()).on_warning(warn)
    }
}

pub fn note_backtracking(flag: &str) {
    note(&format!(
        "note: {flag} selects the backtrack algorithm, which is much slower on large boards"
    ));
}
