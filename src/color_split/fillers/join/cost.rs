//! The time and memory of a join, and the tiles that fit it in a budget.

use super::tree::{LANES, Leaf};
use crate::color_split::strips::size::{ListSize, TableSize, choose};
use crate::color_split::tables::table::BATCH;

/// Lists vary around the model with their rows and columns; all figures allow this much.
const MARGIN: f64 = 2.0;
/// A listed placement has a word of diagonals and a word for its tag; a probe is the tag alone.
const PLACEMENT_BYTES: f64 = 16.0;
const PROBE_BYTES: f64 = 8.0;
/// More probing groups than this at once only push a join's cells out of the cache.
const MOST_BATCHES: usize = 8;
/// The groups that a sample keeps of a side that it cuts down.
pub(crate) const SAMPLED_GROUPS: usize = 2 * BATCH;

/// For one table. Fitted to the tables of n = 19 to 24.
pub(crate) fn seconds(size: TableSize) -> f64 {
    let leaves = (size.even_rows.len() / LANES as f64).ceil();
    let probes = size.odd_rows.len();
    let batches = size.odd_rows.groups.div_ceil(BATCH) as f64;
    // The fuller the quarters, the more a tree of a given size prunes.
    let fullness = f64::from(size.odd_rows.queens) / f64::from(size.odd_rows.board.width);
    let tests = probes * leaves.powf(1.0 - 0.8 * fullness);
    3e-6 + 1e-9 * probes
        + 0.6e-9 * f64::from(size.odd_rows.queens.div_ceil(2)) * tests
        + 2e-6 * leaves * batches
}

/// For the trees of one pattern.
pub(crate) fn tree_seconds(size: TableSize) -> f64 {
    20e-6 + 30e-9 * size.even_rows.len()
}

pub(crate) fn tree_bytes(size: TableSize) -> u64 {
    leaf_bytes(size.even_rows, size.even_rows.groups) as u64
}

/// For a sample with a tile of this many sliced groups.
pub(crate) fn sample_seconds(size: TableSize, tile: usize) -> f64 {
    let probes = (SAMPLED_GROUPS as f64 / size.odd_rows.groups as f64).min(1.0);
    (tile as f64 / size.even_rows.groups as f64).min(1.0)
        * (tree_seconds(size) + probes * seconds(size))
}

/// The placements of the first `queens` rows that lead to `groups` groups.
fn level(list: ListSize, queens: u32, groups: usize) -> f64 {
    let sets = groups.min(list.groups) as f64 * choose(list.queens, queens);
    MARGIN
        * sets.min(choose(list.board.width, queens))
        * (list.board.per_group(queens, list.board.most_open) + 2.0)
}

fn listed(list: ListSize, groups: usize) -> f64 {
    level(list, list.queens, groups)
}

fn leaf_bytes(list: ListSize, groups: usize) -> f64 {
    (listed(list, groups) / LANES as f64).ceil() * size_of::<Leaf>() as f64
}

/// The two lists that listing `at_once` groups of either quarter passes through.
fn listing_bytes(size: TableSize, at_once: usize) -> f64 {
    let levels = |list: ListSize| (0..list.queens).map(move |queens| level(list, queens, at_once));
    2.0 * PLACEMENT_BYTES * levels(size.even_rows).chain(levels(size.odd_rows)).fold(0.0, f64::max)
}

/// How many groups one join takes on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiling {
    pub sliced: usize,
    /// A whole number of batches.
    pub probing: usize,
    /// How many of either are listed at once.
    pub at_once: usize,
}

impl Tiling {
    const SMALLEST: Self = Self { sliced: 1, probing: BATCH, at_once: 1 };

    /// A worker's memory for joining, and for its tables.
    pub fn bytes(self, size: TableSize) -> u64 {
        let Self { sliced, probing, at_once } = self;
        // Branches are ever shorter: together, they take about as much again as the list.
        let building = 2.0 * PLACEMENT_BYTES * listed(size.even_rows, sliced)
            + leaf_bytes(size.even_rows, sliced);
        // The survivors at all depths of a walk add up to about three lists of probes.
        let walking = (PLACEMENT_BYTES + 3.0 * PROBE_BYTES) * listed(size.odd_rows, probing)
            + (sliced * probing) as f64;
        size.table_bytes() + (listing_bytes(size, at_once) + building + walking) as u64
    }

    /// The largest tiles within `budget` bytes, or else the smallest.
    pub fn within(size: TableSize, budget: u64) -> Self {
        let batches = size.odd_rows.groups.div_ceil(BATCH);
        let mut tiling = Self {
            sliced: size.even_rows.groups,
            probing: BATCH * batches.div_ceil(batches.div_ceil(MOST_BATCHES)),
            at_once: size.even_rows.groups.max(size.odd_rows.groups),
        };
        // A large tree spares the most work, so it gives way last.
        while tiling.bytes(size) > budget {
            if tiling.at_once > 1 && listing_bytes(size, tiling.at_once) > budget as f64 / 4.0 {
                tiling.at_once /= 2;
            } else if tiling.probing > BATCH {
                tiling.probing -= BATCH;
            } else if tiling.sliced > 1 {
                tiling.sliced = tiling.sliced.div_ceil(2);
            } else {
                return Self::SMALLEST;
            }
        }
        tiling
    }
}
