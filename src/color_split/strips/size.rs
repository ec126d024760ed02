//! How long the lists of a strip are expected to be. Fillers work out their time and memory from
//! it.

use crate::board::open::OpenSquares;
use crate::color_split::tables::table::BATCH;

pub(crate) fn choose(n: u32, k: u32) -> f64 {
    (0..k).map(|i| f64::from(n.saturating_sub(i)) / f64::from(i + 1)).product()
}

/// How constraints thin out the lists of a board.
#[derive(Clone, Copy)]
pub(crate) struct Thinning {
    pub width: u32,
    /// On an odd board, half of the quarters are one column narrower than `width`.
    pub mean_width: f64,
    /// Settled queens, by the parities of their row and column.
    pub settled: [[u32; 2]; 2],
    /// The share of a free row's squares in free columns that is open.
    pub mean_open: f64,
    pub most_open: f64,
}

impl Thinning {
    pub fn of(open: &OpenSquares) -> Self {
        let mut settled = [[0; 2]; 2];
        open.settled()
            .for_each(|queen| settled[queen.row as usize % 2][queen.column as usize % 2] += 1);
        let free = open.free_rows().count().max(1) as f64;
        let shares = || open.free_rows().map(|row| f64::from(open.row(row).count_ones()) / free);
        let mean_open = shares().sum::<f64>() / free;
        let most_open = shares().fold(0.0, f64::max);
        let size = open.size().max(1);
        Self {
            width: size.div_ceil(2),
            mean_width: f64::from(size) / 2.0,
            settled,
            mean_open,
            most_open,
        }
    }

    /// Placements per column set. Two queens in a quarter of width `w` miss each other's diagonals
    /// with a chance near `exp(-1.6 / w)`.
    pub fn per_group(self, queens: u32, open: f64) -> f64 {
        let orders: f64 = (1..=queens).map(|i| f64::from(i) * open).product();
        orders * (-1.6 * choose(queens, 2) / f64::from(self.width)).exp()
    }
}

/// The placements of one quarter.
#[derive(Clone, Copy)]
pub(crate) struct ListSize {
    pub board: Thinning,
    /// Not counting settled ones.
    pub queens: u32,
    pub groups: usize,
}

impl ListSize {
    /// Crowded quarters have fewer placements than their pairs of queens alone would allow.
    pub fn len(self) -> f64 {
        let crowding = (-2.0 * choose(self.queens, 3) / f64::from(self.board.width.pow(2))).exp();
        self.groups as f64 * self.board.per_group(self.queens, self.board.mean_open) * crowding
    }
}

/// The tables of one color of a strip.
#[derive(Clone, Copy)]
pub(crate) struct TableSize {
    /// The quarters in the even rows, and in the odd ones.
    pub even_rows: ListSize,
    pub odd_rows: ListSize,
    /// The groups of the odd rows, with those that are copied.
    pub table_width: usize,
    /// By quarter, the even rows first: the groups that a search takes if that quarter is the outer
    /// one.
    pub searched: [usize; 2],
    /// The share of searches that fill a second table.
    pub paired: f64,
}

impl TableSize {
    /// The placements on given columns of all the even rows and some of the odd ones. As in
    /// a list, each pair and each triple of queens makes an order less likely to be safe.
    pub fn placements(self, odd_rows: u32) -> f64 {
        let (width, queens) = (self.even_rows.board.mean_width, self.even_rows.queens + odd_rows);
        let orders: f64 = (1..=self.even_rows.queens).chain(1..=odd_rows).map(f64::from).product();
        orders * (-(1.2 * choose(queens, 2) + 2.5 * choose(queens, 3) / width) / width).exp()
    }

    /// A worker's tables of both colors, and its buffers of fixed size.
    pub fn table_bytes(self) -> u64 {
        // It holds up to two tables for each color. A cell is a byte for each base-256 digit in
        // use.
        const CELL_BYTES: usize = 2 * 2 * 2;
        const FIXED_BYTES: usize = 3 << 19;
        let [rows, cells] =
            [self.even_rows.groups, self.table_width].map(|len| len.next_multiple_of(BATCH));
        (CELL_BYTES * rows * cells + FIXED_BYTES) as u64
    }
}
