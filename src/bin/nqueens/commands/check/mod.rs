//! `nqueens check`: from lines to rows, their forms, boards, and a verdict. It shares nothing with
//! the search, so it is an independent witness.

mod boards;
mod forms;
mod lines;
mod prose;
mod rows;
mod rules;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use nqueens::Board;
use sha2::{Digest, Sha256};

use self::boards::Boards;
use self::rows::Rows;
use self::rules::{Form, Listed, breach, fault};
use crate::failure::{Failure, Fallible, bad_input};
use crate::options::board::{self, Constraints};
use crate::output::console::{self, counted, note};

/// By [`Form`].
const FORMS: [&str; 7] =
    ["columns", "digit strings", "squares", "pairs", "grids", "0/1 matrices", "FEN"];
/// The most solutions that `--distinct` remembers. It is enough for n = 16, and takes 1.3 GB.
const MOST_DISTINCT: usize = 20_000_000;

/// Check solutions as list or your own solver wrote them, and print how many are valid
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nqueens list 8 | nqueens check
  echo 1,5,8,6,3,7,2,4 | nqueens check
  python my_solver.py | nqueens check --distinct
  nqueens check answer.txt --board puzzle.txt")]
pub struct Args {
    /// The file to read, or - for stdin
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The number of the first column [default: 0 in a list that holds a 0, otherwise 1]
    #[arg(long, value_name = "0|1", value_parser = clap::value_parser!(i64).range(0..=1))]
    base: Option<i64>,
    /// Also fail if a solution is repeated; up to 20 million of them, in 1.3 GB of memory
    #[arg(long)]
    distinct: bool,
    /// Skip no heading, comment, rule or total: only blank lines
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    constraints: Constraints,
}

#[derive(Default)]
struct Tally {
    /// By size: the board that the constraints make.
    puzzles: HashMap<usize, Board>,
    forms: BTreeSet<Form>,
    /// By size: how many were read, and how many of those are valid.
    sizes: BTreeMap<usize, (u64, u64)>,
    read: u64,
    valid: u64,
    first_fault: Option<String>,
    /// By the digest of a valid solution: its line. `None` if repeats are allowed.
    seen: Option<HashMap<[u8; 16], u64>>,
}

pub fn run(args: Args) -> Fallible {
    let (file, name) = board::open_input(&args.file)?;
    let mut tally = Tally { seen: args.distinct.then(HashMap::new), ..Tally::default() };
    if args.file.as_os_str() == "-" && args.constraints.reads_stdin() {
        return bad_input("stdin cannot carry both the board and the solutions");
    }
    let visit = &mut |listed: &Listed| tally.add(listed, &args.constraints);
    let mut rows = Rows::new(Boards::new(args.base, visit), args.strict);
    let read = lines::each(file, |line, text, end| rows.take_line(line, text, end));
    let skipped = read.and_then(|()| rows.finish());
    tally.describe(&name, skipped.or_else(|cause| bad_input(format!("{name}: {cause}")))?);
    let (printed, read, valid) = (console::print(tally.valid), tally.read, tally.valid);
    let what = if args.distinct { "not valid or repeated" } else { "not valid" };
    // A closed pipe must not hide the verdict.
    let Some(fault) = tally.first_fault else { return printed };
    Err(Failure::Failed(format!("{name}: {fault}; {} of {read} {what}", read - valid)))
}

impl Tally {
    fn add(&mut self, listed: &Listed, constraints: &Constraints) -> Result<(), String> {
        if constraints.are_given() && !self.puzzles.contains_key(&listed.size) {
            let board = constraints.board_or_of_size(listed.size as u32);
            self.puzzles.insert(listed.size, board.map_err(|failure| failure.cause().to_owned())?);
        }
        let mut fault = fault(listed).or_else(|| breach(listed, self.puzzles.get(&listed.size)?));
        if fault.is_none()
            && let Some(line) = self.earlier_line(listed)?
        {
            fault = Some(format!("it repeats the solution on line {line}"));
        }
        let is_valid = u64::from(fault.is_none());
        let of_size = self.sizes.entry(listed.size).or_default();
        *of_size = (of_size.0 + 1, of_size.1 + is_valid);
        (self.read, self.valid) = (self.read + 1, self.valid + is_valid);
        self.forms.insert(listed.form);
        if let Some(fault) = fault.filter(|_| self.first_fault.is_none()) {
            self.first_fault =
                Some(format!("line {} (solution {}): {fault}", listed.line, self.read));
        }
        Ok(())
    }

    /// Remembers a valid solution, and gives the line on which it came before.
    fn earlier_line(&mut self, listed: &Listed) -> Result<Option<u64>, String> {
        let Some(seen) = &mut self.seen else { return Ok(None) };
        let mut columns = vec![[0; 4]; listed.size];
        for &(row, column) in &listed.queens {
            columns[row as usize] = (column as u32).to_le_bytes();
        }
        let digest = Sha256::digest(columns.as_flattened());
        let key = std::array::from_fn(|i| digest[i]);
        if let Some(&line) = seen.get(&key) {
            return Ok(Some(line));
        } else if seen.len() == MOST_DISTINCT || seen.try_reserve(1).is_err() {
            return Err(format!("--distinct cannot remember more than {} solutions", seen.len()));
        }
        Ok(seen.insert(key, listed.line))
    }

    fn describe(&self, name: &str, (lines, first): (u64, Vec<String>)) {
        let size = |(size, &(read, _))| format!("{} of size {size}", counted(read, "board"));
        let more = if self.sizes.len() > 12 { " and more" } else { "" };
        let sizes = Vec::from_iter(self.sizes.iter().take(12).map(size)).join(", ");
        let forms = Vec::from_iter(self.forms.iter().map(|&form| FORMS[form as usize]));
        note(&match self.read {
            0 => format!("note: {name} is empty: it holds no solution"),
            _ => format!("note: read {sizes}{more}, as {}", forms.join(" and ")),
        });
        if lines > 0 {
            let first = Vec::from_iter(first.iter().map(|line| format!("{line:?}"))).join(", ");
            let more = if lines > 3 { ", ..." } else { "" };
            note(&format!("note: skipped {}: {first}{more}", counted(lines, "line")));
        }
        let is_plain = self.first_fault.is_none() && self.puzzles.is_empty();
        for (&n, &(_, valid)) in self.sizes.iter().filter(|_| is_plain) {
            let Some(all) = nqueens::published_count(n as u32) else { continue };
            let is_all = format!("{valid} is the published count for n = {n}");
            note(&match (all == valid.into(), self.seen.is_some()) {
                (true, true) => format!("note: these are all the solutions: {is_all}"),
                (true, _) if all > 1 => {
                    format!("note: {is_all}; --distinct would rule out repeats")
                }
                (false, true) => {
                    format!("note: these are {valid} of the {all} solutions for n = {n}")
                }
                _ => continue,
            });
        }
    }
}
