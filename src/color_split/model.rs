//! What a class costs in time and memory, and the tiles that fit it in a budget.

use super::quarter::MAX_QUEENS;
use super::table::BATCH;
use super::tree::{LANES, Leaf};
use crate::board::OpenSquares;

/// Lists vary around the model with their rows and columns; memory figures allow this much.
const MARGIN: f64 = 2.0;

/// More probing groups than this at once only push a join's cells out of the cache.
const MOST_BATCHES: usize = 8;

/// The spread bound: `queens` on one color have diagonals at least two apart, which forces their
/// rows and columns to lie far from their means. Could the outermost lines do it?
pub(super) fn fits_one_color(n: u32, queens: u32) -> bool {
    let outermost: u32 = (0..queens).map(|i| (n - 1 - i / 2 * 2).pow(2)).sum();
    3 * outermost >= 2 * (queens.pow(3) - queens) && queens as usize <= 2 * MAX_QUEENS
}

fn choose(n: u32, k: u32) -> f64 {
    (0..k).map(|i| f64::from(n.saturating_sub(i)) / f64::from(i + 1)).product()
}

/// How constraints thin out the lists of a board.
#[derive(Clone, Copy)]
pub(super) struct Thinning {
    width: u32,
    /// Settled queens, by the parities of their row and column.
    settled: [[u32; 2]; 2],
    /// The share of a free row's squares in free columns that is open: the mean and the largest.
    open: [f64; 2],
}

impl Thinning {
    pub fn of(open: &OpenSquares) -> Self {
        let mut settled = [[0; 2]; 2];
        open.settled()
            .for_each(|queen| settled[queen.row as usize % 2][queen.column as usize % 2] += 1);
        let free = open.free_rows().count().max(1) as f64;
        let shares =
            || open.free_rows().map(|row| f64::from(open.rows()[row as usize].count_ones()) / free);
        let shares = [shares().sum::<f64>() / free, shares().fold(0.0, f64::max)];
        Self { width: open.size().div_ceil(2).max(1), settled, open: shares }
    }

    pub fn lists(
        self,
        row_parity: usize,
        column_parity: usize,
        queens: u32,
        groups: usize,
    ) -> Lists {
        let settled = self.settled[row_parity][column_parity];
        Lists { board: self, queens: queens.saturating_sub(settled), groups }
    }
}

/// The expected placements of one quarter.
#[derive(Clone, Copy)]
pub(super) struct Lists {
    board: Thinning,
    /// Not counting settled ones.
    queens: u32,
    pub groups: usize,
}

impl Lists {
    /// Placements per column set. Two queens in a quarter of width `w` miss each other's diagonals
    /// with a chance near `exp(-1.6 / w)`, as counted for n = 22 to 32.
    fn per_group(self, queens: u32, open: f64) -> f64 {
        let pairs = choose(queens, 2);
        let orders: f64 = (1..=queens).map(|i| f64::from(i) * open).product();
        orders * (-1.6 * pairs / f64::from(self.board.width)).exp()
    }

    fn mean(self) -> f64 {
        self.per_group(self.queens, self.board.open[0])
    }

    /// The longest list on the way to `groups` groups.
    fn longest(self, groups: usize) -> f64 {
        let level = |queens: u32| {
            let sets =
                choose(self.board.width, queens).min(groups as f64 * choose(self.queens, queens));
            sets * (self.per_group(queens, self.board.open[1]) + 1.0)
        };
        MARGIN * (0..=self.queens).map(level).fold(0.0, f64::max)
    }

    fn tree_bytes(self, groups: usize) -> f64 {
        let lanes = MARGIN * groups as f64 * self.per_group(self.queens, self.board.open[1]);
        (lanes / LANES as f64).ceil() * size_of::<Leaf>() as f64
    }
}

/// One color of a strip.
#[derive(Clone, Copy)]
pub(super) struct Color {
    pub sliced: Lists,
    pub probing: Lists,
}

/// How many groups of each side one join takes on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tiling {
    pub sliced: usize,
    /// A whole number of batches.
    pub probing: usize,
}

impl Tiling {
    pub const SMALLEST: Self = Self { sliced: 1, probing: BATCH };
}

impl Color {
    pub fn tree_seconds(self) -> f64 {
        5e-6 + 15e-9 * self.sliced.mean() * self.sliced.groups as f64
    }

    pub fn tree_bytes(self) -> u64 {
        self.sliced.tree_bytes(self.sliced.groups) as u64
    }

    pub fn table_seconds(self) -> f64 {
        let leaves = (self.sliced.mean() * self.sliced.groups as f64 / LANES as f64).ceil();
        let probes = self.probing.mean() * self.probing.groups as f64;
        let batches = self.probing.groups.div_ceil(BATCH) as f64;
        // A tree of `k` leaves lets about one probe in `k^0.43` reach each.
        let tests = probes * leaves.powf(0.57);
        3e-6 + 2e-9 * probes + 0.9e-9 * tests + 600e-9 * leaves * batches
    }

    /// A worker's memory for this color's joins, and for both colors' tables with three digits.
    pub fn bytes(self, tiling: Tiling) -> u64 {
        let (sliced, probing) =
            (tiling.sliced.min(self.sliced.groups), tiling.probing.min(self.probing.groups));
        let padded = |groups: usize| groups.next_multiple_of(BATCH) as f64;
        let tables = 2.0 * 3.0 * padded(self.sliced.groups) * padded(self.probing.groups);
        let lists = 3.0 * 16.0 * self.sliced.longest(sliced).max(self.probing.longest(probing));
        let building = 3.0 * self.sliced.tree_bytes(sliced);
        let walking = 3.5 * 8.0 * self.probing.longest(probing) + sliced as f64 * padded(probing);
        (tables + lists + building + walking) as u64 + (1 << 20)
    }

    /// The largest tiles within `budget` bytes, or else the smallest.
    pub fn tiling(self, budget: u64) -> Tiling {
        let batches = self.probing.groups.div_ceil(BATCH).max(1);
        let probing = BATCH * batches.div_ceil(batches.div_ceil(MOST_BATCHES));
        let mut tiling = Tiling { sliced: self.sliced.groups.max(1), probing };
        // A large tree spares tests, so the probing side gives way first.
        while self.bytes(tiling) > budget && tiling.probing > BATCH {
            tiling.probing -= BATCH;
        }
        while self.bytes(tiling) > budget && tiling.sliced > 1 {
            tiling.sliced = tiling.sliced.div_ceil(2);
        }
        tiling
    }
}
