//! `nqueens check`. It uses nothing from the library, so it is an independent witness.

mod read;

use std::path::PathBuf;

use read::{Listed, Spelling};

use crate::failure::{Failure, Fallible};
use crate::{args, console};

/// Check solutions in any format that list writes, and print how many are valid
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nqueens list 8 | nqueens check
  echo 1,5,8,6,3,7,2,4 | nqueens check")]
pub struct Args {
    /// The file to read, or - for stdin
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The number of the first column [default: 0 in a list that holds a 0, otherwise 1]
    #[arg(long, value_name = "0|1", value_parser = clap::value_parser!(i64).range(0..=1))]
    base: Option<i64>,
}

pub fn run(args: Args) -> Fallible {
    let (file, name) = args::open_input(&args.file)?;
    let (mut valid, mut invalid, mut first_fault) = (0_u64, 0_u64, None);
    let mut lines = Lines::default();
    let read = read::solutions(file, |solution| match lines.fault(solution, args.base) {
        None => valid += 1,
        Some(fault) => {
            first_fault.get_or_insert(format!(
                "{name}: line {} (solution {}): {fault}",
                solution.line,
                valid + 1
            ));
            invalid += 1;
        }
    });
    match (first_fault, read) {
        (None, Ok(())) => console::print(valid),
        (None, Err(cause)) => Err(Failure::BadInput(format!("{name}: {cause}"))),
        (Some(fault), Err(cause)) => Err(Failure::Failed(format!("{fault}; further on, {cause}"))),
        (Some(fault), Ok(())) => {
            // A closed pipe must not hide the verdict.
            let _ = console::print(valid);
            Err(Failure::Failed(format!("{fault}; {invalid} of {} not valid", valid + invalid)))
        }
    }
}

/// By direction and line: the queen that stands on it.
#[derive(Default)]
struct Lines(Vec<Option<(i64, i64)>>);

impl Lines {
    /// What keeps this from being a solution, if anything does.
    fn fault(&mut self, solution: &Listed, base: Option<i64>) -> Option<String> {
        let n = solution.size as i64;
        let base = match solution.spelling {
            Spelling::Numbers => {
                base.unwrap_or(i64::from(solution.queens.iter().all(|&(_, column)| column != 0)))
            }
            _ => 0,
        };
        self.0.clear();
        self.0.resize(8 * solution.size, None);
        for &(row, written) in &solution.queens {
            let column = written.saturating_sub(base);
            if !(0..n).contains(&column) || !(0..n).contains(&row) {
                return Some(match solution.spelling {
                    Spelling::Numbers => format!(
                        "column {written} is off the board, whose columns run from {base} to {}",
                        n - 1 + base
                    ),
                    _ => format!("{} is off the {n} by {n} board", name(n, (row, column))),
                });
            }
            let lines = [
                (row, "row"),
                (column, "column"),
                (row + column, "diagonal"),
                (n + row - column, "diagonal"),
            ];
            for (direction, (line, what)) in lines.into_iter().enumerate() {
                if let Some(other) = self.0[4 * line as usize + direction].replace((row, column)) {
                    let (first, second) = (name(n, other), name(n, (row, column)));
                    let rows = format!("rows {} and {}", other.0 + base, row + base);
                    return Some(format!(
                        "the queens on {first} and {second} ({rows}) attack each other along a {what}"
                    ));
                }
            }
        }
        (solution.queens.len() != solution.size)
            .then(|| format!("{} queens on a board of size {n}", solution.queens.len()))
    }
}

/// The chess name of a square.
fn name(n: i64, (row, column): (i64, i64)) -> String {
    let rests = std::iter::successors(Some(column), |&rest| (rest >= 26).then_some(rest / 26 - 1));
    let letters: Vec<char> = rests.map(|rest| char::from(b'a' + (rest % 26) as u8)).collect();
    format!("{}{}", letters.iter().rev().collect::<String>(), n - row)
}
