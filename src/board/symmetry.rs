//! The eight rotations and reflections of a board.

use super::open::Columns;
use super::square::Square;

/// Its three bits turn the board upside down, mirror it, and then swap its rows and columns. Seeded
/// draws depend on that order.
#[derive(Clone, Copy)]
pub(crate) struct Symmetry(pub u8);

impl Symmetry {
    /// The first changes nothing.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..8).map(Self)
    }

    /// Where it takes a square of a board of size `n`.
    #[inline]
    pub fn square(self, n: u32, Square { row, column }: Square) -> Square {
        let flip = |line: u32, bit: u8| if self.0 & bit == 0 { line } else { n - 1 - line };
        let (row, column) = (flip(row, 1), flip(column, 2));
        if self.0 & 4 == 0 { Square::new(row, column) } else { Square::new(column, row) }
    }

    /// What it makes of a solution.
    #[inline]
    pub fn solution(self, columns: &[u8]) -> Columns {
        let mut image = [0; _];
        for (&column, row) in columns.iter().zip(0..) {
            let queen = self.square(columns.len() as u32, Square::new(row, column.into()));
            image[queen.row as usize % image.len()] = queen.column as u8;
        }
        image
    }
}

/// Whether no rotation or reflection of a solution comes before it.
pub(crate) fn is_least_of_class(columns: &[u8]) -> bool {
    let Some(&first) = columns.first() else { return true };
    let n = columns.len() as u32;
    // Only a queen on an edge can come to the top row. Hers decides, unless it ties with `first`.
    let row_of = |column: u32| columns.iter().position(|&own| u32::from(own) == column);
    let rows =
        [Some(0), Some(columns.len() - 1), row_of(0), row_of(n - 1)].map(|row| row.unwrap_or(0));
    let edge = rows.map(|row| Square::new(row as u32, columns[row].into()));
    Symmetry::all().skip(1).all(|symmetry| {
        let mut images = edge.iter().map(|&queen| symmetry.square(n, queen));
        match images.find(|image| image.row == 0).map(|top| top.column.cmp(&first.into())) {
            Some(std::cmp::Ordering::Equal) | None => {
                columns <= &symmetry.solution(columns)[..columns.len()]
            }
            Some(order) => order.is_gt(),
        }
    })
}
