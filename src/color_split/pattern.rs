//! The rows of one color's queens, up to the moves that leave its table unchanged.

/// A set of rows, numbered modulo 64.
///
/// On an empty board, a color's table depends on its rows only through their pattern: sliding them
/// by two, or turning them upside down about an even row, changes no cell. Neighbours in a ring
/// have one color's pattern in common, and all units of a strip draw on a few patterns of even rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pattern {
    /// The even rows.
    pub sliced: u64,
    /// The odd rows.
    pub probing: u64,
}

impl Pattern {
    const EVEN: u64 = 0x5555_5555_5555_5555;

    /// The rows where they are, for a constrained board.
    pub fn fixed(rows: u64) -> Self {
        Self { sliced: rows & Self::EVEN, probing: rows & !Self::EVEN }
    }

    /// The least form of the rows with the first even one at 0.
    pub fn sliding(rows: u64) -> Self {
        let slide =
            |rows: u64| Self::fixed(rows.rotate_right((rows & Self::EVEN).trailing_zeros()));
        slide(rows).min(slide(rows.reverse_bits() >> 1))
    }
}
