//! A solution, borrowed or owned.

use std::fmt;

/// One way to place the queens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Solution<'a>(pub(super) &'a [u8]);

impl Solution<'_> {
    /// The column of each row's queen, from the top row. Columns count from 0.
    pub fn columns(self) -> impl ExactSizeIterator<Item = u32> {
        self.0.iter().map(|&column| column.into())
    }

    /// The board as one string of `.` and `Q` per row.
    pub fn grid(self) -> Vec<String> {
        // Every row is a stretch of this.
        const LINE: &str = "...............................................................Q...............................................................";
        let row = |queen: u32| LINE[63 - queen as usize..][..self.0.len()].to_owned();
        self.columns().map(row).collect()
    }
}

/// A [`Solution`] that can be kept.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OwnedSolution(Box<[u8]>);

impl OwnedSolution {
    /// As [`Solution::columns`].
    pub fn columns(&self) -> impl ExactSizeIterator<Item = u32> {
        self.0.iter().map(|&column| column.into())
    }

    /// As [`Solution::grid`].
    pub fn grid(&self) -> Vec<String> {
        Solution(&self.0).grid()
    }
}

impl From<Solution<'_>> for OwnedSolution {
    fn from(solution: Solution) -> Self {
        Self(solution.0.into())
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
        Solution(&self.0).fmt(f)
    }
}
