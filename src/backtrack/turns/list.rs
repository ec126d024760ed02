//! The solutions that a turn leaves unchanged, in lexicographic order.
//!
//! The search starts in the middle and so loses the order. It therefore gets the top rows ready
//! made, and few enough others that it can sort what it finds.

use std::sync::Arc;

use super::{Taken, Turn, Turned};
use crate::bits::all;
use crate::board::MAX_SIZE;
use crate::engine::stop::{Stop, Stopped};
use crate::frontier::Frontier;

/// The most rows of the upper half that are left to the search. A quarter turn fills two at a time.
fn sorted_rows(turn: Turn) -> u32 {
    if turn == Turn::Half { 10 } else { 14 }
}

type Columns = [u8; MAX_SIZE as usize];

/// The top rows, and their images.
#[derive(Clone, Copy)]
pub(crate) struct Top {
    taken: Taken,
    columns: Columns,
}

/// Yields the tops in order.
pub(crate) struct Tops {
    pub turned: Arc<Turned>,
    pub frontier: Frontier<Top>,
}

impl Tops {
    pub fn new(n: u32, turn: Turn) -> Self {
        let mut columns = Columns::default();
        columns[n as usize / 2] = (n / 2 * (n % 2)) as u8;
        let frontier = Frontier::new(Top { taken: Taken::centre(n), columns });
        Self { turned: Arc::new(Turned::new(n, turn)), frontier }
    }
}

impl Iterator for Tops {
    type Item = Top;

    fn next(&mut self) -> Option<Top> {
        loop {
            let (top, share) = self.frontier.0.pop()?;
            let free = all(self.turned.n / 2) & !top.taken.rows;
            if free.count_ones() <= sorted_rows(self.turned.turn) {
                return Some(top);
            }
            let row = free.trailing_zeros();
            let children = self.turned.children(top.taken, row, !0).map(|(column, taken)| {
                let mut child = Top { taken, columns: top.columns };
                self.turned.place(&mut child.columns, row, column);
                child
            });
            self.frontier.split(share, children);
        }
    }
}

impl Turned {
    /// Writes a queen and its images.
    fn place(&self, columns: &mut Columns, mut row: u32, mut column: u32) {
        for quarters in 0..4 {
            if quarters % 2 == 0 || self.turn == Turn::Quarter {
                columns[row as usize] = column as u8;
            }
            (row, column) = (column, self.n - 1 - row);
        }
    }

    /// Calls `visit` with the columns of each solution under `top`, in order.
    pub fn solve(
        &self,
        top: &Top,
        stop: &Stop,
        mut visit: impl FnMut(&[u8]) -> Result<(), Stopped>,
    ) -> Result<(), Stopped> {
        let (n, mut columns) = (self.n as usize, top.columns);
        let Some(row) = self.next_row(top.taken) else { return visit(&columns[..n]) };
        let mut solutions = Vec::new();
        let note = &mut |row, column, is_last| {
            self.place(&mut columns, row, column);
            if is_last {
                solutions.push(columns);
            }
        };
        self.search(top.taken, row, note, stop)?;
        solutions.sort_unstable();
        solutions.iter().try_for_each(|columns| visit(&columns[..n]))
    }
}
