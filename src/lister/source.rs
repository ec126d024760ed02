//! Where the solutions of a listing come from, in batches that are in order.

use std::sync::Arc;

use crate::backtrack;
use crate::backtrack::list::{Solver, Subtree, Subtrees};
use crate::backtrack::turns::Turned;
use crate::backtrack::turns::list::{Top, Tops};
use crate::bits::all;
use crate::board::open::{Columns, OpenSquares};
use crate::board::{Board, MAX_SIZE};
use crate::engine::stop::{Stop, Stopped};
use crate::simd::Isa;
use crate::sparse;
use crate::sparse::list::Walk;
use crate::sparse::search::Search;

pub(super) enum Source {
    /// Backtracking, which on a constrained board the sparse search keeps out of large dead ends.
    Subtrees(Subtrees, Option<Search>),
    Sparse(Walk),
    Turned(Tops),
}

pub(super) enum Batch {
    Subtrees(Vec<Subtree>),
    Solutions(Vec<Columns>),
    Turned(Arc<Turned>, Vec<Top>),
}

/// A worker's view of the board.
pub(super) struct Listing<'a> {
    pub open: &'a OpenSquares,
    pub isa: Isa,
    pub solver: Option<Solver>,
}

impl Source {
    pub fn new(
        board: &Board,
        open: &OpenSquares,
        is_unique: bool,
        is_small: bool,
        isa: Isa,
    ) -> Self {
        let may_be_sparse = board.is_constrained() && !is_small;
        if board.size() > MAX_SIZE || may_be_sparse && sparse::cost(open) < backtrack::cost(open) {
            return Self::Sparse(Walk::new(open, isa));
        }
        // The least of a class starts in the left half, or its mirror image would be less.
        let first_row = if is_unique { all(open.size().div_ceil(2)) } else { !0 };
        Self::Subtrees(Subtrees::new(open, first_row), may_be_sparse.then(Search::default))
    }

    /// The next batch, of a size in proportion to `len`; `None` at the end.
    pub fn take(
        &mut self,
        len: usize,
        &Listing { open, isa, .. }: &Listing,
        stop: &Stop,
    ) -> Result<Option<Batch>, Stopped> {
        Ok(match self {
            Self::Subtrees(subtrees, search) => {
                let has_solution = |queens| match search {
                    Some(search) => Ok(search.any(isa, &open.with_queens(queens), stop)?.is_some()),
                    None => Ok(true),
                };
                let batch = subtrees.take(len, has_solution, stop)?;
                (!batch.is_empty()).then_some(Batch::Subtrees(batch))
            }
            Self::Sparse(walk) => {
                let batch = walk.take(16 * len, stop)?;
                (!batch.is_empty()).then_some(Batch::Solutions(batch))
            }
            Self::Turned(tops) => {
                let batch = Vec::from_iter(tops.take(len));
                (!batch.is_empty()).then(|| Batch::Turned(Arc::clone(&tops.turned), batch))
            }
        })
    }

    pub fn share_taken(&self) -> f64 {
        match self {
            Self::Subtrees(subtrees, _) => subtrees.frontier.share_taken(),
            Self::Sparse(walk) => walk.frontier.share_taken(),
            Self::Turned(tops) => tops.frontier.share_taken(),
        }
    }
}

impl Listing<'_> {
    /// Calls `visit` with the columns of each solution in `batch`, in order.
    pub fn solve(
        &mut self,
        batch: &Batch,
        stop: &Stop,
        mut visit: impl FnMut(&[u8]) -> Result<(), Stopped>,
    ) -> Result<(), Stopped> {
        match batch {
            Batch::Subtrees(subtrees) => self
                .solver
                .get_or_insert_with(|| Solver::new(self.open, self.isa))
                .solve(subtrees, stop, visit),
            Batch::Solutions(solutions) => solutions
                .iter()
                .try_for_each(|columns| visit(&columns[..self.open.size() as usize])),
            Batch::Turned(turned, tops) => {
                tops.iter().try_for_each(|top| turned.solve(top, stop, &mut visit))
            }
        }
    }
}
