//! The color split. Queens on squares of different colors share no diagonal, so
//!
//! ```text
//! Q(n) = sum over row sets R and column sets C of  Dark(R, C) * Light(not R, not C)
//! ```
//!
//! A unit is one `R`. It fills a table over all `C` for each color, and returns their dot product.
//! `docs/algorithms.md` tells the whole story.

mod cache;
mod columns;
mod join;
mod memory;
mod model;
mod pattern;
mod placements;
mod probe;
mod quarter;
mod safe_lanes;
mod sample;
mod spread;
mod symmetry;
mod table;
mod tally;
mod terms;
#[cfg(test)]
mod tests;
mod tree;
mod units;
mod worker;

use std::sync::OnceLock;

use columns::Columns;
use memory::Allowance;
use model::{Color, Thinning};
use symmetry::Symmetry;
pub(crate) use terms::Terms;
use units::Units;
use worker::{Scratch, Shared};

use crate::board::Board;
use crate::reference::color_split as reference;
use crate::simd::Isa;
use crate::stop::{Stop, Stopped};
use crate::work::{Layout, Work};

/// The colors, as indexes. Each slices the columns of its own parity, and probes with the others.
const DARK: usize = 0;
const LIGHT: usize = 1;

pub(crate) struct ColorSplit {
    isa: Isa,
    units: Units,
    columns: Columns,
    /// By strip; `None` where there is nothing to count.
    colors: Vec<Option<[Color; 2]>>,
    layout: Layout,
    allowance: Allowance,
}

impl ColorSplit {
    pub fn new(board: &Board, isa: Isa) -> Self {
        let units = Units::of(board);
        let (columns, thinning) = (Columns::of(&units), Thinning::of(&units.open));
        let (colors, strips) = (0..units.strips.len())
            .map(|strip| model::strip(&units, &columns, thinning, strip))
            .unzip();
        let block = units.symmetry.as_ref().map_or(board.size(), Symmetry::ring_length);
        let layout = Layout { strips, block: block.into() };
        Self { isa, units, columns, colors, layout, allowance: Allowance::default() }
    }

    /// Counts a unit with the plain reference.
    pub fn recount(&self, unit: u64, stop: &Stop) -> Result<u128, Stopped> {
        let ((_, rows, weight), open) = (self.units.get(unit), &self.units.open);
        let cell_weight = |columns| match self.units.symmetry {
            Some(_) => weight * reference::transpose_weight(open.size(), rows.joined(), columns),
            None => weight,
        };
        if weight == 0 {
            Ok(0)
        } else {
            reference::count(open.rows(), rows.joined(), cell_weight, stop)
        }
    }
}

impl Work for ColorSplit {
    type Shared = OnceLock<Shared>;
    type Scratch = Scratch;

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn set_up(
        &self,
        strip: usize,
        step: usize,
        shared: &Self::Shared,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        self.open(strip, shared).map_or(Ok(()), |strip| strip.forest(step, scratch, stop).map(drop))
    }

    fn count(
        &self,
        unit: u64,
        shared: &Self::Shared,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<u128, Stopped> {
        let (strip, rows, weight) = self.units.get(unit);
        match self.open(strip, shared).filter(|_| weight > 0) {
            Some(strip) => {
                Ok(u128::from(weight) * strip.count(self.units.patterns(rows), scratch, stop)?)
            }
            None => Ok(0),
        }
    }
}
