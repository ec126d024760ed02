//! How long the lists of a strip are, and so how long its units take. No count depends on this.

use crate::board::open::OpenSquares;
use crate::color_split::columns::Columns;
use crate::color_split::join::tree::LANES;
use crate::color_split::numbering::units::Units;
use crate::color_split::spread::{fits_one_color, least_moment};
use crate::color_split::table::BATCH;
use crate::color_split::{DARK, LIGHT};
use crate::engine::work::Strip;

pub(crate) fn choose(n: u32, k: u32) -> f64 {
    (0..k).map(|i| f64::from(n.saturating_sub(i)) / f64::from(i + 1)).product()
}

/// How constraints thin out the lists of a board.
#[derive(Clone, Copy)]
pub(crate) struct Thinning {
    pub width: u32,
    /// Settled queens, by the parities of their row and column.
    settled: [[u32; 2]; 2],
    /// The share of a free row's squares in free columns that is open.
    mean_open: f64,
    pub most_open: f64,
}

impl Thinning {
    pub fn of(open: &OpenSquares) -> Self {
        let mut settled = [[0; 2]; 2];
        open.settled()
            .for_each(|queen| settled[queen.row as usize % 2][queen.column as usize % 2] += 1);
        let free = open.free_rows().count().max(1) as f64;
        let shares =
            || open.free_rows().map(|row| f64::from(open.rows()[row as usize].count_ones()) / free);
        let (mean_open, most_open) = (shares().sum::<f64>() / free, shares().fold(0.0, f64::max));
        Self { width: open.size().div_ceil(2).max(1), settled, mean_open, most_open }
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
    fn len(self) -> f64 {
        let crowding = (-2.0 * choose(self.queens, 3) / f64::from(self.board.width.pow(2))).exp();
        self.groups as f64 * self.board.per_group(self.queens, self.board.mean_open) * crowding
    }
}

/// One color of a strip.
#[derive(Clone, Copy)]
pub(crate) struct TableSize {
    pub sliced: ListSize,
    pub probing: ListSize,
    /// The probing groups with those that are copied.
    pub table_width: usize,
}

impl TableSize {
    pub fn tree_seconds(self) -> f64 {
        20e-6 + 30e-9 * self.sliced.len()
    }

    /// Fitted to the tables of n = 19 to 24.
    pub fn table_seconds(self) -> f64 {
        let (leaves, probes) = ((self.sliced.len() / LANES as f64).ceil(), self.probing.len());
        let batches = self.probing.groups.div_ceil(BATCH) as f64;
        // The fuller the quarters, the more a tree of a given size prunes.
        let tests = probes
            * leaves.powf(
                1.0 - 0.8 * f64::from(self.probing.queens) / f64::from(self.probing.board.width),
            );
        3e-6 + 1e-9 * probes
            + 0.6e-9 * f64::from(self.probing.queens.div_ceil(2)) * tests
            + 2e-6 * leaves * batches
    }
}

/// A strip's two colors, unless it has nothing to count, and its costs.
pub(crate) fn strip(
    units: &Units,
    columns: &Columns,
    board: Thinning,
    index: usize,
) -> (Option<[TableSize; 2]>, Strip) {
    let (n, queens) = (units.open.size(), units.queens(index));
    let idle =
        Strip { units: units.strips[index].units.clone(), unit_cost: 2e-7, ..Strip::default() };
    if !queens.iter().all(|[even, odd]| fits_one_color(n, even + odd)) {
        return (None, idle);
    }
    // Finding the sides of every strip of a constrained board would take too long.
    let sides =
        units.symmetry.as_ref().map(|_| [0, 1].map(|parity| columns.side(units, index, parity)));
    let groups = [0, 1].map(|parity| match &sides {
        Some(sides) => sides[parity].len(),
        None => columns.candidates(units, index, parity).len(),
    });
    if groups.contains(&0) {
        return (None, idle);
    }
    let lists = |color: usize, row_parity: usize| {
        let column_parity = color ^ row_parity;
        let queens =
            queens[color][row_parity].saturating_sub(board.settled[row_parity][column_parity]);
        let probed =
            sides.as_ref().filter(|_| row_parity == 1).map(|sides| sides[column_parity].probed());
        ListSize { board, queens, groups: probed.unwrap_or(groups[column_parity]) }
    };
    let sizes = [DARK, LIGHT].map(|color| TableSize {
        sliced: lists(color, 0),
        probing: lists(color, 1),
        table_width: groups[1 - color],
    });

    // The share of the crowded color's probes that the spread bound leaves, in a few of the units.
    const SAMPLES: u64 = 4;
    let (crowded, len) = (units.crowded(index), idle.units.end - idle.units.start);
    let unbounded = sides.map_or(1.0, |sides| {
        let left = |i: u64| {
            let least = least_moment(
                units.patterns(units.get(idle.units.start + len * i / SAMPLES).1)[crowded],
            );
            sides[1 - crowded].possible(&sides[crowded].moments, least)
        };
        (1 + (0..SAMPLES).map(left).sum::<usize>()) as f64
            / (1 + SAMPLES as usize * sizes[crowded].probing.groups) as f64
    });
    // A color needs a new table unless the rows that a turn wraps all have the other color.
    let table = |color: usize| {
        let other_share = f64::from(queens[1 - color].iter().sum::<u32>()) / f64::from(n.max(1));
        let kept = units.symmetry.as_ref().map_or(0.0, |_| other_share.powi(1 + n as i32 % 2));
        (1.0 - kept) * sizes[color].table_seconds()
    };
    let strip = Strip {
        unit_cost: 1e-6
            + unbounded.max(0.01)
                * (table(DARK) + table(LIGHT) + 1e-10 * (groups[0] * groups[1]) as f64),
        steps: units.tree_patterns(index).len(),
        step_cost: sizes[DARK].tree_seconds().midpoint(sizes[LIGHT].tree_seconds()),
        ..idle
    };
    (Some(sizes), strip)
}
