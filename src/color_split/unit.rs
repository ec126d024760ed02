//! Running units one by one: for each, two tables and their dot product.

use std::ops::Range;

use super::fillers::join::Allowance;
use super::fillers::popcount;
use super::fillers::{Buffers, Ready, Single};
use super::strips::plan::{Step, plan};
use super::strips::size::TableSize;
use super::strips::{Frame, Split};
use super::tables::columns::ColumnSets;
use super::tables::table::{Table, dot};
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::Emit;

#[derive(Default)]
pub(crate) struct Scratch {
    pub buffers: Buffers,
    /// By color: the one or two tables of the latest fill.
    pub tables: [[Table; 2]; 2],
}

impl AsMut<popcount::Buffers> for Scratch {
    fn as_mut(&mut self) -> &mut popcount::Buffers {
        &mut self.buffers.popcount
    }
}

/// What the units of a strip share.
pub(crate) struct OpenStrip {
    index: usize,
    /// The even and the odd columns.
    pub sides: [ColumnSets; 2],
    /// By color.
    sizes: [TableSize; 2],
    pairs: [bool; 2],
    pub ready: [Ready; 2],
}

impl OpenStrip {
    /// `None` if there is no cell.
    pub fn new(
        split: &Split,
        index: usize,
        sides: [ColumnSets; 2],
        sizes: [TableSize; 2],
        fillers: [Single; 2],
        allowance: &Allowance,
    ) -> Option<Self> {
        let ready = [0, 1].map(|color| {
            let frame = Frame { split, strip: index, color, sides: &sides, size: sizes[color] };
            fillers[color].ready(frame, allowance)
        });
        let has_cells = sides.iter().all(|side| side.len() > 0);
        has_cells.then_some(Self { index, sides, sizes, pairs: fillers.map(Single::pairs), ready })
    }

    pub fn frame<'a>(&'a self, split: &'a Split, color: usize) -> Frame<'a> {
        Frame { split, strip: self.index, color, sides: &self.sides, size: self.sizes[color] }
    }

    pub fn plan(&self, split: &Split, units: Range<u64>) -> Vec<Step> {
        plan(split, units, self.pairs)
    }

    pub fn count(
        &self,
        split: &Split,
        units: Range<u64>,
        Scratch { buffers, tables, .. }: &mut Scratch,
        stop: &Stop,
        emit: Emit,
    ) -> Result<(), Stopped> {
        let (crowded, classes) =
            (split.crowded(self.index), self.sides.each_ref().map(|side| &side.classes[..]));
        // A fill waits until a table of it is needed.
        let mut waiting = [None; 2];
        for step in self.plan(split, units) {
            stop.check()?;
            waiting = [0, 1].map(|color| step.fills[color].or(waiting[color]));
            let mut is_zero = step.weight == 0;
            // Only the crowded color is likely to come out empty, which spares the other.
            for color in [crowded, 1 - crowded] {
                if let Some(fill) = waiting[color].take_if(|_| !is_zero) {
                    let frame = self.frame(split, color);
                    self.ready[color].fill(frame, fill, buffers, &mut tables[color], stop)?;
                }
                is_zero |= tables[color][step.tables[color]].is_zero();
            }
            let [dark, light] = [0, 1].map(|color| &tables[color][step.tables[color]]);
            let sum = if is_zero { 0 } else { dot(split.isa, dark, light, classes) };
            emit(step.unit, u128::from(step.weight) * sum);
        }
        Ok(())
    }
}
