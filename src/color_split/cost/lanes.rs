//! How large blocks may be. Larger ones are faster, but take more memory, and a stop loses more.

use std::time::Duration;

use crate::color_split::fillers::popcount::cost::{
    LONGEST_PART, ROUND_TABLES, seconds, store_bytes, worker_bytes,
};
use crate::color_split::fillers::popcount::store::LINE_LANES;
use crate::color_split::strips::size::{BlockSize, TableSize};
use crate::engine::work::Room;
use crate::simd::Isa;

/// The best that blocks can be.
pub(crate) fn full_blocks(isa: Isa) -> BlockSize {
    BlockSize { lanes: MOST_LANES, neighbours: 35.0, part: LONGEST_PART, isa }
}

const MOST_LANES: usize = 512;
/// Parts shrink by this step. Below it, the padding of the lists is much of their memory.
const PART_STEP: usize = 256;
/// The store takes no more than this up to n = 28, where it holds 160 of the largest tables.
const AMPLE_STORE: u64 = 3_900_000_000;
/// A round is meant to last no longer than this, nor than such a share of a time limit.
const LONGEST_ROUND: Duration = Duration::from_secs(300);
const ROUNDS_IN_LIMIT: u32 = 10;

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub lanes: usize,
    /// The bytes of the store, and of one worker's lists.
    pub store: u64,
    pub worker: u64,
    /// The CPU seconds of a round.
    pub round: f64,
}

impl Limits {
    pub fn of_lanes(lanes: usize) -> Self {
        Self {
            lanes: lanes.min(MOST_LANES),
            store: u64::MAX,
            worker: u64::MAX,
            round: f64::INFINITY,
        }
    }

    pub fn of(n: u32, room: Room) -> Self {
        let round = room
            .time_limit
            .map_or(LONGEST_ROUND, |limit| LONGEST_ROUND.min(limit / ROUNDS_IN_LIMIT));
        // Two sizes further, tables are nearly four times as large, and blocks gain more from lanes.
        let store = AMPLE_STORE << (3 * n.saturating_sub(28) / 2);
        Self {
            lanes: MOST_LANES,
            store,
            worker: room.bytes / 2 / room.threads as u64,
            round: round.as_secs_f64() * room.threads as f64,
        }
    }

    /// For a strip's tables. `None` if a line of lanes, or a worker's shortest lists, would not fit.
    pub fn largest(self, sizes: [TableSize; 2], isa: Isa) -> Option<BlockSize> {
        let table = sizes.map(|size| {
            seconds(TableSize { blocks: Some(full_blocks(isa)), ..size }).unwrap_or(0.0)
        });
        let in_time = (self.round / ROUND_TABLES / table[0].max(table[1])) as usize;
        let lines =
            (self.store / store_bytes(sizes[0], LINE_LANES)).min(self.lanes as u64) as usize;
        let lanes = self.lanes.min(lines * LINE_LANES).min(in_time.max(1));
        let fits = |&blocks: &BlockSize| {
            let bytes = sizes.map(|size| worker_bytes(TableSize { blocks: Some(blocks), ..size }));
            lanes > 0 && bytes[0].max(bytes[1]) <= self.worker
        };
        let parts = (1..=LONGEST_PART / PART_STEP).rev().map(|steps| steps * PART_STEP);
        parts.map(|part| BlockSize { lanes, part, ..full_blocks(isa) }).find(fits)
    }
}
