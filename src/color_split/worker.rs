//! Running one unit: its two tables, tile by tile, and their dot product.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::ColorSplit;
use super::cache::{Forest, Slot};
use super::columns::Side;
use super::join::{Corner, Join};
use super::memory::Tiling;
use super::model::Color;
use super::pattern::Pattern;
use super::placements::{Placements, Wanted};
use super::spread::least_moment;
use super::table::{BATCH, Table, dot};
use super::tree::Tree;
use crate::simd::vectorised;
use crate::stop::{Stop, Stopped};
use crate::system::Stopwatch;

/// What the units of a strip share.
pub(crate) struct Shared {
    /// The even and the odd columns.
    pub(super) sides: [Side; 2],
    /// By color.
    pub(super) tilings: [Tiling; 2],
    /// One for each color and pattern of even rows.
    slots: Vec<((usize, u64), Slot)>,
}

impl Shared {
    pub(super) fn new(
        plan: &ColorSplit,
        strip: usize,
        colors: [Color; 2],
        sides: [Side; 2],
    ) -> Self {
        let slots = plan.units.tree_patterns(strip).into_iter().map(|tree| (tree, Slot::default()));
        let tilings = colors.map(|color| color.tiling(plan.allowance.per_worker));
        Self { sides, tilings, slots: slots.collect() }
    }
}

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
    plan: &'a ColorSplit,
    index: usize,
    pub colors: [Color; 2],
    pub shared: &'a Shared,
}

impl ColorSplit {
    pub(super) fn open<'a>(
        &'a self,
        index: usize,
        shared: &'a OnceLock<Shared>,
    ) -> Option<Strip<'a>> {
        let colors = self.colors[index]?;
        let side = |parity| self.columns.side(&self.units, index, parity);
        let shared = shared.get_or_init(|| Shared::new(self, index, colors, [0, 1].map(side)));
        shared.sides.iter().all(|side| side.len() > 0).then_some(Strip {
            plan: self,
            index,
            colors,
            shared,
        })
    }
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
        let crowded = self.plan.units.crowded(self.index);
        for color in [crowded, 1 - crowded] {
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
        let (sliced, probing) = (&self.shared.sides[color], &self.shared.sides[1 - color]);
        let (units, tiling) = (&self.plan.units, self.shared.tilings[color]);
        let quarter = &units.quarter(pattern.probing, 1 - color);
        let least_moment =
            if color == units.crowded(self.index) { least_moment(pattern) } else { 0 };
        let slot = self.shared.slots.iter().position(|(tree, _)| *tree == (color, pattern.sliced));
        let slot = slot.expect("a strip has a slot for each of its trees");

        scratch.held[color] = None;
        scratch.join.keep_probes(self.plan.allowance.kept_probes);
        scratch.tables[color].reset(sliced.len(), probing.len());
        for (tile, first) in (0..sliced.len()).step_by(tiling.sliced).enumerate() {
            let possible = probing.possible(
                &sliced.moments[first..sliced.len().min(first + tiling.sliced)],
                least_moment,
            );
            if possible == 0 {
                continue;
            }
            let forest = self.forest(slot, scratch, stop)?;
            let tree = match &forest {
                Some(forest) => &forest.trees[tile],
                None => &self.tree(slot, first, scratch, stop)?,
            };
            let Scratch { placements, join, tables, .. } = scratch;
            let probing_tiles = probing.sets[color][..possible].chunks(tiling.probing);
            for (groups, batch) in probing_tiles.zip((0..).step_by(tiling.probing / BATCH)) {
                let probes = Wanted { quarter, groups, at_once: tiling.at_once };
                let cells = (&mut tables[color], Corner { sliced_group: first, batch });
                vectorised!(self.plan.isa, |V| join
                    .run::<V>(tree, probes, placements, cells, stop))?;
            }
        }
        scratch.tables[color].reflect(probing.probed(), &probing.originals, &sliced.reversed);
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
        let ((color, _), trees) = &self.shared.slots[slot];
        trees.share(&self.plan.allowance.trees, self.colors[*color].tree_bytes(), || {
            let tiles =
                (0..self.shared.sides[*color].len()).step_by(self.shared.tilings[*color].sliced);
            tiles.map(|first| self.tree(slot, first, scratch, stop)).collect()
        })
    }

    /// A slot's tree for the tile of groups from `first` on.
    fn tree(
        &self,
        slot: usize,
        first: usize,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<Tree, Stopped> {
        let (watch, ((color, rows), _)) = (Stopwatch::start(), &self.shared.slots[slot]);
        let (Tiling { sliced, at_once, .. }, groups) =
            (self.shared.tilings[*color], &self.shared.sides[*color].sets[*color][first..]);
        let quarter = &self.plan.units.quarter(*rows, *color);
        let wanted = Wanted { quarter, groups: &groups[..sliced.min(groups.len())], at_once };
        let tree =
            vectorised!(self.plan.isa, |V| Tree::build::<V>(wanted, &mut scratch.placements, stop));
        scratch.tree_time += watch.elapsed();
        tree
    }
}
