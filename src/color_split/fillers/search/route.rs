//! The rows that one search walks, in order, and the one or two tables that it fills.

use crate::bits::{all, every_other, ones};
use crate::color_split::strips::Split;
use crate::color_split::tables::columns::width;
use crate::color_split::tables::pattern::Pattern;

/// The fewest queens in each quarter that a search can handle.
pub(crate) const LEAST_QUEENS: u32 = 3;

/// One row of a route.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Waypoint {
    /// Its open columns.
    pub open: u32,
    /// Its column `c` lies on rising diagonal `rising + c`, and on falling diagonal `falling + c`.
    pub rising: u32,
    pub falling: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Route {
    /// The parity of the outer quarter's columns.
    pub outer_parity: usize,
    /// The outer quarter's rows, then those of the inner quarter that both tables have.
    pub(super) rows: Vec<Waypoint>,
    pub(super) outer_rows: usize,
    /// By table: its last row. If there is one table, the second has no open square.
    pub(super) last_rows: [Waypoint; 2],
    /// The bits in a column set.
    pub(super) width: u32,
    /// The last inner column of a wide window, and otherwise 0.
    pub(super) edge: u32,
}

impl Route {
    /// For one table, with the columns of `outer_parity` in the outer quarter.
    pub fn single(split: &Split, color: usize, rows: u64, outer_parity: usize) -> Self {
        let inner = ones(rows).filter(|&row| column_parity(color, row) != outer_parity);
        let last = inner.max_by_key(|&row| looseness(split, color, rows, row));
        let last = 1 << last.expect("a searched quarter has queens");
        Self::new(split, color, rows ^ last, [last, 0])
    }

    /// For two tables whose rows differ in only one.
    pub fn pair(split: &Split, color: usize, [first, second]: [u64; 2]) -> Self {
        Self::new(split, color, first & second, [first & !second, second & !first])
    }

    /// `last_rows` are sets of one row, or of none.
    fn new(split: &Split, color: usize, common: u64, last_rows: [u64; 2]) -> Self {
        let all = common | last_rows[0] | last_rows[1];
        let top = all.trailing_zeros();
        let outer_parity = 1 - column_parity(color, last_rows[0].ilog2());
        // The rows span at most 32, so the diagonals of one color number at most 32 each way.
        let row = |number: u32| {
            let parity = column_parity(color, number) as u32;
            Waypoint {
                open: open(split, color, number),
                rising: (number - top + parity) / 2,
                falling: (32 - (number - top) + parity) / 2,
            }
        };
        let is_inner = |&row: &u32| column_parity(color, row) != outer_parity;
        let mut numbers: Vec<u32> = ones(common).collect();
        numbers.sort_by_key(|row| (is_inner(row), looseness(split, color, all, *row)));
        let outer_rows = numbers.partition_point(|row| !is_inner(row));
        assert!(outer_rows.min(numbers.len() + 1 - outer_rows) >= LEAST_QUEENS as usize);
        Self {
            outer_parity,
            outer_rows,
            rows: numbers.into_iter().map(row).collect(),
            last_rows: last_rows.map(|set| set.checked_ilog2().map(row).unwrap_or_default()),
            width: width(split.n, 0),
            edge: 0,
        }
    }

    /// The same on an empty board of size `n`, with one more inner column. Its outer columns may
    /// be mirrored off the board.
    pub(super) fn widened(&self, n: u32) -> Self {
        let edge = width(n, 1 - self.outer_parity);
        let mut wide = Self { width: self.width.max(edge + 1), edge, ..self.clone() };
        let (outer, inner) = wide.rows.split_at_mut(self.outer_rows);
        outer.iter_mut().for_each(|row| row.open = all(wide.width));
        let inner = inner.iter_mut().chain(&mut wide.last_rows).filter(|row| row.open != 0);
        inner.for_each(|row| row.open = all(edge + 1));
        wide
    }
}

fn column_parity(color: usize, row: u32) -> usize {
    (color + row as usize) % 2
}

fn open(split: &Split, color: usize, row: u32) -> u32 {
    every_other(split.open_row(row.wrapping_sub(Pattern::MARGIN)) >> column_parity(color, row))
}

/// Tight rows go first: settled ones, and then those near the middle, whose diagonals are the
/// most contested.
fn looseness(split: &Split, color: usize, rows: u64, row: u32) -> (bool, u32) {
    let from_middle = (2 * row).abs_diff(rows.trailing_zeros() + rows.ilog2());
    (open(split, color, row).count_ones() > 1, from_middle)
}
