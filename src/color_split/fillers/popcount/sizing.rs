//! How large blocks are. Larger ones are faster, but take more memory, and a stop loses more.

use std::time::Duration;

use super::cost::{BlockSize, LONGEST_PART};
use super::store::SHELF;
use crate::color_split::numbering::laps::{Lap, cut};
use crate::color_split::strips::Split;
use crate::color_split::strips::size::TableSize;
use crate::engine::grain::{FIRST_ROUNDS, Grain};
use crate::engine::units::UnitSet;
use crate::engine::work::Room;
use crate::simd::Isa;

/// Parts shrink by this step. Below it, the padding of the lists is much of their memory.
const PART_STEP: usize = 256;
/// A round is meant to last no longer than this, nor than such a share of a time limit.
const LONGEST_ROUND: Duration = Duration::from_secs(300);
const ROUNDS_IN_LIMIT: u32 = 10;

/// The laps of a strip that have units in `todo`.
pub(super) fn laps_to_do(split: &Split, strip: usize, todo: &UnitSet) -> Vec<Lap> {
    let mut laps = split.units.laps(strip);
    laps.retain(|lap| todo.within(lap.units()).next().is_some());
    laps
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    laps: usize,
    /// The bytes of the store, and of one worker's buffers.
    pub store: u64,
    pub worker: u64,
    /// The CPU seconds of a round.
    round: f64,
}

impl Limits {
    /// Those under which a run had this grain, unless it had no blocks.
    pub fn of_grain(grain: Grain) -> Option<Self> {
        let Grain::Blocks { laps } = grain else { return None };
        Some(Self { laps, store: u64::MAX, worker: u64::MAX, round: f64::INFINITY })
    }

    /// With ample memory.
    pub fn of_time(room: Room) -> Self {
        let share = |limit: Duration| (limit / ROUNDS_IN_LIMIT).div_f64(FIRST_ROUNDS);
        let round = room.time_limit.map_or(LONGEST_ROUND, |limit| LONGEST_ROUND.min(share(limit)));
        let round = round.as_secs_f64() * (room.threads as f64 + room.more_cores);
        Self { laps: usize::MAX, store: u64::MAX, worker: u64::MAX, round }
    }
}

/// What a strip has to put into blocks: the odd rows of its laps, in order.
pub(crate) struct Supply {
    odds: Vec<u16>,
    isa: Isa,
}

impl Supply {
    pub fn of(split: &Split, strip: usize, todo: &UnitSet) -> Self {
        let odds = laps_to_do(split, strip, todo).iter().map(|lap| lap.odd).collect();
        Self { odds, isa: split.isa }
    }

    /// The largest blocks within the limits. `None` if one shelf of slots, or a worker's shortest
    /// lists, would not fit.
    pub fn largest(&self, tables: [TableSize; 2], limits: Limits) -> Option<BlockSize> {
        let shelf = BlockSize { laps: SHELF, ..BlockSize::ideal(self.isa) };
        // A worker's totals leave half of its memory to the lists.
        let totals = shelf.totals_bytes(tables[0]).max(shelf.totals_bytes(tables[1]));
        let shelves =
            (limits.store / shelf.store_bytes(tables[0])).min((limits.worker / 2 / totals).max(1));
        let mut most = (shelves as usize).saturating_mul(SHELF).min(limits.laps);
        if most == 0 {
            return None;
        }
        // A smaller block takes longer for each table, so one cut may not be enough.
        loop {
            let size = self.of_at_most(most, tables, limits.worker)?;
            let excess = size.round_seconds(tables)? / limits.round;
            if excess <= 1.0 || size.laps == 1 {
                return Some(size);
            }
            most = ((size.laps as f64 / excess) as usize).max(1);
        }
    }

    /// Blocks of up to `most` laps, with the longest parts that fit in a worker's `bytes`.
    fn of_at_most(&self, most: usize, tables: [TableSize; 2], bytes: u64) -> Option<BlockSize> {
        let laps = cut(&self.odds, most).map(<[u16]>::len).max()?;
        let middle = cut(&self.odds, laps).nth(self.odds.len().div_ceil(laps) / 2)?;
        let some = middle.iter().step_by(middle.len().div_ceil(32));
        let near = |a: &u16| middle.iter().filter(|&b| (a ^ b).count_ones() == 2).count();
        let neighbours = some.clone().map(near).sum::<usize>() as f64 / some.len() as f64;
        let parts = (1..=LONGEST_PART / PART_STEP).rev().map(|steps| steps * PART_STEP);
        let mut sizes = parts.map(|part| BlockSize { laps, neighbours, part, isa: self.isa });
        sizes.find(|size| tables.iter().all(|&table| size.worker_bytes(table) <= bytes))
    }
}
