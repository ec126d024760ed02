//! What a strip needs in memory, and the tiles that fit it in a budget.

use super::model::{Filler, ListSize, TableSize, choose};
use crate::color_split::join::cache::Budget;
use crate::color_split::join::tree::{LANES, Leaf};

use crate::color_split::table::BATCH;
use crate::color_split::term::Term;

/// Lists vary around the model with their rows and columns; all figures allow this much.
const MARGIN: f64 = 2.0;

/// A listed placement has a word of diagonals and a word for its tag; a probe is the tag alone.
const PLACEMENT_BYTES: f64 = 16.0;
const PROBE_BYTES: f64 = 8.0;
/// A worker holds up to two tables for each color. A cell is a byte for each base-256 digit in use.
const TABLES: f64 = 4.0;
const TABLE_DIGITS: f64 = 2.0;
/// A worker's lookup tables, counters and other buffers of fixed size.
const FIXED_BYTES: u64 = 3 << 19;

/// Larger tiles than this gain little, so a worker takes no more unless it must.
const AMPLE_PER_WORKER: u64 = 768 << 20;
/// Likewise for shared trees, which grow with the strips that many workers keep in hand.
const AMPLE_TREES: u64 = 1 << 30;
const AMPLE_TREES_PER_WORKER: u64 = 64 << 20;
/// Kept probes beat listing them again only while they stay in the CPU's cache.
const AMPLE_PROBES: u64 = 16 << 20;
/// More probing groups than this at once only push a join's cells out of the cache.
const MOST_BATCHES: usize = 8;

/// How memory is divided.
pub(crate) struct MemoryPlan {
    pub per_worker: u64,
    pub kept_probes: u64,
    pub trees: Budget,
}

impl Default for MemoryPlan {
    fn default() -> Self {
        Self {
            per_worker: AMPLE_PER_WORKER,
            kept_probes: AMPLE_PROBES,
            trees: Budget::new(AMPLE_TREES),
        }
    }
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
}

impl ListSize {
    /// The placements of the first `queens` rows that lead to `groups` groups.
    fn level(self, queens: u32, groups: usize) -> f64 {
        let sets = groups.min(self.groups) as f64 * choose(self.queens, queens);
        MARGIN
            * sets.min(choose(self.board.width, queens))
            * (self.board.per_group(queens, self.board.most_open) + 2.0)
    }

    fn listed(self, groups: usize) -> f64 {
        self.level(self.queens, groups)
    }

    /// The two lists that listing `at_once` groups passes through.
    fn listing_bytes(self, at_once: usize) -> f64 {
        2.0 * PLACEMENT_BYTES
            * (0..self.queens).map(|queens| self.level(queens, at_once)).fold(0.0, f64::max)
    }

    fn tree_bytes(self, groups: usize) -> f64 {
        (self.listed(groups) / LANES as f64).ceil() * size_of::<Leaf>() as f64
    }
}

impl TableSize {
    pub fn tree_bytes(self) -> u64 {
        self.sliced.tree_bytes(self.sliced.groups) as u64
    }

    fn listing_bytes(self, at_once: usize) -> f64 {
        self.sliced.listing_bytes(at_once).max(self.probing.listing_bytes(at_once))
    }

    /// A worker's memory for filling this color's tables, and for its tables.
    fn bytes(self, Tiling { sliced, probing, at_once }: Tiling) -> u64 {
        let padded = |groups: usize| groups.next_multiple_of(BATCH) as f64;
        let tables = TABLES * TABLE_DIGITS * padded(self.sliced.groups) * padded(self.table_width);

        if self.filler == Filler::Search {
            return tables as u64 + FIXED_BYTES;
        }
        // Branches are ever shorter: together, they take about as much again as the list.
        let building =
            2.0 * PLACEMENT_BYTES * self.sliced.listed(sliced) + self.sliced.tree_bytes(sliced);
        // The survivors at all depths of a walk add up to about three lists of probes.
        let walking = (PLACEMENT_BYTES + 3.0 * PROBE_BYTES) * self.probing.listed(probing)
            + (sliced * probing) as f64;
        (tables + self.listing_bytes(at_once) + building + walking) as u64 + FIXED_BYTES
    }

    /// The largest tiles within `budget` bytes, or else the smallest.
    pub fn tiling(self, budget: u64) -> Tiling {
        let batches = self.probing.groups.div_ceil(BATCH);
        let mut tiling = Tiling {
            sliced: self.sliced.groups,
            probing: BATCH * batches.div_ceil(batches.div_ceil(MOST_BATCHES)),
            at_once: self.sliced.groups.max(self.probing.groups),
        };
        // A large tree spares the most work, so it gives way last.
        while self.bytes(tiling) > budget {
            if tiling.at_once > 1 && self.listing_bytes(tiling.at_once) > budget as f64 / 4.0 {
                tiling.at_once /= 2;
            } else if tiling.probing > BATCH {
                tiling.probing -= BATCH;
            } else if tiling.sliced > 1 {
                tiling.sliced = tiling.sliced.div_ceil(2);
            } else {
                return Tiling::SMALLEST;
            }
        }
        tiling
    }
}

impl Term {
    /// Divides `available` bytes between workers and shared trees. Returns the expected peak,
    /// which is more than that only if the smallest tiles do not fit.
    pub fn fit(&mut self, threads: usize, available: u64) -> u64 {
        let threads = threads as u64;
        let most = |bytes: &dyn Fn(&TableSize) -> u64| {
            self.sizes.iter().flatten().flatten().map(bytes).max().unwrap_or(0)
        };
        let least = most(&|color| color.bytes(Tiling::SMALLEST));
        if least * threads > available {
            return least * threads;
        }
        // Twice the least leaves room for trees that are worth walking.
        let per_worker = (available / threads).min(AMPLE_PER_WORKER.max(2 * least));
        let tiles = most(&|color| color.bytes(color.tiling(per_worker)));
        let kept_probes = ((available / threads - tiles) / 4).min(AMPLE_PROBES).min(4 * tiles);
        let workers = (tiles + kept_probes) * threads;
        let trees = (available - workers).min(AMPLE_TREES + AMPLE_TREES_PER_WORKER * threads);
        self.memory = MemoryPlan { per_worker, kept_probes, trees: Budget::new(trees) };

        let strip = (0..self.sizes.len()).map(|strip| self.tree_bytes(strip)).max().unwrap_or(0);
        let strips_in_hand = 1 + threads.isqrt();
        workers + trees.min(strip * strips_in_hand)
    }

    /// The memory of all the trees of a strip.
    pub(crate) fn tree_bytes(&self, strip: usize) -> u64 {
        let bytes = |sizes: [TableSize; 2]| {
            self.units
                .joined_patterns(strip, sizes.map(|size| size.filler))
                .map(|(color, _)| sizes[color].tree_bytes())
                .sum()
        };
        self.sizes[strip].map_or(0, bytes)
    }
}
