//! Running one unit: its two tables, tile by tile, and their dot product.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::columns::ColumnSets;
use super::cost::memory::Tiling;
use super::cost::model::TableSize;
use super::join::cache::{SharedTrees, Slot};
use super::join::placements::{Placements, Wanted};
use super::join::tree::Tree;
use super::join::{Corner, Join};
use super::pattern::Pattern;
use super::spread::least_moment;
use super::table::{BATCH, Table, dot};
use super::term::Term;
use crate::engine::stop::{Stop, Stopped};
use crate::system::Stopwatch;

/// What the units of a strip share.
pub(crate) struct Shared {
    /// The even and the odd columns.
    pub(crate) sides: [ColumnSets; 2],
    /// By color.
    pub(crate) tilings: [Tiling; 2],
    /// One for each color and pattern of even rows.
    slots: Vec<((usize, u64), Slot)>,
}

impl Shared {
    pub(crate) fn new(
        plan: &Term,
        strip: usize,
        sizes: [TableSize; 2],
        sides: [ColumnSets; 2],
    ) -> Self {
        let slots = plan.units.tree_patterns(strip).into_iter().map(|tree| (tree, Slot::default()));
        let tilings = sizes.map(|color| color.tiling(plan.memory.per_worker));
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
pub(crate) struct StripTables<'a> {
    plan: &'a Term,
    index: usize,
    pub sizes: [TableSize; 2],
    pub shared: &'a Shared,
}

impl Term {
    pub(crate) fn open<'a>(
        &'a self,
        index: usize,
        shared: &'a OnceLock<Shared>,
    ) -> Option<StripTables<'a>> {
        let sizes = self.sizes[index]?;
        let side = |parity| self.columns.side(&self.units, index, parity);
        let shared = shared.get_or_init(|| Shared::new(self, index, sizes, [0, 1].map(side)));
        shared.sides.iter().all(|side| side.len() > 0).then_some(StripTables {
            plan: self,
            index,
            sizes,
            shared,
        })
    }
}

impl StripTables<'_> {
    /// The weighted dot product of the two sizes' tables.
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
        Ok(dot(self.plan.isa, dark, light, &evens.classes, &odds.classes))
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
        scratch.join.keep_probes(self.plan.memory.kept_probes);
        scratch.tables[color].reset(sliced.len(), probing.len());
        for (tile, first) in (0..sliced.len()).step_by(tiling.sliced).enumerate() {
            let possible = probing.possible(
                &sliced.moments[first..sliced.len().min(first + tiling.sliced)],
                least_moment,
            );
            if possible == 0 {
                continue;
            }
            let shared_trees = self.shared_trees(slot, scratch, stop)?;
            let tree = match &shared_trees {
                Some(shared_trees) => &shared_trees.trees[tile],
                None => &self.tree(slot, first, scratch, stop)?,
            };
            let Scratch { placements, join, tables, .. } = scratch;
            let probing_tiles = probing.sets[color][..possible].chunks(tiling.probing);
            for (groups, batch) in probing_tiles.zip((0..).step_by(tiling.probing / BATCH)) {
                let probes = Wanted { quarter, groups, at_once: tiling.at_once };
                let cells = (&mut tables[color], Corner { sliced_group: first, batch });
                join.run(self.plan.isa, tree, probes, placements, cells, stop)?;
            }
        }
        scratch.tables[color].reflect(probing.probed(), &probing.originals, &sliced.reversed);
        scratch.held[color] = Some((self.index, pattern));
        Ok(())
    }

    /// The shared trees of one of the strip's slots, if there is room for them.
    pub fn shared_trees(
        &self,
        slot: usize,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<Option<Arc<SharedTrees>>, Stopped> {
        let ((color, _), trees) = &self.shared.slots[slot];
        trees.share(&self.plan.memory.trees, self.sizes[*color].tree_bytes(), || {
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
        let tree = Tree::new(self.plan.isa, wanted, &mut scratch.placements, stop);
        scratch.tree_time += watch.elapsed();
        tree
    }
}
