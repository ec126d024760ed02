//! An empty board: patterns slide, and symmetry spares most cells.

use std::sync::OnceLock;

use super::{Kind, Side};
use crate::bits::{all, reverse};
use crate::color_split::numbering::symmetry::{Symmetry, rotations};
use crate::color_split::recount::Keys;
use crate::color_split::tables::columns::{ColumnSets, Group, reflected, width};
use crate::color_split::tables::pattern::{DARK, Pattern};
use crate::color_split::tables::table::WeightClass;

pub(crate) struct Empty {
    n: u32,
    symmetry: Symmetry,
    keys: OnceLock<Keys>,
}

impl Empty {
    pub fn new(n: u32, symmetry: Symmetry) -> Self {
        Self { n, symmetry, keys: OnceLock::new() }
    }

    /// Uses the symmetries that remain once the rows are fixed. Returns `None` for a set of columns
    /// that another one stands for.
    ///
    /// Transposing swaps the keys of rows and columns, so columns need a key no less than the rows'.
    /// For odd n only even lines have keys, and the left-right flip halves one side as well. That side
    /// is the one that probes for the crowded color, whose tree gains most from being large.
    fn class(&self, Side { evens, crowded, parity }: Side, set: u32) -> Option<WeightClass> {
        let (symmetry, row_key) = (&self.symmetry, u32::from(evens[0]));
        let has_key = parity == 0 || symmetry.is_even();
        let is_halved = !symmetry.is_even() && parity != crowded;
        let mirror = if is_halved { reverse(set, width(self.n, parity)) } else { set };
        let is_kept = set <= mirror && (!has_key || symmetry.key(set) >= row_key);
        is_kept.then(|| WeightClass::new(!has_key || symmetry.key(set) > row_key, set != mirror))
    }
}

impl Kind for Empty {
    fn pattern(&self, rows: u32) -> Pattern {
        Pattern::sliding(rows.into())
    }

    fn moves(&self, pattern: Pattern) -> Box<dyn Iterator<Item = u64>> {
        Box::new(pattern.moves())
    }

    fn open_row(&self, _row: u32) -> u32 {
        all(self.n)
    }

    fn even_rows(&self, set: u16) -> Vec<u32> {
        rotations(set.into(), width(self.n, 0)).collect()
    }

    fn reflected(&self, parity: usize, set: u16) -> Option<u16> {
        reflected(self.n, parity, set)
    }

    fn side(&self, side: Side, groups: &mut dyn Iterator<Item = Group>) -> ColumnSets {
        let groups = groups.filter_map(|group| {
            Some(Group { class: self.class(side, group.sets[DARK].into())?, ..group })
        });
        // Reflections keep a set's key, so they are on the side too.
        match self.symmetry.is_even() {
            true => ColumnSets::with_copies(self.n, side.parity, groups),
            false => ColumnSets::new(groups),
        }
    }

    fn has_few_strips(&self) -> bool {
        true
    }

    fn chain(&self) -> u64 {
        self.symmetry.ring_length().into()
    }

    fn has_laps(&self) -> bool {
        true
    }

    fn columns_slide(&self) -> bool {
        true
    }

    fn keys(&self) -> Option<&Keys> {
        Some(self.keys.get_or_init(|| Keys::new(self.n)))
    }
}
