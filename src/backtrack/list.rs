//! Solutions in lexicographic order, a batch of small subtrees at a time.
//!
//! The vector search loses the order, so it gets subtrees small enough to sort.

use super::search::{LISTING, LISTING_ROOTS, LISTING_ROWS, Search};
use super::state::{Row, State};
use crate::bits::{all, ones};
use crate::board::MAX_SIZE;
use crate::board::open::OpenSquares;
use crate::board::square::Square;
use crate::engine::stop::{Stop, Stopped};
use crate::frontier::Frontier;
use crate::simd::Isa;

/// The most subtrees in a batch.
pub(crate) const MAX_BATCH: usize = LISTING_ROOTS;

/// With this many upper rows still to fill, a dead end is worth a search of its own.
const TALL: usize = 8;

/// The rows above a subtree, and the settled ones.
#[derive(Clone, Copy)]
pub(crate) struct Subtree {
    state: State,
    columns: [u8; MAX_SIZE as usize],
}

/// Walks the upper rows, and yields the subtrees below them in order.
pub(crate) struct Subtrees {
    rows: Vec<Row>,
    pub frontier: Frontier<Subtree>,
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
        if let Some(row) = rows.first_mut() {
            row.open &= first;
        }
        Self { rows, frontier: Frontier::new(Subtree { state: State::default(), columns }) }
    }

    /// Up to `len` more subtrees. It asks `has_solution` about the queens of the topmost rows,
    /// whose dead ends could take hours to walk.
    pub fn take(
        &mut self,
        len: usize,
        mut has_solution: impl FnMut(Vec<Square>) -> Result<bool, Stopped>,
        stop: &Stop,
    ) -> Result<Vec<Subtree>, Stopped> {
        let mut batch = Vec::new();
        while batch.len() < len
            && let Some((top @ Subtree { state, mut columns }, share)) = self.frontier.0.pop()
        {
            stop.check()?;
            let (above, below) = self.rows.split_at(state.columns.count_ones() as usize);
            if !above.is_empty() && below.len() >= TALL {
                let queen =
                    |row: &Row| Square::new(row.number, columns[row.number as usize].into());
                // What is in hand should not wait for a long search.
                if !batch.is_empty() {
                    self.frontier.0.push((top, share));
                    break;
                } else if !has_solution(above.iter().map(queen).collect())? {
                    continue;
                }
            }
            let Some(&row) = below.first() else {
                batch.push(top);
                continue;
            };
            let children = ones(state.open(row)).map(|column| {
                columns[row.number as usize] = column as u8;
                Subtree { state: state.place(row, column), columns }
            });
            self.frontier.split(share, children);
        }
        Ok(batch)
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
