//! What the units of a strip have in common, and the rows that their tables are filled for.

use std::ops::Range;

use super::cost::model::Filler;
use super::numbering::symmetry::{Rows, rotations};
use super::numbering::units::Units;
use super::pattern::Pattern;
use super::quarter::Quarter;
use super::{DARK, LIGHT};
use crate::bits::{all, every_other};

impl Units {
    /// Each color's pattern, given the dark rows.
    pub fn patterns(&self, rows: Rows) -> [Pattern; 2] {
        let pattern = if self.symmetry.is_some() { Pattern::sliding } else { Pattern::fixed };
        [rows.as_set(), rows.as_set() ^ all(self.open.size())].map(|rows| pattern(rows.into()))
    }

    /// The colors and patterns of even rows that a strip has.
    pub fn tree_patterns(&self, strip: usize) -> Vec<(usize, u64)> {
        let width = self.open.size().div_ceil(2);
        let turns = if self.symmetry.is_some() { usize::MAX } else { 1 };
        let evens = self.strips[strip]
            .evens
            .iter()
            .flat_map(|&even| rotations(even.into(), width).take(turns));
        let patterns = evens.map(|even| self.patterns(Rows { even, odd: 0 }));
        let mut trees: Vec<_> = patterns
            .flat_map(|[dark, light]| [(DARK, dark.sliced), (LIGHT, light.sliced)])
            .collect();
        trees.sort_unstable();
        trees.dedup();
        trees
    }

    /// Those of them whose colors are joined.
    pub fn joined_patterns(
        &self,
        strip: usize,
        fillers: [Filler; 2],
    ) -> impl Iterator<Item = (usize, u64)> + use<> {
        self.tree_patterns(strip)
            .into_iter()
            .filter(move |&(color, _)| fillers[color] == Filler::Join)
    }

    /// The patterns of those of `units` that have a weight.
    pub fn counted_patterns(&self, units: Range<u64>) -> impl Iterator<Item = [Pattern; 2]> {
        let units = units.map(|unit| self.get(unit));
        units.filter(|&(.., weight)| weight > 0).map(|(_, rows, _)| self.patterns(rows))
    }

    /// The open columns of one parity in a row of a pattern, as a set of a quarter's columns.
    pub fn open_columns(&self, row: u32, parity: usize) -> u32 {
        let open = if self.symmetry.is_some() { all(self.open.size()) } else { self.open.row(row) };
        every_other(open >> parity)
    }

    /// Some rows of a pattern, with the columns of one parity.
    pub fn quarter(&self, rows: u64, column_parity: usize) -> Quarter {
        Quarter::new(self.open.size(), rows, column_parity as u32, |row| {
            self.open_columns(row, column_parity)
        })
    }

    /// By color: how many queens a strip has in even rows, and in odd rows.
    pub fn queens(&self, strip: usize) -> [[u32; 2]; 2] {
        let (n, even) = (self.open.size(), self.strips[strip].evens[0].count_ones());
        let odd = even - n % 2;
        [[even, odd], [n.div_ceil(2) - even, n / 2 - odd]]
    }

    /// The color that has more queens in a strip.
    pub fn crowded(&self, strip: usize) -> usize {
        let [dark, light] = self.queens(strip).map(|[even, odd]| even + odd);
        if dark > light { DARK } else { LIGHT }
    }
}
