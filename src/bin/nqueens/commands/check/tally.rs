//! The verdict on all boards together: their faults, repeats, and whether any is missing.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use nqueens::{Board, Counter, Error, Lister, published_count};
use sha2::{Digest, Sha256};

use super::rules::{Listed, breach};
use crate::failure::{Failure, Fallible, bad_input};
use crate::options::board::Constraints;
use crate::output::console::{counted, note, some_of};

/// The most solutions that are remembered. It is enough for n = 16, and takes 1.3 GB.
const MOST_DISTINCT: usize = 20_000_000;
/// The longest that a total may take to count: for `--all`, and for a mere note.
const PATIENCE: [Duration; 2] = [Duration::from_secs(60), Duration::from_millis(200)];

#[derive(Default)]
pub struct Tally {
    constraints: Constraints,
    wants_all: bool,
    /// By size: the board that the constraints make, how many were read, and how many are valid.
    sizes: BTreeMap<usize, (Option<Board>, u64, u64)>,
    pub valid: u64,
    pub first_fault: Option<String>,
    /// That of the first valid solution.
    base: Option<i64>,
    /// By the digest of a valid solution: its line. `None` if repeats are allowed.
    seen: Option<HashMap<[u8; 16], u64>>,
}

fn digest(size: usize, queens: impl Iterator<Item = (usize, u32)>) -> [u8; 16] {
    let mut columns = vec![[0; 4]; size];
    queens.for_each(|(row, column)| columns[row] = column.to_le_bytes());
    let digest = Sha256::digest(columns.as_flattened());
    std::array::from_fn(|i| digest[i])
}

impl Tally {
    pub fn new(constraints: Constraints, is_distinct: bool, wants_all: bool) -> Self {
        let seen = (is_distinct || wants_all).then(HashMap::new);
        Self { constraints, wants_all, seen, ..Self::default() }
    }

    pub fn add(
        &mut self,
        listed @ &Listed { size, line, base, .. }: &Listed,
        fault: Option<String>,
    ) -> Result<(), String> {
        if !self.sizes.contains_key(&size) {
            let puzzle = self
                .constraints
                .are_given()
                .then(|| self.constraints.board_or_of_size(size as u32));
            let puzzle = puzzle.transpose().map_err(|failure| failure.cause().to_owned())?;
            let is_vast =
                published_count(size as u32).is_none_or(|all| all > MOST_DISTINCT as u128);
            if self.wants_all && is_vast && !puzzle.as_ref().is_some_and(Board::is_constrained) {
                return Err(format!(
                    "--all takes up to {MOST_DISTINCT} solutions, and n = {size} has more"
                ));
            }
            self.sizes.insert(size, (puzzle, 0, 0));
        }
        let (puzzle, read, valid) = self.sizes.entry(size).or_default();
        let mut fault = fault.or_else(|| breach(listed, puzzle.as_ref()?));
        if fault.is_none() && *self.base.get_or_insert(base) != base {
            return Err(format!("this counts from {base}, unlike the first solution; give --base"));
        } else if let Some(seen) = self.seen.as_mut().filter(|_| fault.is_none()) {
            if seen.len() == MOST_DISTINCT || seen.try_reserve(1).is_err() {
                return Err(format!("no more than {} solutions can be remembered", seen.len()));
            }
            let queens = listed.queens.iter().map(|&(row, column)| (row as usize, column as u32));
            let earlier = seen.insert(digest(size, queens), line);
            fault = earlier.map(|line| format!("it repeats the solution on line {line}"));
        }
        *read += 1;
        match fault {
            None => {
                *valid += 1;
                self.valid += 1;
            }
            Some(fault) => {
                let first = || format!("line {line} (solution {}): {fault}", self.valid + 1);
                self.first_fault.get_or_insert_with(first);
            }
        }
        Ok(())
    }

    pub fn sizes(&self) -> String {
        let each = self
            .sizes
            .iter()
            .map(|(n, (_, read, _))| format!("{} of size {n}", counted(read, "board")));
        if self.sizes.is_empty() { "an empty list".to_owned() } else { some_of(each, 12, ", ") }
    }

    /// Notes how many of its solutions a size has here. For `--all`, it names one that is missing.
    pub fn completeness(&mut self) -> Fallible<Option<String>> {
        if self.wants_all && self.sizes.is_empty() {
            if self.constraints.file().is_none() {
                return bad_input("an empty list shows no size; give --board");
            }
            let board = self.constraints.board(None)?;
            self.sizes.insert(board.size() as usize, (Some(board), 0, 0));
        }
        for (&n, (puzzle, _, valid)) in
            self.sizes.iter().filter(|_| self.wants_all || self.sizes.len() == 1)
        {
            let Some(board) = puzzle.clone().or(Board::new(n as u32).ok()) else { continue };
            let Some(total) = self.total(&board)? else { continue };
            let unless =
                if self.seen.is_none() && *valid > 1 { ", unless some are repeats" } else { "" };
            note(&format!("note: these are {valid} of the {total} solutions for {board}{unless}"));
            if self.wants_all && total != (*valid).into() {
                let columns = self.missing(&board)?.join(" ");
                return Ok(Some(format!(
                    "a solution for {board} is missing: its columns are {columns}"
                )));
            }
        }
        Ok(None)
    }

    /// `None` if it is only for a note, and would take too long.
    fn total(&self, board: &Board) -> Fallible<Option<u128>> {
        if !self.wants_all && !board.is_constrained() {
            return Ok(published_count(board.size()));
        }
        match Counter::new(board.clone()).time_limit(PATIENCE[usize::from(!self.wants_all)]).count()
        {
            Err(_) if !self.wants_all => Ok(None),
            Err(Error::Stopped) => bad_input(format!("--all cannot count {board} in a minute")),
            count => Ok(Some(count?.total)),
        }
    }

    /// The columns of the first solution that was not read.
    fn missing(&self, board: &Board) -> Fallible<Vec<String>> {
        for solution in Lister::new(board.clone()).iter() {
            let columns = Vec::from_iter(solution?.columns());
            let digest = digest(columns.len(), columns.iter().copied().enumerate());
            if self.seen.as_ref().is_some_and(|seen| !seen.contains_key(&digest)) {
                let number = |column| (i64::from(column) + self.base.unwrap_or(0)).to_string();
                return Ok(columns.into_iter().map(number).collect());
            }
        }
        Err(Failure::Failed(format!("the count and the list of {board} disagree")))
    }
}
