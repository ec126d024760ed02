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
const PATIENCE: Duration = Duration::from_secs(60);
const PATIENCE_FOR_NOTE: Duration = Duration::from_millis(200);

/// What a list must be, beyond valid.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub size: Option<usize>,
    pub is_distinct: bool,
    pub is_complete: bool,
    /// Whether a solution's rotations and reflections are the same solution.
    pub is_unique: bool,
}

#[derive(Default)]
pub struct Tally {
    constraints: Constraints,
    wanted: Wanted,
    /// By size: the board that the constraints make, how many were read, and how many are valid.
    sizes: BTreeMap<usize, (Option<Board>, u64, u64)>,
    pub valid: u64,
    pub first_fault: Option<String>,
    /// That of the first valid solution.
    base: Option<i64>,
    /// By the digest of a valid solution: its line. `None` if repeats are allowed.
    seen: Option<HashMap<[u8; 16], u64>>,
}

/// Of a solution, or with `is_unique` of the least of its rotations and reflections.
fn digest(
    size: usize,
    queens: impl Iterator<Item = (usize, usize)> + Clone,
    is_unique: bool,
) -> [u8; 16] {
    let image = |symmetry: u32| {
        let flip = |line: usize, bit: u32| if symmetry & bit == 0 { line } else { size - 1 - line };
        let mut columns = vec![[0; 4]; size];
        for (row, column) in queens.clone().map(|(row, column)| (flip(row, 1), flip(column, 2))) {
            let (row, column) = if symmetry & 4 == 0 { (row, column) } else { (column, row) };
            columns[row] = (column as u32).to_be_bytes();
        }
        columns
    };
    let least = (0..if is_unique { 8 } else { 1 }).map(image).min().unwrap_or_default();
    let digest = Sha256::digest(least.as_flattened());
    std::array::from_fn(|i| digest[i])
}

impl Tally {
    /// A size that is stated, or that a board file has, holds for every board.
    pub fn new(constraints: Constraints, mut wanted: Wanted) -> Fallible<Self> {
        let stated = wanted.size.map(|size| size as u32);
        let is_known = constraints.are_given() && stated.is_some() || constraints.has_size();
        let puzzle = is_known.then(|| constraints.board(stated)).transpose()?;
        wanted.size = wanted.size.or(puzzle.as_ref().map(|board| board.size() as usize));
        let seen = (wanted.is_distinct || wanted.is_complete).then(HashMap::new);
        let mut tally = Self { constraints, wanted, seen, ..Self::default() };
        if let Some(size) = wanted.size {
            tally.begin_size(size, puzzle).or_else(bad_input)?;
        }
        Ok(tally)
    }

    pub fn stated_size(&self) -> Option<usize> {
        self.wanted.size
    }

    /// Whether all solutions are asked for, and there are none.
    pub fn wants_nothing(&self) -> bool {
        let has_none = |board: Board| self.total(&board).is_ok_and(|total| total == Some(0));
        self.wanted.is_complete && self.stated_board().is_some_and(has_none)
    }

    fn stated_board(&self) -> Option<Board> {
        let (&n, (puzzle, ..)) = self.sizes.get_key_value(&self.wanted.size?)?;
        puzzle.clone().or(Board::constrained(n as u32, [], []).ok())
    }

    /// An empty list claims that there is no solution. If a stated board has one, this says so.
    pub fn refute_empty_list(&self) -> Fallible<Option<String>> {
        let Some(n) = self.wanted.size else { return Ok(None) };
        let has_solution = match self.stated_board().filter(Board::is_constrained) {
            None => !matches!(n, 2 | 3),
            Some(board) => match Lister::new(board.clone()).any(true).time_limit(PATIENCE).boards()
            {
                Err(Error::Stopped) => {
                    return bad_input(format!(
                        "cannot tell in a minute whether {board} has a solution"
                    ));
                }
                found => !found?.is_empty(),
            },
        };
        Ok(has_solution
            .then(|| format!("the list is empty, but this board of size {n} has a solution")))
    }

    fn begin_size(&mut self, size: usize, puzzle: Option<Board>) -> Result<(), String> {
        let class = if self.wanted.is_unique { 8 } else { 1 };
        let is_vast =
            published_count(size as u32).is_none_or(|all| all / class > MOST_DISTINCT as u128);
        if self.wanted.is_complete && is_vast && !puzzle.as_ref().is_some_and(Board::is_constrained)
        {
            return Err(format!(
                "--all takes up to {MOST_DISTINCT} solutions, and n = {size} has more"
            ));
        }
        self.sizes.insert(size, (puzzle, 0, 0));
        Ok(())
    }

    pub fn add(
        &mut self,
        listed @ &Listed { size, line, base, .. }: &Listed,
        fault: Option<String>,
    ) -> Result<(), String> {
        if self.wanted.size.is_none() && !self.sizes.contains_key(&size) {
            let puzzle =
                self.constraints.are_given().then(|| self.constraints.board(Some(size as u32)));
            self.begin_size(
                size,
                puzzle.transpose().map_err(|failure| failure.cause().to_owned())?,
            )?;
        }
        let (puzzle, read, valid) = self.sizes.entry(size).or_default();
        let mut fault = match self.wanted.size {
            Some(stated) if stated != size => {
                Some(format!("it has size {size}, but the board has size {stated}"))
            }
            _ => fault.or_else(|| breach(listed, puzzle.as_ref()?)),
        };
        if fault.is_none() && *self.base.get_or_insert(base) != base {
            return Err(format!("this counts from {base}, unlike the first solution; give --base"));
        } else if fault.is_none()
            && let Some(seen) = &mut self.seen
        {
            if seen.len() == MOST_DISTINCT || seen.try_reserve(1).is_err() {
                return Err(format!("no more than {} solutions can be remembered", seen.len()));
            }
            let queens = listed.queens.iter().map(|&(row, column)| (row as usize, column as usize));
            let earlier = seen.insert(digest(size, queens, self.wanted.is_unique), line);
            let how =
                if self.wanted.is_unique { ", or is a rotation or reflection of it" } else { "" };
            fault = earlier.map(|line| format!("it repeats the solution on line {line}{how}"));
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
        let read = self.sizes.iter().filter(|(_, (_, read, _))| *read > 0);
        let each = Vec::from_iter(
            read.map(|(n, (_, read, _))| format!("{} of size {n}", counted(read, "board"))),
        );
        if each.is_empty() { "an empty list".to_owned() } else { some_of(each, 12, ", ") }
    }

    /// Notes how many of its solutions a size has here. For `--all`, it names one that is missing.
    pub fn completeness(&self) -> Fallible<Option<String>> {
        if (self.wanted.is_complete || self.constraints.are_given()) && self.sizes.is_empty() {
            return bad_input("an empty list shows no size; give --size or --board");
        }
        for (&n, (puzzle, _, valid)) in &self.sizes {
            let is_told = self
                .wanted
                .size
                .map_or(self.wanted.is_complete || self.sizes.len() == 1, |size| size == n);
            if !is_told {
                continue;
            }
            let Some(board) = puzzle.clone().or(Board::new(n as u32).ok()) else { continue };
            let Some(total) = self.total(&board)? else { continue };
            let unless =
                if self.seen.is_none() && *valid > 1 { ", unless some are repeats" } else { "" };
            let kind = if self.wanted.is_unique { " unique" } else { "" };
            note(&format!(
                "note: these are {valid} of the {total}{kind} solutions for {board}{unless}"
            ));
            if self.wanted.is_complete && total != (*valid).into() {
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
        if !self.wanted.is_complete && !self.wanted.is_unique && !board.is_constrained() {
            return Ok(published_count(board.size()));
        }
        let patience = if self.wanted.is_complete { PATIENCE } else { PATIENCE_FOR_NOTE };
        match Counter::new(board.clone()).unique(self.wanted.is_unique).time_limit(patience).count()
        {
            Err(_) if !self.wanted.is_complete => Ok(None),
            Err(Error::Stopped) => bad_input(format!("--all cannot count {board} in a minute")),
            count => Ok(Some(count?.total)),
        }
    }

    /// The columns of the first solution that was not read.
    fn missing(&self, board: &Board) -> Fallible<Vec<String>> {
        for solution in Lister::new(board.clone()).unique(self.wanted.is_unique).iter() {
            let columns = Vec::from_iter(solution?.columns());
            let digest = digest(
                columns.len(),
                columns.iter().map(|&column| column as usize).enumerate(),
                self.wanted.is_unique,
            );
            if self.seen.as_ref().is_some_and(|seen| !seen.contains_key(&digest)) {
                let number = |column| (i64::from(column) + self.base.unwrap_or(0)).to_string();
                return Ok(columns.into_iter().map(number).collect());
            }
        }
        Err(Failure::Failed(format!("the count and the list of {board} disagree")))
    }
}
