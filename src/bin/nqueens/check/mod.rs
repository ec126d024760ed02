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

use sha2::{Digest, Sha256};

use self::boards::{Form, Listed};
use self::rules::Lines;
use crate::args;
use crate::console::{self, counted, note};
use crate::failure::{Failure, Fallible, bad_input};

/// The most solutions that `--distinct` remembers. It is enough for n = 16, and takes 1.3 GB.
const MOST_DISTINCT: usize = 20_000_000;

/// Check solutions as list or your own solver wrote them, and print how many are valid
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nqueens list 8 | nqueens check
  echo 1,5,8,6,3,7,2,4 | nqueens check
  python my_solver.py | nqueens check --distinct")]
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
}

#[derive(Default)]
struct Tally {
    lines: Lines,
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
    let (file, name) = args::open_input(&args.file)?;
    let mut tally = Tally { seen: args.distinct.then(HashMap::new), ..Tally::default() };
    let skipped = rows::read(file, args.base, |listed| tally.add(listed))
        .or_else(|cause| bad_input(format!("{name}: {cause}")))?;
    tally.describe(&name, skipped);
    let printed = console::print(tally.valid);
    let what = if args.distinct { "not valid or repeated" } else { "not valid" };
    // A closed pipe must not hide the verdict.
    tally.first_fault.map_or(printed, |fault| {
        Err(Failure::Failed(format!(
            "{name}: {fault}; {} of {} {what}",
            tally.read - tally.valid,
            tally.read
        )))
    })
}

impl Tally {
    fn add(&mut self, listed: &Listed) -> Result<(), String> {
        let fault = match self.lines.fault(listed) {
            None => self
                .earlier_line(listed)?
                .map(|line| format!("it repeats the solution on line {line}")),
            fault => fault,
        };
        let (is_valid, of_size) =
            (u64::from(fault.is_none()), self.sizes.entry(listed.size).or_default());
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
        listed
            .queens
            .iter()
            .for_each(|&(row, column)| columns[row as usize] = (column as u32).to_le_bytes());
        let digest = Sha256::digest(columns.as_flattened());
        let key = std::array::from_fn(|i| digest[i]);
        if let Some(&line) = seen.get(&key) {
            return Ok(Some(line));
        } else if seen.len() == MOST_DISTINCT || seen.try_reserve(1).is_err() {
            return Err(format!("--distinct cannot remember more than {} solutions", seen.len()));
        }
        Ok(seen.insert(key, listed.line))
    }

    fn describe(&self, name: &str, skipped: u64) {
        const NAMED: usize = 12;
        let form = |form: &Form| match form {
            Form::Columns => "lists of columns",
            Form::Digits => "digit strings",
            Form::Squares => "lists of squares",
            Form::Pairs => "coordinate pairs",
            Form::Grid => "grids",
            Form::Matrix => "0/1 matrices",
            Form::Fen => "FEN",
        };
        let sizes = self
            .sizes
            .iter()
            .take(NAMED)
            .map(|(size, (read, _))| format!("{} of size {size}", counted(read, "board")));
        let sizes: Vec<String> =
            sizes.chain((self.sizes.len() > NAMED).then(|| "and more".to_owned())).collect();
        note(&match self.read {
            0 => format!("note: {name} is empty: it holds no solution"),
            _ => format!(
                "note: read {}, as {}",
                sizes.join(", "),
                Vec::from_iter(self.forms.iter().map(form)).join(" and ")
            ),
        });
        if skipped > 0 {
            note(&format!(
                "note: skipped {} of headings, rules and totals",
                counted(skipped, "line")
            ));
        }
        for (&n, &(_, valid)) in self.sizes.iter().filter(|_| self.first_fault.is_none()) {
            match nqueens::published_count(n as u32)
                .map(|published| (published == valid.into(), published))
            {
                Some((true, _)) if self.seen.is_some() => note(&format!(
                    "note: these are all the solutions for n = {n}: {valid} is the published count"
                )),
                Some((true, 2..)) => note(&format!(
                    "note: {valid} is the published count for n = {n}; --distinct would show that none is repeated"
                )),
                Some((false, published)) if self.seen.is_some() => note(&format!(
                    "note: these are {valid} of the {published} solutions for n = {n}"
                )),
                _ => {}
            }
        }
    }
}
