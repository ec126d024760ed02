//! The solutions of a sparse board in lexicographic order.
//!
//! The search finds them in its own order, so it gets branches that have few enough to sort. A
//! branch with more is split on its first free row.

use std::cmp::Reverse;

use super::search::Search;
use crate::board::open::{Columns, OpenSquares};
use crate::engine::stop::{Stop, Stopped};
use crate::frontier::Frontier;
use crate::simd::Isa;

/// The most solutions to sort at once.
const MOST_SORTED: usize = 1 << 14;

pub(crate) struct Walk {
    isa: Isa,
    search: Search,
    pub frontier: Frontier<OpenSquares>,
    /// The next is last.
    solutions: Vec<Columns>,
    taken: usize,
}

impl Walk {
    pub fn new(open: &OpenSquares, isa: Isa) -> Self {
        Self {
            isa,
            search: Search::default(),
            frontier: Frontier::new(open.clone()),
            solutions: Vec::new(),
            taken: 0,
        }
    }

    /// The next few solutions; none at the end.
    pub fn take(&mut self, most: usize, stop: &Stop) -> Result<Vec<Columns>, Stopped> {
        while self.solutions.is_empty()
            && let Some((open, share)) = self.frontier.0.pop()
        {
            // A caller may want only the first solution, so at first the walk makes straight for
            // it.
            let Self { isa, search, taken, .. } = &mut *self;
            let row = open.free_rows().next();
            let all = match taken {
                0 if row.is_some() => search.any(*isa, &open, stop)?.is_none().then(Vec::new),
                _ => search.look_for(*isa, &open, (2 * *taken).clamp(2, MOST_SORTED), stop)?.ok(),
            };
            if all.is_none() {
                let queens = row.into_iter().flat_map(|row| open.squares_of(row));
                self.frontier.split(share, queens.map(|queen| open.with_queens([queen])));
            }
            self.solutions = all.unwrap_or_default();
            self.solutions.sort_unstable_by_key(|&columns| Reverse(columns));
        }
        let len = most.min(self.solutions.len());
        self.taken += len;
        Ok(self.solutions.drain(self.solutions.len() - len..).rev().collect())
    }
}
