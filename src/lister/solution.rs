//! A solution, borrowed or owned.

use std::fmt;

/// One way to place the queens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Solution<'a> {
    pub(super) columns: &'a [u8],
    /// The number of the first column.
    pub(super) base: u8,
}

impl Solution<'_> {
    /// The column of each row's queen, from the top row. Columns count from 0, unless the list is
    /// [`one_based`](crate::Lister::one_based).
    pub fn columns(self) -> impl ExactSizeIterator<Item = u32> {
        self.columns.iter().map(move |&column| (column + self.base).into())
    }

    /// The board as one string of `.` and `Q` per row.
    pub fn grid(self) -> Vec<String> {
        // Every row is a stretch of this.
        const LINE: &str = "...............................................................Q...............................................................";
        let row = |&queen: &u8| LINE[63 - usize::from(queen)..][..self.columns.len()].to_owned();
        self.columns.iter().map(row).collect()
    }
}

/// A [`Solution`] that can be kept.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OwnedSolution {
    columns: Box<[u8]>,
    base: u8,
}

impl OwnedSolution {
    fn borrowed(&self) -> Solution<'_> {
        Solution { columns: &self.columns, base: self.base }
    }

    /// As [`Solution::columns`].
    pub fn columns(&self) -> impl ExactSizeIterator<Item = u32> {
        self.borrowed().columns()
    }

    /// As [`Solution::grid`].
    pub fn grid(&self) -> Vec<String> {
        self.borrowed().grid()
    }
}

impl From<Solution<'_>> for OwnedSolution {
    fn from(solution: Solution) -> Self {
        Self { columns: solution.columns.into(), base: solution.base }
    }
}

/// The grid, with no newline after its last row.
impl fmt::Display for Solution<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.grid().join("\n"))
    }
}

/// As for a [`Solution`].
impl fmt::Display for OwnedSolution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.borrowed().fmt(f)
    }
}
