//! The time and memory of the popcount filler.

use super::cover::{PASS, UsualPiece};
use super::store::SHELF;
use super::window::MAX_EXTRA;
use crate::color_split::strips::size::{TableSize, choose};
use crate::engine::grain::Grain;
use crate::engine::rounds::WAITING;
use crate::simd::{Isa, Kernel};

/// A stem has at least one inner queen.
const LEAST_QUEENS: u32 = 3;
/// The seconds of one step of the search for a cover.
const COVER_STEP: f64 = 2e-5;
/// The most steps that are worth taking for each table.
const MOST_STEPS: usize = 400;
/// The share of a round's time that its cover may take. Ten times the steps make a round about 4%
/// faster, so more would not pay.
const COVER_SHARE: f64 = 0.012;
/// A cover is found while the rounds before its own are being filled, so a block's first covers
/// must be quick. Each round before it allows this share. That is half of a round's wall time on
/// 256 threads.
const SHARE_PER_ROUND: f64 = 0.002;
/// Even the first cover may take this share of the time of one piece.
const SHARE_OF_PIECE: f64 = 0.15;
/// The most tables that a round fills for each lap, on average over the laps.
const ROUND_TABLES: f64 = 1.5;
/// The most outer placements that are worth taking at once. Only a crowded color has so many. Its
/// last lists are short, so every further part pays dearly for starting and padding them.
/// Twice this is no faster, and sends a fifth more bytes past a 3 MB cache.
pub(super) const LONGEST_PART: usize = 8192;
/// The length of part to which the time is fitted.
const FITTED_PART: usize = 4096;

/// The blocks of one strip.
#[derive(Clone, Copy)]
pub(crate) struct BlockSize {
    /// The most laps in one.
    pub(super) laps: usize,
    /// How many of them differ from a given one in only one odd row.
    pub(super) neighbours: f64,
    /// The most outer placements that a worker takes at once, which bounds its lists.
    pub part: usize,
    pub(super) isa: Isa,
}

impl BlockSize {
    /// As good as real ones get.
    pub fn ideal(isa: Isa) -> Self {
        Self { laps: 512, neighbours: 35.0, part: LONGEST_PART, isa }
    }

    pub fn grain(self) -> Grain {
        Grain::Blocks { laps: self.laps }
    }

    /// For one table, if blocks can fill it. Each form is fitted to its own pieces of n = 23 to 30,
    /// against the join and the search on the same CPU. NEON and the older AVX-512 have the figures
    /// of AVX2.
    pub fn seconds(self, size: TableSize) -> Option<f64> {
        let (board, queens) = (size.even_rows.board, size.odd_rows.queens);
        let stem = queens.checked_sub(LEAST_QUEENS)? + 1;
        let lists = size.searched[0] as f64 * choose(board.mean_width as u32 + 1, stem);
        // On an odd board, windows share less beyond the mirror images that `searched` leaves out.
        let windows = if board.mean_width.fract() == 0.0 { 1.0 } else { 1.5 };
        // Each part pays for starting and padding every list.
        let parts = |part: usize| 1.0 + size.placements(0) / part as f64;
        let starts = f64::from(queens) * parts(self.part) / parts(FITTED_PART);
        let sifted = f64::from(stem) * size.placements(stem - 1);
        let nanoseconds = match self.isa.kernel() {
            _ if self.isa.has_vbmi2() => {
                0.11 * (f64::from(queens) * size.placements(stem) + 66.0 * starts)
            }
            // Plain Rust looks bytes up one by one.
            Kernel::Portable => 0.94 * sifted + 12.0 * starts,
            _ => 0.235 * sifted + 3.0 * starts,
        };
        Some(COVER_STEP + 1e-9 * nanoseconds * windows * lists / (1.0 + self.neighbours).sqrt())
    }

    /// The real CPU time of a round of the slower color, if blocks can fill both.
    pub(super) fn round_seconds(self, tables: [TableSize; 2]) -> Option<f64> {
        let slowest = self.seconds(tables[0])?.max(self.seconds(tables[1])?);
        Some(self.isa.pace() * slowest * self.laps as f64)
    }

    /// For one piece.
    pub fn sample_seconds(self, size: TableSize) -> f64 {
        self.seconds(size).unwrap_or(0.0) * self.laps as f64 / size.searched[0].div_ceil(2) as f64
    }

    /// How many steps the search for a round's cover is worth. The round has so many `tables` and
    /// `pieces`, and so many rounds of its block come before it.
    pub(super) fn cover_steps(
        self,
        size: TableSize,
        tables: usize,
        pieces: usize,
        rounds_before: usize,
    ) -> usize {
        let share = SHARE_OF_PIECE / pieces as f64 + SHARE_PER_ROUND * rounds_before as f64;
        let seconds = share.min(COVER_SHARE) * self.seconds(size).unwrap_or(0.0) * tables as f64;
        (tables + (seconds / COVER_STEP) as usize).min(MOST_STEPS * tables)
    }

    /// What the prices of a cover rest on.
    pub(super) fn usual_piece(self, size: TableSize) -> UsualPiece {
        let queens = size.odd_rows.queens;
        let [stem, parent, grandparent] = [2, 3, 4].map(|fewer| queens.saturating_sub(fewer));
        UsualPiece {
            lengths: [stem, parent, grandparent].map(|rows| size.placements(rows) as f32),
            reads: [stem, parent].map(|rows| (sets(size, rows) * f64::from(rows)) as f32),
            lists: sets(size, stem) as f32,
            pairs: (sets(size, queens) * choose(queens, 2)) as f32,
            parts: (size.placements(0) / self.part as f64).ceil() as f32,
        }
    }

    pub fn store_bytes(self, size: TableSize) -> u64 {
        (size_of::<u16>() * size.even_rows.groups * size.table_width) as u64
            * self.laps.next_multiple_of(SHELF) as u64
    }

    /// The totals of the piece that a worker is filling, and of its share of the backlog.
    pub(super) fn totals_bytes(self, size: TableSize) -> u64 {
        let cells = sets(size, size.odd_rows.queens);
        (ROUND_TABLES * cells) as u64 * ((1 + WAITING) * self.laps * size_of::<u16>()) as u64
    }

    /// A worker's lists and totals, for an outer shape with many placements.
    pub fn worker_bytes(self, size: TableSize) -> u64 {
        let queens = size.odd_rows.queens;
        let outer = (2.0 * size.placements(0)).min(self.part as f64);
        // Every row thins the lists of a crowded color out, though less so for some rows than for
        // most.
        let kept = |rows: u32| (2.5 * size.placements(rows) / size.placements(0)).min(0.8);
        let level = |rows: u32| sets(size, rows) * (outer * kept(rows) + 128.0);
        let lists = (0..queens - 2).map(level).sum::<f64>();
        // A few passes are far from full, and each pair of a window takes four bytes.
        let per_cell = (8 * PASS * size_of::<u16>()) as f64 + 16.0 * choose(queens, 2);
        let more = lists * size_of::<u64>() as f64 + sets(size, queens) * per_cell;
        self.totals_bytes(size) + more as u64 + (1 << 20)
    }
}

/// The sets of so many columns in the widest window.
fn sets(size: TableSize, columns: u32) -> f64 {
    let width = size.even_rows.board.width;
    choose(width, columns) + MAX_EXTRA as f64 * choose(width - 1, columns.max(1) - 1)
}
