//! The three masks of a backtracking search, and the rows that it walks.

use crate::bits::ones;
use crate::board::open::OpenSquares;

/// A row that offers a choice. Settled rows are left out: they have closed what they attack.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Row {
    pub number: u32,
    pub open: u32,
    /// How far down the next such row lies.
    pub gap: u32,
}

impl Row {
    pub fn all_free(open: &OpenSquares) -> Vec<Self> {
        let numbers: Vec<u32> = open.free_rows().collect();
        let row = |(i, &number): (usize, &u32)| Self {
            number,
            open: open.row(number),
            gap: numbers.get(i + 1).map_or(0, |next| next - number),
        };
        numbers.iter().enumerate().map(row).collect()
    }
}

/// The squares of the next row that the queens above it attack.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct State {
    pub columns: u32,
    pub left: u32,
    pub right: u32,
}

impl State {
    pub fn open(self, row: Row) -> u32 {
        row.open & !(self.columns | self.left | self.right)
    }

    pub fn place(self, row: Row, column: u32) -> Self {
        let queen = 1 << column;
        Self {
            columns: self.columns | queen,
            left: (self.left | queen) << row.gap,
            right: (self.right | queen) >> row.gap,
        }
    }

    /// Goes down `rows` by random choices, and returns the product of their numbers with the
    /// state reached. What lies under that state, times that product, is an unbiased guess at what
    /// lies under this one (Knuth, 1975). `visit` gets the product after each row.
    pub fn random_descent(
        mut self,
        rows: &[Row],
        random: &mut fastrand::Rng,
        mut visit: impl FnMut(f64),
    ) -> Option<(f64, Self)> {
        let mut ways = 1.0;
        for &row in rows {
            let choices = self.open(row).count_ones();
            self =
                self.place(row, ones(self.open(row)).nth(random.usize(..choices.max(1) as usize))?);
            ways *= f64::from(choices);
            visit(ways);
        }
        Some((ways, self))
    }
}
