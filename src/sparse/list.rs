//! The solutions of a sparse board in lexicographic order.
//!
//! The search finds them in its own order, so it gets branches that have few enough to sort. A
//! branch with more is split on its first free row.

use std::cmp::Reverse;

use super::search::Search;
use crate::board::open::{Columns, OpenSquares};
use crate::engine::stop::{Stop, Stopped};
use crate::simd::Isa;

/// The most solutions to sort at once.
const MOST_SORTED: usize = 1 << 14;

pub(crate) struct Walk {
    isa: Isa,
    search: Search,
    /// The branches still to list, each with its share of the board. The next is last.
    branches: Vec<(OpenSquares, f64)>,
    /// Likewise.
    solutions: Vec<Columns>,
    taken: usize,
}

impl Walk {
    pub fn new(open: &OpenSquares, isa: Isa) -> Self {
        let (search, solutions, taken) = Default::default();
        Self { isa, search, branches: vec![(open.clone(), 1.0)], solutions, taken }
    }

    /// The next few solutions; none at the end.
    pub fn take(&mut self, most: usize, stop: &Stop) -> Result<Vec<Columns>, Stopped> {
        while self.solutions.is_empty()
            && let Some((open, share)) = self.branches.pop()
        {
            // A caller may want only the first solution, so at first the walk makes straight for it.
            let (Self { isa, search, taken, .. }, row) = (&mut *self, open.free_rows().next());
            let all = match taken {
                0 if row.is_some() => search.any(*isa, &open, stop)?.is_none().then(Vec::new),
                _ => search.look_for(*isa, &open, (2 * *taken).clamp(2, MOST_SORTED), stop)?.ok(),
            };
            if all.is_none() {
                let queens = Vec::from_iter(row.into_iter().flat_map(|row| open.squares_of(row)));
                let branch = |&queen| (open.with_queens([queen]), share / queens.len() as f64);
                self.branches.extend(queens.iter().rev().map(branch));
            }
            self.solutions = all.unwrap_or_default();
            self.solutions.sort_unstable_by_key(|&columns| Reverse(columns));
        }
        let len = most.min(self.solutions.len());
        self.taken += len;
        Ok(self.solutions.drain(self.solutions.len() - len..).rev().collect())
    }

    /// The share of the board that has been searched, if all choices led to as much.
    pub fn share_taken(&self) -> f64 {
        (1.0 - self.branches.iter().map(|(_, share)| share).sum::<f64>()).max(0.0)
    }
}
