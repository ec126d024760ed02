//! The numbering of units. It follows from the board alone: no bound or cost model enters it.

use std::sync::Arc;

use super::symmetry::{Rows, Symmetry};
use crate::bits::all;
use crate::board::{Board, OpenSquares};

/// The dark squares of an even row; those of an odd row are the others.
pub(super) const EVEN_LINES: u32 = 0x5555_5555;

/// The units that share one set of even rows or, on an empty board, one key.
pub(super) struct RowStrip {
    pub first_unit: u64,
    pub even: u32,
    /// Each starts a ring on an empty board, and makes a single unit on a constrained one.
    pub odds: Arc<[u16]>,
}

pub(super) struct Units {
    pub open: OpenSquares,
    /// `None` on a constrained board.
    pub symmetry: Option<Symmetry>,
    pub strips: Vec<RowStrip>,
    pub len: u64,
}

/// The sets of lines of one parity that the dark queens can use, grouped by size. `line` gives a
/// line's open squares.
pub(super) fn dark_sets(n: u32, parity: u32, line: impl Fn(u32) -> u32) -> Vec<Vec<u16>> {
    let width = (n + 1 - parity) / 2;
    let having = |squares: u32| {
        (0..width).fold(0, |set, i| set | u32::from(line(2 * i + parity) & squares != 0) << i)
    };
    let (may_be_dark, may_be_light) =
        (having(EVEN_LINES << parity), having(!(EVEN_LINES << parity)));
    let mut by_size = vec![Vec::new(); width as usize + 1];
    for set in
        (0..=all(width)).filter(|set| set & !may_be_dark == 0 && set | may_be_light == all(width))
    {
        by_size[set.count_ones() as usize].push(set as u16);
    }
    by_size
}

impl Units {
    pub fn of(board: &Board) -> Self {
        let (n, open) = (board.size(), OpenSquares::of(board));
        let symmetry = (!board.is_constrained()).then(|| Symmetry::new(n));
        let [evens, odds] =
            [0, 1].map(|parity| dark_sets(n, parity, |row| open.rows()[row as usize]));
        let mut units = Self { open, symmetry, strips: Vec::new(), len: 0 };
        // Counting lines shows that dark has one more even row than odd rows if n is odd.
        for (evens, odds) in evens.iter().skip(n as usize % 2).zip(odds) {
            let odds: Arc<[u16]> = odds.into();
            for even in evens.iter().map(|&set| u32::from(set)) {
                let odds = match &units.symmetry {
                    Some(symmetry) if symmetry.key(even) != even => continue,
                    Some(symmetry) => symmetry.seeds(even, &odds).into(),
                    None => Arc::clone(&odds),
                };
                if !odds.is_empty() {
                    let first_unit = units.len;
                    units.len += odds.len() as u64 * units.ring_length();
                    units.strips.push(RowStrip { first_unit, even, odds });
                }
            }
        }
        units
    }

    pub fn ring_length(&self) -> u64 {
        self.symmetry.as_ref().map_or(1, |symmetry| symmetry.ring_length().into())
    }

    /// A unit's strip, its dark rows, and its weight.
    pub fn get(&self, unit: u64) -> (usize, Rows, u32) {
        let index = self.strips.partition_point(|strip| strip.first_unit <= unit) - 1;
        let strip = &self.strips[index];
        let offset = unit - strip.first_unit;
        let seed = Rows {
            even: strip.even,
            odd: strip.odds[(offset / self.ring_length()) as usize].into(),
        };
        let (rows, weight) = match &self.symmetry {
            Some(symmetry) => symmetry.member(seed, (offset % self.ring_length()) as u32),
            None => (seed, 1),
        };
        (index, rows, weight)
    }
}
