//! Running one unit: its two tables, tile by tile, and their dot product.

use std::sync::Arc;
use std::time::Duration;

use super::cache::Forest;
use super::join::{Corner, Join};
use super::model::Color;
use super::pattern::Pattern;
use super::quarter::Placements;
use super::table::{BATCH, Table, dot};
use super::tree::Tree;
use super::{ColorSplit, DARK, LIGHT, Shared};
use crate::simd::vectorised;
use crate::stop::{Stop, Stopped};
use crate::system::Stopwatch;

#[derive(Default)]
pub(crate) struct Scratch {
    /// The CPU time spent building trees, which samples account for apart.
    pub tree_time: Duration,
    placements: Placements,
    join: Join,
    /// By color. They outlast a unit, because the next one can often use one of them.
    tables: [Table; 2],
    /// By color: the strip and pattern whose finished table is at hand.
    held: [Option<(usize, Pattern)>; 2],
}

impl Scratch {
    /// Call this before and after running units on other columns than their strip's own.
    pub fn forget_tables(&mut self) {
        self.held = [None; 2];
    }
}

/// A strip that has cells to fill.
pub(super) struct Strip<'a> {
    pub plan: &'a ColorSplit,
    pub index: usize,
    pub colors: [Color; 2],
    pub shared: &'a Shared,
}

impl Strip<'_> {
    /// The weighted dot product of the two colors' tables.
    pub fn count(
        &self,
        patterns: [Pattern; 2],
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<u128, Stopped> {
        // Only the crowded color is likely to come out empty, which spares the other.
        let is_dark_crowded =
            patterns[DARK].sliced.count_ones() > patterns[LIGHT].sliced.count_ones();
        for color in if is_dark_crowded { [DARK, LIGHT] } else { [LIGHT, DARK] } {
            if scratch.held[color] != Some((self.index, patterns[color])) {
                self.fill(color, patterns[color], scratch, stop)?;
            }
            if scratch.tables[color].is_zero() {
                return Ok(0);
            }
        }
        let ([dark, light], [evens, odds]) = (&scratch.tables, &self.shared.sides);
        Ok(vectorised!(self.plan.isa, |V| dot::<V>(dark, light, &evens.kinds, &odds.kinds)))
    }

    pub fn fill(
        &self,
        color: usize,
        pattern: Pattern,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let slot = self.shared.slots.iter().position(|(tree, _)| *tree == (color, pattern.sliced));
        let forest =
            self.forest(slot.expect("a strip has a slot for each of its trees"), scratch, stop)?;
        let (sliced, probing) =
            (&self.shared.sides[color].sets[color], &self.shared.sides[1 - color].sets[color]);
        let (quarter, tiling) =
            (self.plan.quarter(pattern.probing, 1 - color), self.shared.tilings[color]);

        scratch.held[color] = None;
        scratch.join.keep_probes(self.plan.kept_probe_bytes);
        scratch.tables[color].reset(sliced.len(), probing.len());
        for (i, groups) in sliced.chunks(tiling.sliced).enumerate() {
            let tree = match &forest {
                Some(forest) => &forest.trees[i],
                None => &self.tree(color, pattern.sliced, groups, scratch, stop)?,
            };
            let Scratch { placements, join, tables, .. } = scratch;
            for (j, groups) in
                probing.chunks(tiling.probing).enumerate().filter(|_| !tree.leaves.is_empty())
            {
                let corner =
                    Corner { sliced_group: i * tiling.sliced, batch: j * tiling.probing / BATCH };
                let (probes, cells) = ((&quarter, groups), (&mut tables[color], corner));
                vectorised!(self.plan.isa, |V| join
                    .run::<V>(tree, probes, placements, cells, stop))?;
            }
        }
        scratch.held[color] = Some((self.index, pattern));
        Ok(())
    }

    /// The shared trees of one of the strip's slots, if there is room for them.
    pub fn forest(
        &self,
        slot: usize,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<Option<Arc<Forest>>, Stopped> {
        let ((color, rows), ref slot) = self.shared.slots[slot];
        slot.share(&self.plan.trees, self.colors[color].tree_bytes(), || {
            let tiles =
                self.shared.sides[color].sets[color].chunks(self.shared.tilings[color].sliced);
            tiles.map(|groups| self.tree(color, rows, groups, scratch, stop)).collect()
        })
    }

    fn tree(
        &self,
        color: usize,
        rows: u64,
        groups: &[u16],
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<Tree, Stopped> {
        let (watch, quarter) = (Stopwatch::start(), self.plan.quarter(rows, color));
        let tree = vectorised!(self.plan.isa, |V| Tree::build::<V>(
            &quarter,
            groups,
            &mut scratch.placements,
            stop
        ));
        scratch.tree_time += watch.elapsed();
        tree
    }
}
