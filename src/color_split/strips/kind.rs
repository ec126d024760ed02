//! All that differs between an empty board and a constrained one, once the units are numbered.
//!
//! On an empty board, patterns and columns slide, units come in laps, and symmetry spares most
//! cells. On a constrained one, every row is what and where it is.

use super::Split;
use crate::bits::{all, reverse};
use crate::color_split::numbering::symmetry::{Rows, Symmetry, rotations};
use crate::color_split::tables::columns::{ColumnSets, Group, reflected, width};
use crate::color_split::tables::pattern::{DARK, Pattern};
use crate::color_split::tables::table::WeightClass;

impl Split {
    pub fn is_empty_board(&self) -> bool {
        self.units.symmetry.is_some()
    }

    /// Each color's pattern, given the dark rows.
    pub fn patterns(&self, rows: Rows) -> [Pattern; 2] {
        let pattern = if self.is_empty_board() { Pattern::sliding } else { Pattern::fixed };
        [rows.as_set(), rows.as_set() ^ all(self.n)].map(|rows| pattern(rows.into()))
    }

    /// A place, as in [`Pattern::rows`], at which a pattern has the same table and `fits`.
    pub fn find_move(&self, pattern: Pattern, fits: impl Fn(&u64) -> bool) -> Option<u64> {
        if self.is_empty_board() {
            pattern.moves().find(fits)
        } else {
            Some(pattern.rows()).filter(fits)
        }
    }

    /// The open columns of a row of a pattern.
    pub fn open_row(&self, row: u32) -> u32 {
        if self.is_empty_board() { all(self.n) } else { self.units.open.row(row) }
    }

    /// The sets of even rows that units make of one that a strip names.
    pub fn even_rows(&self, set: u16) -> impl Iterator<Item = u32> + use<> {
        let turns = if self.is_empty_board() { usize::MAX } else { 1 };
        rotations(set.into(), width(self.n, 0)).take(turns)
    }

    /// The set whose row of a table is the reverse of this one's, if there is one.
    pub fn reflected(&self, parity: usize, set: u16) -> Option<u16> {
        if self.is_empty_board() { reflected(self.n, parity, set) } else { None }
    }

    /// How many consecutive units pass tables on to each other, as a rule.
    pub fn chain(&self) -> u64 {
        self.units.symmetry.as_ref().map_or(1, Symmetry::ring_length).into()
    }

    /// Those of `groups` whose cells are needed on one side of a strip's tables, with their
    /// weights.
    pub fn side(
        &self,
        strip: usize,
        parity: usize,
        groups: impl Iterator<Item = Group>,
    ) -> ColumnSets {
        let Some(symmetry) = &self.units.symmetry else {
            // A group that none of the strip's even rows can fill is zero in every unit. In even
            // rows, these columns have the color of their own parity.
            let reachable = |&dark: &u16| {
                let even = [dark.into(), u32::from(dark) ^ all(width(self.n, 0))][parity];
                self.quarter(Rows { even, odd: 0 }.as_set().into(), parity).reachable()
            };
            let reachable = Vec::from_iter(self.units.strips[strip].evens.iter().map(reachable));
            let is_reached = |set: u16| reachable.iter().any(|reached| reached[usize::from(set)]);
            return ColumnSets::new(groups.filter(|group| is_reached(group.sets[parity])));
        };
        // Transposing swaps the keys of rows and columns, so columns need a key no less than the
        // rows'. For odd n only even lines have keys, and the left-right flip halves one side as
        // well. That side is the one that probes for the crowded color, whose tree gains most from
        // being large.
        let row_key = u32::from(self.units.strips[strip].evens[0]);
        let has_key = parity == 0 || symmetry.is_even();
        let is_halved = !symmetry.is_even() && parity != self.crowded(strip);
        let groups = groups.filter_map(|group| {
            let set = u32::from(group.sets[DARK]);
            let mirror = if is_halved { reverse(set, width(self.n, parity)) } else { set };
            let key = if has_key { symmetry.key(set) } else { u32::MAX };
            let class = WeightClass::new(key > row_key, set != mirror);
            (set <= mirror && key >= row_key).then_some(Group { class, ..group })
        });
        // Reflections keep a set's key, so they are on the side too.
        if symmetry.is_even() {
            ColumnSets::with_copies(self.n, parity, groups)
        } else {
            ColumnSets::new(groups)
        }
    }
}
