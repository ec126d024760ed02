//! Solutions in lexicographic order, a batch of small subtrees at a time.
//!
//! The vector search loses the order, so it gets subtrees small enough to sort.

use super::search::{LISTING, LISTING_ROOTS, LISTING_ROWS, Search};
use super::state::{Row, State};
use crate::bits::all;
use crate::board::MAX_SIZE;
use crate::board::open::OpenSquares;
use crate::board::square::Square;
use crate::engine::stop::{Stop, Stopped};
use crate::simd::Isa;

/// The most subtrees in a batch.
pub(crate) const MAX_BATCH: usize = LISTING_ROOTS;

/// With this many upper rows still to fill, a dead end is worth a search of its own.
const TALL: usize = 9;

/// The rows above a subtree, and the settled ones.
#[derive(Clone, Copy)]
pub(crate) struct Subtree {
    state: State,
    columns: [u8; MAX_SIZE as usize],
}

/// Walks the upper rows, and yields the subtrees below them in order.
pub(crate) struct Subtrees {
    rows: Vec<Row>,
    /// By depth: the state before that row, and its squares not yet tried.
    stack: Vec<(State, u32)>,
    columns: [u8; MAX_SIZE as usize],
}

/// Lists subtrees. Each worker has its own.
pub(crate) struct Solver {
    isa: Isa,
    n: usize,
    rows: Vec<Row>,
    /// The columns that no settled queen uses.
    free_columns: u32,
    search: Search<LISTING>,
}

fn upper_and_lower_rows(open: &OpenSquares) -> (Vec<Row>, Vec<Row>) {
    let mut upper = Row::all_free(open);
    // Even a small board keeps a row up here, to give several threads a subtree.
    let lower = upper.split_off(upper.len().saturating_sub(LISTING_ROWS).max(1).min(upper.len()));
    (upper, lower)
}

impl Subtrees {
    /// Only the squares `first` of the first free row are used.
    pub fn new(open: &OpenSquares, first: u32) -> Self {
        let (mut rows, _) = upper_and_lower_rows(open);
        let mut columns = [0; MAX_SIZE as usize];
        open.settled().for_each(|queen| columns[queen.row as usize] = queen.column as u8);
        let untried = rows.first_mut().map_or(0, |row| {
            row.open &= first;
            row.open
        });
        Self { rows, stack: vec![(State::default(), untried)], columns }
    }

    /// Adds up to `len` more subtrees to `batch`. It asks `has_solution` about the queens of the
    /// topmost rows, whose dead ends could take hours to walk.
    pub fn take(
        &mut self,
        len: usize,
        batch: &mut Vec<Subtree>,
        mut has_solution: impl FnMut(Vec<Square>) -> Result<bool, Stopped>,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        while batch.len() < len && !self.stack.is_empty() {
            stop.check()?;
            let depth = self.stack.len() - 1;
            let (state, untried) = self.stack[depth];
            if let Some(&row) = self.rows.get(depth).filter(|_| untried != 0) {
                self.stack[depth].1 &= untried - 1;
                self.columns[row.number as usize] = untried.trailing_zeros() as u8;
                if depth + TALL <= self.rows.len() {
                    let queen = |row: &Row| {
                        Square::new(row.number, self.columns[row.number as usize].into())
                    };
                    // What is in hand should not wait for a long search.
                    if !batch.is_empty() {
                        self.stack[depth].1 = untried;
                        break;
                    } else if !has_solution(self.rows[..=depth].iter().map(queen).collect())? {
                        continue;
                    }
                }
                let child = state.place(row, untried.trailing_zeros());
                self.stack
                    .push((child, self.rows.get(depth + 1).map_or(0, |&next| child.open(next))));
                continue;
            }
            if depth == self.rows.len() {
                batch.push(Subtree { state, columns: self.columns });
            }
            self.stack.pop();
        }
        Ok(())
    }

    /// The share of the subtrees that has been taken, if all choices led to as many.
    pub fn share_taken(&self) -> f64 {
        let (mut left, mut branch) = (0.0, 1.0);
        for (&(state, untried), &row) in self.stack.iter().zip(&self.rows) {
            branch /= f64::from(state.open(row).count_ones().max(1));
            left += branch * f64::from(untried.count_ones());
        }
        (1.0 - left).max(0.0)
    }
}

impl Solver {
    pub fn new(open: &OpenSquares, isa: Isa) -> Self {
        let free_columns =
            open.settled().fold(all(open.size()), |free, queen| free ^ 1 << queen.column);
        let (_, rows) = upper_and_lower_rows(open);
        Self { isa, n: open.size() as usize, rows, free_columns, search: Search::default() }
    }

    /// Calls `visit` with the columns of each solution in `batch`, in order.
    pub fn solve(
        &mut self,
        batch: &[Subtree],
        stop: &Stop,
        mut visit: impl FnMut(&[u8]) -> Result<(), Stopped>,
    ) -> Result<(), Stopped> {
        let Some((last, rows)) = self.rows.split_last() else {
            return batch.iter().try_for_each(|solution| visit(&solution.columns[..self.n]));
        };
        let roots = batch.iter().map(|subtree| subtree.state);
        let mut paths = self.search.list(self.isa, &self.rows, roots, stop)?;
        paths.sort_unstable();
        for path in paths {
            let Subtree { state, mut columns } = batch[path.root()];
            let mut free = self.free_columns ^ state.columns;
            for (depth, row) in rows.iter().enumerate() {
                columns[row.number as usize % 32] = path.column(depth) as u8;
                free ^= 1 << path.column(depth);
            }
            columns[last.number as usize] = free.trailing_zeros() as u8;
            visit(&columns[..self.n])?;
        }
        Ok(())
    }
}
