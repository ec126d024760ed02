//! The time and memory of the popcount filler.

use super::cover::PASS;
use super::store::LINE_LANES;
use super::window::MAX_EXTRA;
use crate::color_split::strips::size::{TableSize, choose};
use crate::engine::grain::Grain;
use crate::engine::rounds::WAITING;
use crate::simd::{Isa, Kernel};

/// A stem has at least one inner queen.
const LEAST_QUEENS: u32 = 3;
/// The seconds that it takes to find a table its stems and passes.
const PLANNING: f64 = 2e-5;
/// The most tables that a round fills for each lane, on average over the lanes.
pub(super) const ROUND_TABLES: f64 = 1.5;
/// The most outer placements that are worth taking at once. With VBMI2, a third of it is 15% slower.
pub(super) const LONGEST_PART: usize = 4096;

/// The blocks of one strip.
#[derive(Clone, Copy)]
pub(crate) struct BlockSize {
    /// The most laps in one.
    pub(super) lanes: usize,
    /// How many of them differ from a given one in only one odd row.
    pub(super) neighbours: f64,
    /// The most outer placements that a worker takes at once, which bounds its lists.
    pub part: usize,
    pub(super) isa: Isa,
}

impl BlockSize {
    /// As good as real ones get.
    pub fn ideal(isa: Isa) -> Self {
        Self { lanes: 512, neighbours: 35.0, part: LONGEST_PART, isa }
    }

    pub fn grain(self) -> Grain {
        Grain::Blocks { lanes: self.lanes }
    }

    /// For one table, if blocks can fill it. Each form is fitted to its own pieces of n = 23 to 30, against
    /// the join and the search on the same CPU. NEON and the older AVX-512 have the figures of AVX2.
    pub fn seconds(self, size: TableSize) -> Option<f64> {
        let (board, queens) = (size.sliced.board, size.probing.queens);
        let stem = queens.checked_sub(LEAST_QUEENS)? + 1;
        let lists = size.searched[0] as f64 * choose(board.mean_width as u32 + 1, stem);
        // On an odd board, windows share less beyond the mirror images that `searched` leaves out.
        let windows = if board.mean_width.fract() == 0.0 { 1.0 } else { 1.5 };
        // Each part pays for starting and padding every list.
        let parts = |part: usize| 1.0 + size.placements(0) / part as f64;
        let starts = f64::from(queens) * parts(self.part) / parts(LONGEST_PART);
        let sifted = f64::from(stem) * size.placements(stem - 1);
        let nanoseconds = match self.isa.kernel() {
            _ if self.isa.has_lines() => {
                0.11 * (f64::from(queens) * size.placements(stem) + 66.0 * starts)
            }
            // Plain Rust looks bytes up one by one.
            Kernel::Portable => 0.94 * sifted + 12.0 * starts,
            _ => 0.235 * sifted + 3.0 * starts,
        };
        Some(PLANNING + 1e-9 * nanoseconds * windows * lists / (1.0 + self.neighbours).sqrt())
    }

    /// The models' clock is that of a core with AVX-512.
    pub(super) fn real_seconds(self, size: TableSize) -> Option<f64> {
        Some(self.seconds(size)? * if self.isa.has_lines() { 1.0 } else { 1.6 })
    }

    /// For one piece.
    pub fn sample_seconds(self, size: TableSize) -> f64 {
        self.seconds(size).unwrap_or(0.0) * self.lanes as f64 / size.searched[0].div_ceil(2) as f64
    }

    pub fn store_bytes(self, size: TableSize) -> u64 {
        (size_of::<u16>() * size.sliced.groups * size.table_width) as u64
            * self.lanes.next_multiple_of(LINE_LANES) as u64
    }

    /// The totals of the piece that a worker is filling, and of its share of the backlog.
    pub(super) fn totals_bytes(self, size: TableSize) -> u64 {
        let cells = sets(size, size.probing.queens);
        (ROUND_TABLES * cells) as u64 * ((1 + WAITING) * self.lanes * size_of::<u16>()) as u64
    }

    /// A worker's lists and totals, for an outer shape with many placements.
    pub fn worker_bytes(self, size: TableSize) -> u64 {
        let queens = size.probing.queens;
        let length = 0.8 * (2.0 * size.placements(0)).min(self.part as f64) + 128.0;
        let lists = (0..queens - 2).map(|columns| sets(size, columns)).sum::<f64>() * length;
        // A few passes are far from full, and each pair of a window takes four bytes.
        let per_cell = (8 * PASS * size_of::<u16>()) as f64 + 16.0 * choose(queens, 2);
        let more = lists * size_of::<u64>() as f64 + sets(size, queens) * per_cell;
        self.totals_bytes(size) + more as u64 + (1 << 20)
    }
}

/// The sets of so many columns in the widest window.
fn sets(size: TableSize, columns: u32) -> f64 {
    let width = size.sliced.board.width;
    choose(width, columns) + MAX_EXTRA as f64 * choose(width - 1, columns.max(1) - 1)
}
