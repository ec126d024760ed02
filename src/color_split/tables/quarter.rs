//! Quarters: one parity of rows with one parity of columns.

use crate::bits::{every_other, ones};

/// The most queens that one quarter can hold, by the spread bound at n = 32.
pub(crate) const MAX_QUEENS: usize = 12;

#[derive(Clone, Debug, Default)]
pub(crate) struct Quarter {
    /// One per queen: the row, and its open columns as a set of this quarter's columns.
    pub rows: Vec<(u32, u32)>,
    /// Column `c` of the quarter is column `2c + parity` of the board.
    pub parity: u32,
    pub width: u32,
}

impl Quarter {
    /// `open` gives the open columns of a row of the board.
    pub fn new(n: u32, rows: u64, parity: u32, open: impl Fn(u32) -> u32) -> Self {
        let width = (n + 1 - parity) / 2;
        // From the top, which is row -32: a sliding pattern can reach above row 0.
        let row = |row: u32| (row + 32, every_other(open((row + 32) % 64) >> parity));
        let rows = ones(rows.rotate_left(32)).map(row).collect();
        Self { rows, parity, width }
    }

    /// How many table entries a probe of this quarter names.
    pub fn pairs(&self) -> usize {
        self.rows.len().div_ceil(2).max(1)
    }

    pub fn top(&self) -> u32 {
        self.rows.first().map_or(0, |&(row, _)| row)
    }

    /// Whether the other quarter is this one, moved up or down.
    pub fn slides_to(&self, other: &Self) -> bool {
        let from_top =
            |quarter: &Self, i: usize| (quarter.rows[i].0 - quarter.top(), quarter.rows[i].1);
        (self.parity, self.rows.len()) == (other.parity, other.rows.len())
            && (0..self.rows.len()).all(|i| from_top(self, i) == from_top(other, i))
    }

    /// The two diagonals through a square: 0 to 31 for rising ones, 32 to 63 for falling ones.
    ///
    /// A color has at most 32 diagonals each way, so numbering them modulo 32 keeps them apart
    /// wherever its rows lie. Rows may therefore be given modulo 64.
    #[inline(always)]
    pub fn diagonals(&self, row: u32, column: u32) -> [usize; 2] {
        let column = 2 * column + self.parity;
        [(row + column) / 2 % 32, 32 + (row + 64 - column) / 2 % 32].map(|d| d as usize)
    }

    /// The numbers, before reduction, of the two diagonals through the middle of the quarter.
    pub fn middle_diagonals(&self) -> [f32; 2] {
        let bottom = self.rows.last().map_or(0, |&(row, _)| row);
        let row = (self.top() + bottom) as f32 / 2.0;
        let column = self.width as f32 - 0.5;
        // A color's diagonals are every other one, and `diagonals` rounds the odd ones down.
        let rounding = self.parity as f32 / 2.0;
        [(row + column) / 2.0 - rounding + 32.0, (row + 64.0 - column) / 2.0 - rounding]
    }

    /// Marks the column sets that the rows could use if diagonals did not matter.
    pub fn reachable(&self) -> Vec<bool> {
        let mut reached = vec![false; 1 << self.width];
        let mut level = vec![0_u32];
        reached[0] = true;
        for &(_, open) in &self.rows {
            let next = level.iter().flat_map(|&set| ones(open & !set).map(move |c| set | 1 << c));
            level =
                next.filter(|&set| !std::mem::replace(&mut reached[set as usize], true)).collect();
        }
        reached
    }
}
