//! `nqueens check`: from lines to rows, their forms, boards, and a verdict. Whether a board is a
//! solution shares nothing with the search, so it is an independent witness.

mod boards;
mod forms;
mod lines;
mod margins;
mod prose;
mod reader;
mod rules;
mod tally;
mod text;

use std::path::PathBuf;

use self::boards::Boards;
use self::reader::Reader;
use self::tally::{Tally, Wanted};
use crate::failure::{Failure, Fallible, bad_input};
use crate::options::board::{self, Constraints};
use crate::output::console::{self, counted, note};

/// Check solutions as list or your own solver wrote them, and print how many are valid
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nqueens list 8 | nqueens check
  echo 1,5,8,6,3,7,2,4 | nqueens check
  python my_solver.py | nqueens check --all --size 8
  nqueens check twelve.txt --all --unique
  nqueens check answer.txt --board puzzle.txt")]
#[command(group = clap::ArgGroup::new("compared").multiple(true))]
pub struct Args {
    /// The file to read, or - for stdin
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The size of the board; a solution of any other size is wrong
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=forms::MAX_SIZE as i64))]
    size: Option<u32>,

    /// The number of the first column [default: 0 in a list that holds a 0, otherwise 1]
    #[arg(long, value_name = "0|1", value_parser = clap::value_parser!(i64).range(0..=1))]
    base: Option<i64>,
    /// Also fail if a solution is repeated; up to 20 million of them, in 1.3 GB of memory
    #[arg(long, group = "compared")]
    distinct: bool,
    /// Also fail unless every solution is there exactly once, and name one that is missing
    #[arg(long, group = "compared")]
    all: bool,

    /// For --distinct and --all, take a solution's rotations and reflections as one
    #[arg(long, requires = "compared", conflicts_with = "Constraints")]
    unique: bool,
    /// Skip no heading, comment, rule or total: only blank lines
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    constraints: Constraints,
}

pub fn run(args: Args) -> Fallible {
    if let Some(size) = args.file.to_str().and_then(|name| name.parse::<u32>().ok())
        && !args.file.exists()
    {
        return bad_input(format!(
            "there is no file {size}; to state the size, give --size {size}"
        ));
    }
    let (file, name) = board::open_input(&args.file)?;
    if args.file == *"-" && args.constraints.file() == Some(&args.file) {
        return bad_input("stdin cannot carry both the board and the solutions");
    }
    let mut reader = Reader::default();
    reader.is_strict = args.strict;
    reader.boards.base = args.base;
    let wanted = Wanted {
        size: args.size.map(|size| size as usize),
        is_distinct: args.distinct,
        is_complete: args.all,
        is_unique: args.unique,
    };
    reader.boards.tally = Tally::new(args.constraints, wanted)?;
    reader.boards.stated_size = reader.boards.tally.stated_size();
    lines::each(file, |line, text, end| reader.take_line(line, text, end))
        .and_then(|()| {
            reader.finish().map_err(|cause| lines::at_line(reader.boards.line.max(1), cause))
        })
        .or_else(|cause| bad_input(format!("{name}: {cause}")))?;

    let (lines, first) = reader.skipped;
    let Boards { tally, form, count: read, .. } = reader.boards;
    let form = form.map_or(String::new(), |form| format!(", as {}", form.name()));
    note(&format!("note: read {}{form}", tally.sizes()));
    if lines > 0 {
        note(&format!("note: skipped {}: {first:?}", counted(lines, "line")));
    }
    let missing = match tally.completeness()? {
        None if read == 0 => tally.refute_empty_list()?,
        missing => missing,
    };
    let printed = console::print(tally.valid);
    let wrong = read - tally.valid;
    let what = if args.distinct || args.all { "not valid or repeated" } else { "not valid" };
    let fault = tally.first_fault.map(|fault| format!("{fault}; {wrong} of {read} {what}"));
    // A closed pipe must not hide the verdict.
    fault.or(missing).map_or(printed, |fault| Err(Failure::Failed(format!("{name}: {fault}"))))
}
