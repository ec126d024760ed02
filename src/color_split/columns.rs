//! The column sets that index a strip's tables.

use super::symmetry::Symmetry;
use super::table::Kind;
use crate::bits::{all, reverse};

/// The groups along one side of the tables: sets of even, or of odd, columns.
#[derive(Clone, Default)]
pub(super) struct Side {
    /// By color: the set that its queens use.
    pub sets: [Vec<u16>; 2],
    pub kinds: Vec<Kind>,
}

impl Side {
    /// Keeps the dark sets of `width` columns to which `kind` gives one.
    pub fn new(dark_sets: &[u16], width: u32, kind: impl Fn(u32) -> Option<Kind>) -> Self {
        let mut side = Self::default();
        for (set, kind) in dark_sets.iter().filter_map(|&set| Some((set, kind(set.into())?))) {
            side.sets[0].push(set);
            side.sets[1].push(set ^ all(width) as u16);
            side.kinds.push(kind);
        }
        side
    }

    /// Some of the groups, by their positions.
    pub fn pick(&self, groups: &[usize]) -> Self {
        Self {
            sets: self.sets.each_ref().map(|sets| groups.iter().map(|&i| sets[i]).collect()),
            kinds: groups.iter().map(|&i| self.kinds[i]).collect(),
        }
    }
}

/// Uses the symmetries that remain once the rows are fixed. Returns `None` for a set of columns of
/// this `parity` that another one stands for.
///
/// Transposing swaps the keys of rows and columns, so columns need a key no less than `row_key`.
/// For odd n only even lines have keys, and the left-right flip halves one side as well. That side
/// is the one that probes for the crowded color, whose tree gains most from being large.
pub(super) fn kind(
    symmetry: &Symmetry,
    n: u32,
    row_key: u32,
    parity: u32,
    set: u32,
) -> Option<Kind> {
    let has_key = parity == 0 || symmetry.is_even();
    let is_dark_crowded = 4 * row_key.count_ones() > n + 2;
    let is_halved = !symmetry.is_even() && parity == u32::from(is_dark_crowded);
    let mirror = if is_halved { reverse(set, (n + 1 - parity) / 2) } else { set };
    let is_kept = set <= mirror && (!has_key || symmetry.key(set) >= row_key);
    is_kept.then(|| Kind::new(!has_key || symmetry.key(set) > row_key, set != mirror))
}
