//! Fills a table by joining the placements of its two quarters, a tile of column groups at a time.
//!
//! ```text
//! list the placements of the even rows, and sort them into a tree
//! for each placement of the odd rows:
//!     send it down the tree, past every branch that uses one of its diagonals
//!     at each leaf that it reaches, count the placements that share no diagonal with it
//! ```
//!
//! | Word | Meaning |
//! |---|---|
//! | Sliced | The placements of the even rows. They are held as one bit vector for each diagonal. |
//! | Probe | A placement of the odd rows, which is tested against those |
//! | Leaf, lane | 512 sliced placements; the bit position of one of them |
//! | Signature | The 16 diagonals on which a tree may branch, and a probe's bits for them |
//! | Tile, tiling | The groups that a join takes on at once, to fit in memory; how many those are |
//!
//! | File | Job |
//! |---|---|
//! | `placements` | Lists a quarter, grouped by its set of columns |
//! | `tree`, `cache` | Build the tree of the sliced side, and share it between workers |
//! | `probe`, `walk` | Pack the probes, and send them down the tree |
//! | `safe_lanes`, `tally` | Find a probe's matches in a leaf, and add them to the table |
//! | `cost` | Modelled time and memory, and the tiling |

pub(crate) mod cache;
pub(crate) mod cost;
pub(crate) mod placements;
mod probe;
mod safe_lanes;
mod tally;
pub(crate) mod tree;
pub(crate) mod walk;

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;

use self::cache::{Budget, SharedTrees, Slot};
use self::cost::{SAMPLED_GROUPS, Tiling};
use self::placements::{Placements, Wanted};
use self::tree::Tree;
use self::walk::{Corner, Walk};
use crate::color_split::strips::Frame;
use crate::color_split::strips::plan::Fill;
use crate::color_split::tables::table::{BATCH, Table};
use crate::engine::stop::{Stop, Stopped};
use crate::simd::vectorised;
use crate::system::Stopwatch;

/// The memory that joins may take.
#[derive(Clone)]
pub(crate) struct Allowance {
    pub per_worker: u64,
    pub kept_probes: u64,
    pub trees: Budget,
}

/// A worker's buffers.
#[derive(Default)]
pub(crate) struct Buffers {
    placements: Placements,
    walk: Walk,
    /// The CPU time spent building trees, which samples account for apart.
    pub tree_time: Duration,
    /// Whether a tree or a list of probes has changed in memory, which spoils the latest tables.
    pub has_met_fault: bool,
}

#[cfg(test)]
impl Buffers {
    pub fn probes(&mut self) -> &mut [u8] {
        self.walk.probes.bytes_mut()
    }
}

/// What the joins of one color of a strip share.
pub(crate) struct Join {
    allowance: Allowance,
    tiling: Tiling,
    /// One for each pattern of even rows.
    slots: Vec<(u64, Slot)>,
}

impl Join {
    pub fn new(frame: Frame, allowance: &Allowance) -> Self {
        let patterns = frame.split.even_patterns(frame.strip, frame.color);
        Self {
            allowance: allowance.clone(),
            tiling: Tiling::within(frame.size, allowance.per_worker),
            slots: patterns.into_iter().map(|rows| (rows, Slot::default())).collect(),
        }
    }

    pub fn fill(
        &self,
        frame: Frame,
        Fill { pattern, .. }: Fill,
        buffers: &mut Buffers,
        table: &mut Table,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let Frame { split, color, sides, .. } = frame;
        let tiling = self.tiling;
        let (sliced, probing) = (&sides[color], &sides[1 - color]);
        let quarter = &split.quarter(pattern.odd_rows, 1 - color);
        let slot = self.slots.iter().position(|&(rows, _)| rows == pattern.even_rows);
        let slot = slot.expect("a strip has a slot for each of its trees");

        buffers.walk.probes.limit = self.allowance.kept_probes as usize;
        table.reset(color, sliced.len(), probing.len());
        for (tile, first) in (0..sliced.len()).step_by(tiling.sliced).enumerate() {
            let moments = &sliced.moments[first..sliced.len().min(first + tiling.sliced)];
            let possible = probing.possible(moments, frame.least_moment(pattern));
            if possible == 0 {
                continue;
            }
            let shared_trees = self.shared_trees(frame, slot, buffers, stop)?;
            let tree = match &shared_trees {
                Some(shared) => &shared.trees[tile],
                None => &self.tree(frame, slot, first, buffers, stop)?,
            };
            let probing_tiles = probing.sets[color][..possible].chunks(tiling.probing);
            for (groups, batch) in probing_tiles.zip((0..).step_by(tiling.probing / BATCH)) {
                let probes = Wanted { quarter, groups, at_once: tiling.at_once };
                let cells = (&mut *table, Corner { sliced_group: first, batch });
                let Buffers { walk, placements, .. } = buffers;
                vectorised!(split.isa, |has| walk.run(has, tree, probes, placements, cells, stop))?;
                buffers.has_met_fault |= std::mem::take(&mut walk.probes.has_met_fault);
            }
            if !tree.is_intact(split.isa) {
                buffers.has_met_fault = true;
                shared_trees.iter().for_each(|spoilt| self.slots[slot].1.discard(spoilt));
            }
        }
        table.reflect(probing.originals(), &sliced.reversed);
        Ok(())
    }

    /// The shared trees of one slot, if there is room for them.
    pub fn shared_trees(
        &self,
        frame: Frame,
        slot: usize,
        buffers: &mut Buffers,
        stop: &Stop,
    ) -> Result<Option<Arc<SharedTrees>>, Stopped> {
        self.slots[slot].1.share(&self.allowance.trees, cost::tree_bytes(frame.size), || {
            let tiles = (0..frame.sides[frame.color].len()).step_by(self.tiling.sliced);
            tiles.map(|first| self.tree(frame, slot, first, buffers, stop)).collect()
        })
    }

    /// A slot's tree for the tile of groups from `first` on.
    fn tree(
        &self,
        frame: Frame,
        slot: usize,
        first: usize,
        buffers: &mut Buffers,
        stop: &Stop,
    ) -> Result<Tree, Stopped> {
        let watch = Stopwatch::start();
        let Tiling { sliced, at_once, .. } = self.tiling;
        let groups = &frame.sides[frame.color].sets[frame.color][first..];
        let quarter = &frame.split.quarter(self.slots[slot].0, frame.color);
        let wanted = Wanted { quarter, groups: &groups[..sliced.min(groups.len())], at_once };
        let tree = vectorised!(frame.split.isa, |has| Tree::new(
            has,
            wanted,
            &mut buffers.placements,
            stop
        ));
        let tree = if frame.split.is_guarded() { tree?.sealed(frame.split.isa) } else { tree? };
        buffers.tree_time += watch.elapsed();
        Ok(tree)
    }

    #[cfg(test)]
    pub fn with_each_leaf(&self, mut change: impl FnMut(&mut [u8])) {
        self.slots.iter().for_each(|(_, slot)| slot.with_leaf(&mut change));
    }

    /// The seconds for a table and for its trees, from a tree of full size and a few probing
    /// groups. Small trees would prune less.
    pub fn sample(
        &self,
        frame: Frame,
        fill: Fill,
        random: &mut Rng,
        buffers: &mut Buffers,
        table: &mut Table,
        stop: &Stop,
    ) -> Result<[f64; 2], Stopped> {
        let (sliced, probing) = (&frame.sides[frame.color], &frame.sides[1 - frame.color]);
        let (sliced, trees) = sliced.thin(sliced.len(), self.tiling.sliced, random);
        let (probing, probes) = probing.thin(probing.probed(), SAMPLED_GROUPS, random);
        let sides = &if frame.color == 0 { [sliced, probing] } else { [probing, sliced] };
        let part = Frame { sides, ..frame };
        let join = Self::new(part, &self.allowance);
        let watch = Stopwatch::start();
        let earlier_trees = buffers.tree_time;
        join.fill(part, fill, buffers, table, stop)?;
        let building = (buffers.tree_time - earlier_trees).as_secs_f64();
        Ok([trees * probes * (watch.elapsed().as_secs_f64() - building), trees * building])
    }
}
