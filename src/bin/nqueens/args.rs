//! Options that several subcommands share, and the syntax of their values.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use nqueens::{Algorithm, Board, Counter, Kernel, MAX_SIZE, MAX_THREADS, Square};

use crate::console::note;
use crate::failure::{Failure, Fallible, bad_input};

pub fn size(text: &str) -> Result<u32, String> {
    let size = text.trim().parse().ok().filter(|&size| size <= MAX_SIZE);
    size.ok_or_else(|| format!("a size is a whole number from 0 to {MAX_SIZE}"))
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
    /// Squares on which no queen may stand, such as c3,f6
    #[arg(long, value_name = "SQUARES")]
    blocked: Vec<String>,
    /// Read a grid of Q (queen), X (blocked) and . (open) from a file, or - for stdin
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

    pub fn board(&self, size: Option<u32>) -> Fallible<Board> {
        let board = match (&self.board, size) {
            (Some(path), _) => {
                let (file, name) = open_input(path)?;
                let board = Board::read_grid(file, size)
                    .map_err(|cause| Failure::BadInput(format!("{name}: {cause}")))?;
                let none = if board.is_constrained() {
                    ""
                } else {
                    " with 0 queens and 0 blocked squares"
                };
                note(&format!("note: read {name}: {board}{none}"));
                board
            }
            (None, Some(size)) => Board::new(size)?,
            (None, None) => return bad_input("give the board's size, such as 8, or --board FILE"),
        };
        let n = board.size();
        let board =
            squares(&self.queens, n).try_fold(board, |board, square| board.with_queen(square?))?;
        let board = squares(&self.blocked, n)
            .try_fold(board, |board, square| board.with_blocked(square?))?;
        if let Some(conflict) = board.conflict() {
            note(&format!("note: there is no solution: {conflict}"));
        }
        Ok(board)
    }
}

fn squares(lists: &[String], n: u32) -> impl Iterator<Item = nqueens::Result<Square>> {
    let names = lists.iter().flat_map(|list| list.split(|c: char| c == ',' || c.is_whitespace()));
    names.filter(|name| !name.is_empty()).map(move |name| Square::from_name(name, n))
}

#[derive(clap::Args)]
#[command(next_help_heading = "Method")]
pub struct Method {
    /// How to count; auto picks the faster for the board
    #[arg(long, default_value = "auto", value_parser = choice(Algorithm::ALL, Algorithm::name))]
    algorithm: Algorithm,
    /// The instruction set; auto picks the best that this CPU has
    #[arg(long, default_value = "auto", value_parser = choice(Kernel::ALL, Kernel::name))]
    kernel: Kernel,
    /// Backtrack, with one subtree per placement of the first K rows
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
    pub fn counter(&self, board: Board, workers: &Workers) -> Counter {
        let counter = Counter::new(board).algorithm(self.algorithm).kernel(self.kernel);
        let counter = apply(counter, workers.threads, Counter::threads);
        let counter = apply(counter, self.split_rows, Counter::split_rows);
        let counter = apply(counter, self.no_symmetry.then_some(false), Counter::symmetry);
        apply(counter, self.memory, Counter::memory)
    }

    pub fn implies_backtracking(&self) -> bool {
        self.algorithm == Algorithm::Auto && (self.split_rows.is_some() || self.no_symmetry)
    }

    pub fn note_implied_algorithm(&self) {
        if self.implies_backtracking() {
            note_backtracking(if self.no_symmetry { "--no-symmetry" } else { "--split-rows" });
        }
    }
}

pub fn note_backtracking(flag: &str) {
    note(&format!(
        "note: {flag} selects the backtrack algorithm, which is much slower on large boards"
    ));
}
