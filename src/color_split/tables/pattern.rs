//! The rows of one color's queens, up to the moves that leave its table unchanged.

/// The colors, as indexes. In even rows, each has the columns of its own parity.
pub(crate) const DARK: usize = 0;
pub(crate) const LIGHT: usize = 1;

/// A set of rows, numbered modulo 64.
///
/// On an empty board, a color's table depends on its rows only through their pattern: sliding them
/// by two, or flipping them upside down about an even row, changes no cell. Neighbours in a ring
/// have one color's pattern in common, and all units of a strip draw on a few patterns of even
/// rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pattern {
    pub even_rows: u64,
    pub odd_rows: u64,
}

impl Pattern {
    const EVEN: u64 = 0x5555_5555_5555_5555;

    /// Spare bits above those of [`Self::rows`], for another pattern to reach into.
    pub const MARGIN: u32 = 16;

    /// The rows as a plain set, in which row 0 is bit [`Self::MARGIN`]. A sliding pattern that
    /// reaches above row 0 is moved down.
    pub fn rows(self) -> u64 {
        let rows = self.even_rows | self.odd_rows;
        let above = 32_u32.saturating_sub((rows >> 32).trailing_zeros());
        rows.rotate_left(above.next_multiple_of(2) + Self::MARGIN)
    }

    /// What sliding and flipping make of [`Self::rows`], as far as the margin allows.
    pub fn moves(self) -> impl Iterator<Item = u64> {
        let to_top = |rows: u64| rows >> (rows.trailing_zeros() & !1);
        let ways = [self.rows(), self.rows().reverse_bits() >> 1].map(to_top);
        ways.into_iter().flat_map(|rows| (0..Self::MARGIN).map(move |slide| rows << (2 * slide)))
    }

    /// The rows where they are, for a constrained board.
    pub fn fixed(rows: u64) -> Self {
        Self { even_rows: rows & Self::EVEN, odd_rows: rows & !Self::EVEN }
    }

    /// The least form of the rows with the first even one at 0.
    pub fn sliding(rows: u64) -> Self {
        let slide =
            |rows: u64| Self::fixed(rows.rotate_right((rows & Self::EVEN).trailing_zeros()));
        slide(rows).min(slide(rows.reverse_bits() >> 1))
    }
}
