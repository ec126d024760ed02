//! A board split by colors: what the units of each strip have in common.

mod kind;
pub(super) mod plan;
pub(super) mod size;

use itertools::Itertools;

use self::size::TableSize;
use super::numbering::symmetry::Rows;
use super::numbering::units::{Units, dark_sets};
use super::tables::columns::{ColumnSets, Group, width};
use super::tables::pattern::{DARK, LIGHT, Pattern};
use super::tables::quarter::Quarter;
use super::tables::spread::{least_moment, moment};
use super::tables::table::WeightClass;
use crate::bits::all;
use crate::simd::Isa;

pub(crate) struct Split {
    pub n: u32,
    pub isa: Isa,
    pub units: Units,
    /// By parity and size: the column sets that dark can use.
    columns: [Vec<Vec<u16>>; 2],
}

impl Split {
    pub fn new(units: Units, isa: Isa) -> Self {
        let n = units.open.size();
        let columns = [0, 1].map(|parity| dark_sets(n, parity, |column| units.open.column(column)));
        Self { n, isa, units, columns }
    }

    /// Whether the join and the search check their memory for flipped bits. Smaller boards end
    /// within seconds, and their tables are filled so fast that the checks would show.
    pub fn is_guarded(&self) -> bool {
        self.n >= 22
    }

    /// The patterns of even rows that a color has in a strip.
    pub fn even_patterns(&self, strip: usize, color: usize) -> Vec<u64> {
        let evens = self.units.strips[strip].evens.iter().flat_map(|&set| self.even_rows(set));
        let patterns = evens.map(|even| self.patterns(Rows { even, odd: 0 })[color].even_rows);
        patterns.sorted().dedup().collect()
    }

    /// Some rows of a pattern, with the columns of one parity.
    pub fn quarter(&self, rows: u64, column_parity: usize) -> Quarter {
        Quarter::new(self.n, rows, column_parity as u32, |row| self.open_row(row))
    }

    /// By color: how many queens a strip has in even rows, and in odd rows.
    pub fn queens(&self, strip: usize) -> [[u32; 2]; 2] {
        let n = self.n;
        let even = self.units.strips[strip].evens[0].count_ones();
        let odd = even - n % 2;
        [[even, odd], [n.div_ceil(2) - even, n / 2 - odd]]
    }

    /// The color that has more queens in a strip.
    pub fn crowded(&self, strip: usize) -> usize {
        let [dark, light] = self.queens(strip).map(|[even, odd]| even + odd);
        if dark > light { DARK } else { LIGHT }
    }

    /// The dark sets that a strip could have on one side.
    pub fn candidates(&self, strip: usize, parity: usize) -> &[u16] {
        &self.columns[parity][self.queens(strip)[DARK][parity] as usize]
    }

    /// The groups of even and of odd columns that index a strip's tables.
    pub fn sides(&self, strip: usize) -> [ColumnSets; 2] {
        let crowded = self.crowded(strip);
        [0, 1].map(|parity| {
            let group = |&dark: &u16| {
                let sets = [dark, dark ^ all(width(self.n, parity)) as u16];
                let moment = moment(self.n, parity as u32, sets[crowded]);
                Group { sets, moment, class: WeightClass::default() }
            };
            self.side(strip, parity, self.candidates(strip, parity).iter().map(group))
        })
    }
}

/// The tables of one color in one strip: what every filler is given.
#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub split: &'a Split,
    pub strip: usize,
    pub color: usize,
    /// The even and the odd columns.
    pub sides: &'a [ColumnSets; 2],
    pub size: TableSize,
}

impl Frame<'_> {
    /// A cell is zero if the moments of its two groups add up to less.
    pub fn least_moment(self, pattern: Pattern) -> u32 {
        // The column sets have the moments of the crowded color only.
        if self.color == self.split.crowded(self.strip) { least_moment(pattern) } else { 0 }
    }
}
