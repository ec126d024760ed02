//! Solutions that a half turn or a quarter turn leaves unchanged, which Burnside's lemma needs to
//! count solutions up to symmetry. No reflection leaves one unchanged for n of 2 or more.

use std::ops::Range;

use crate::bits::{all, ones};
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::{Layout, Work};

/// The lines in use. Square (r, c) lies on rising diagonal r + c and falling diagonal
/// n - 1 - r + c.
#[derive(Clone, Copy, Default)]
struct Taken {
    rows: u32,
    columns: u32,
    rising: u64,
    falling: u64,
}

impl Taken {
    /// Only the centre square of an odd board stays put in a turn, so it must hold a queen.
    fn centre(n: u32) -> Self {
        if n % 2 == 1 { Self::default().with(n, n / 2, n / 2) } else { Self::default() }
    }

    fn open(self, n: u32, row: u32) -> u32 {
        all(n) & !(self.columns | (self.rising >> row | self.falling >> (n - 1 - row)) as u32)
    }

    fn with(self, n: u32, row: u32, column: u32) -> Self {
        Self {
            rows: self.rows | 1 << row,
            columns: self.columns | 1 << column,
            rising: self.rising | 1 << (row + column),
            falling: self.falling | 1 << (n - 1 - row + column),
        }
    }

    /// The open squares whose half-turn image does not attack them: all but the long diagonals.
    fn open_for_pair(self, n: u32, row: u32) -> u32 {
        self.open(n, row) & !(1 << row | 1 << (n - 1 - row))
    }

    fn with_pair(self, n: u32, row: u32, column: u32) -> Self {
        self.with(n, row, column).with(n, n - 1 - row, n - 1 - column)
    }
}

/// Counts half-turn solutions. It fills the upper half from the middle up, since central rows
/// attack the most. A unit is a placement of two rows that also stands for its mirror image.
pub(crate) struct HalfTurn {
    n: u32,
    subtrees: Vec<Taken>,
    rows_left: u32,
    layout: Layout,
}

impl HalfTurn {
    /// For n of 2 or more.
    pub fn new(n: u32) -> Self {
        let rows_left = (n / 2).saturating_sub(2);
        let (mut subtrees, mut allowed) = (vec![Taken::centre(n)], all(n / 2));
        for row in (rows_left..n / 2).rev() {
            let children = |taken: Taken| {
                ones(taken.open_for_pair(n, row) & allowed).map(move |c| taken.with_pair(n, row, c))
            };
            subtrees = subtrees.into_iter().flat_map(children).collect();
            allowed = !0;
        }
        Self { n, layout: Layout::uniform(subtrees.len() as u64, 1.0), subtrees, rows_left }
    }

    fn search(&self, taken: Taken, rows_left: u32, stop: &Stop) -> Result<u128, Stopped> {
        let Some(row) = rows_left.checked_sub(1) else { return Ok(1) };
        stop.check()?;
        let mut found = 0;
        for column in ones(taken.open_for_pair(self.n, row)) {
            let taken = taken.with_pair(self.n, row, column);
            if row == 0 || taken.open(self.n, row - 1) != 0 {
                found += self.search(taken, row, stop)?;
            }
        }
        Ok(found)
    }
}

impl Work for HalfTurn {
    type Shared = ();
    type Scratch = ();

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, units: Range<u64>, _: &(), _: &mut (), stop: &Stop) -> Result<u128, Stopped> {
        Ok(2 * self.search(self.subtrees[units.start as usize], self.rows_left, stop)?)
    }
}

/// Counts quarter-turn solutions, whose queens come four at a time.
pub(crate) fn quarter_turn(n: u32, stop: &Stop) -> Result<u128, Stopped> {
    fn search(n: u32, taken: Taken, stop: &Stop) -> Result<u128, Stopped> {
        let row = taken.rows.trailing_ones();
        if row >= n {
            return Ok(1);
        }
        stop.check()?;
        let with_four = |column: u32| {
            let (turned_row, turned_column) = (column, n - 1 - row);
            let taken = taken.with_pair(n, row, column);
            let is_open = taken.open_for_pair(n, turned_row) >> turned_column & 1 == 1;
            is_open.then(|| taken.with_pair(n, turned_row, turned_column))
        };
        ones(taken.open_for_pair(n, row))
            .filter_map(with_four)
            .map(|taken| search(n, taken, stop))
            .sum()
    }
    if n % 4 < 2 { search(n, Taken::centre(n), stop) } else { Ok(0) }
}
