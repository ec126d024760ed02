//! The solutions of a sparse board in lexicographic order.
//!
//! The search finds them in its own order, so it gets branches that have few enough to sort. A
//! branch with more is split on its first free row.

use std::cmp::Reverse;

use super::search::{Search, Sighting};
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
        Self {
            isa,
            search: Search::default(),
            branches: vec![(open.clone(), 1.0)],
            solutions: Vec::new(),
            taken: 0,
        }
    }

    /// The next few solutions; none at the end.
    pub fn take(&mut self, most: usize, stop: &Stop) -> Result<Vec<Columns>, Stopped> {
        while self.solutions.is_empty()
            && let Some((open, share)) = self.branches.pop()
        {
            // A caller may want only the first solution, so at first the walk makes straight for it.
            let sighting = match self.taken {
                0 if open.free_rows().next().is_some() => self
                    .search
                    .any(self.isa, &open, stop)?
                    .map_or(Sighting::All(Vec::new()), Sighting::One),
                taken => self.search.look_for(
                    self.isa,
                    &open,
                    (2 * taken).clamp(2, MOST_SORTED),
                    stop,
                )?,
            };
            match sighting {
                Sighting::All(solutions) => self.solutions = solutions,
                Sighting::One(_) => {
                    let queens: Vec<_> =
                        open.free_rows().take(1).flat_map(|row| open.squares_of(row)).collect();
                    let share = share / queens.len() as f64;
                    self.branches.extend(
                        queens.into_iter().rev().map(|queen| (open.with_queens([queen]), share)),
                    );
                }
            }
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
