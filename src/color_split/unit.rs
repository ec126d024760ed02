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

    /// A unit whose tables were spoilt in memory is counted again, from new ones. If that keeps
    /// happening, the worker gives up, and the run ends unfinished.
    pub fn count(
        &self,
        mut units: Range<u64>,
        scratch: &mut Scratch,
        stop: &Stop,
        emit: Emit,
    ) -> Result<(), Stopped> {
        const TRIES: u32 = 4;
        let mut tries = 0;
        while let Some(spoilt) = self.count_until_fault(units.clone(), scratch, stop, emit)? {
            scratch.memory_faults += 1;
            tries = if spoilt == units.start { tries + 1 } else { 1 };
            if tries == TRIES {
                return Err(Stopped);
            }
            units.start = spoilt;
        }
        Ok(())
    }

    /// Returns the first unit whose tables were spoilt, if there is one.
    fn count_until_fault(
        &self,
        units: Range<u64>,
        scratch: &mut Scratch,
        stop: &Stop,
        emit: Emit,
    ) -> Result<Option<u64>, Stopped> {
        let crowded = self.split.crowded(self.strip);
        let classes = self.sides.each_ref().map(|side| &side.classes[..]);
        scratch
            .tables
            .as_flattened_mut()
            .iter_mut()
            .for_each(|it| it.guard(self.split.is_guarded()));
        // A fill waits until a table of it is needed.
        let mut waiting = [None; 2];
        for step in self.plan(units) {
            stop.check()?;
            #[cfg(test)]
            scratch.sabotage(&self.ready, step.unit);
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
            let are_intact = || [dark, light].iter().all(|table| table.is_intact(self.split.isa));
            let is_spoilt = !is_zero && !are_intact();
            if std::mem::take(&mut scratch.join.has_met_fault) || is_spoilt {
                return Ok(Some(step.unit));
            }
            emit(step.unit, u128::from(step.weight) * sum);
        }
        Ok(None)
    }
}
