//! Running units one by one: for each, two tables and their dot product.

use std::ops::Range;
use std::sync::Arc;

use super::cost::model::Model;
use super::fillers::join::Allowance;
use super::fillers::{Ready, Scratch};
use super::strips::plan::{Step, plan};
use super::strips::size::TableSize;
use super::strips::{Frame, Split};
use super::tables::columns::ColumnSets;
use super::tables::table::dot;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::Emit;

/// What the units of a strip share.
pub(crate) struct OpenStrip {
    split: Arc<Split>,
    strip: usize,
    /// The even and the odd columns.
    pub sides: [ColumnSets; 2],
    /// By color.
    sizes: [TableSize; 2],
    pub ready: [Ready; 2],
}

impl OpenStrip {
    /// `None` if there is no cell.
    pub fn new(
        split: Arc<Split>,
        strip: usize,
        sides: [ColumnSets; 2],
        Model { sizes, fillers, .. }: Model,
        allowance: &Allowance,
    ) -> Option<Self> {
        let frame =
            |color| Frame { split: &split, strip, color, sides: &sides, size: sizes[color] };
        let ready = [0, 1].map(|color| fillers[color].ready(frame(color), allowance));
        let has_cells = sides.iter().all(|side| side.len() > 0);
        has_cells.then_some(Self { split, strip, sides, sizes, ready })
    }

    pub fn frame(&self, color: usize) -> Frame<'_> {
        let Self { split, strip, sides, sizes, .. } = self;
        Frame { split, strip: *strip, color, sides, size: sizes[color] }
    }

    pub fn plan(&self, units: Range<u64>) -> Vec<Step> {
        plan(&self.split, units, self.ready.each_ref().map(Ready::pairs))
    }

    pub fn count(
        &self,
        units: Range<u64>,
        scratch: &mut Scratch,
        stop: &Stop,
        emit: Emit,
    ) -> Result<(), Stopped> {
        let crowded = self.split.crowded(self.strip);
        let classes = self.sides.each_ref().map(|side| &side.classes[..]);
        // A fill waits until a table of it is needed.
        let mut waiting = [None; 2];
        for step in self.plan(units) {
            stop.check()?;
            waiting = [0, 1].map(|color| step.fills[color].or(waiting[color]));
            let mut is_zero = step.weight == 0;
            // Only the crowded color is likely to come out empty, which spares the other.
            for color in [crowded, 1 - crowded] {
                if let Some(fill) = waiting[color].take_if(|_| !is_zero) {
                    self.ready[color].fill(self.frame(color), fill, scratch, stop)?;
                }
                is_zero |= scratch.tables[color][step.tables[color]].is_zero();
            }
            let [dark, light] = [0, 1].map(|color| &scratch.tables[color][step.tables[color]]);
            let sum = if is_zero { 0 } else { dot(self.split.isa, dark, light, classes) };
            emit(step.unit, u128::from(step.weight) * sum);
        }
        Ok(())
    }
}
