//! How long the lists of a strip are, and so how long its units take. No count depends on this.

use crate::board::open::OpenSquares;
use crate::color_split::columns::Columns;
use crate::color_split::join::tree::LANES;
use crate::color_split::numbering::units::Units;
use crate::color_split::search;
use crate::color_split::search::route::LEAST_QUEENS;
use crate::color_split::spread::{fits_one_color, least_moment};
use crate::color_split::table::BATCH;
use crate::color_split::{DARK, LIGHT};
use crate::engine::work::Strip;
use crate::simd::{Isa, Kernel};

pub(crate) fn choose(n: u32, k: u32) -> f64 {
    (0..k).map(|i| f64::from(n.saturating_sub(i)) / f64::from(i + 1)).product()
}

/// How constraints thin out the lists of a board.
#[derive(Clone, Copy)]
pub(crate) struct Thinning {
    pub width: u32,
    /// On an odd board, half of the quarters are one column narrower than `width`.
    mean_width: f64,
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
        let shares = || open.free_rows().map(|row| f64::from(open.row(row).count_ones()) / free);
        let (mean_open, most_open) = (shares().sum::<f64>() / free, shares().fold(0.0, f64::max));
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
    fn len(self) -> f64 {
        let crowding = (-2.0 * choose(self.queens, 3) / f64::from(self.board.width.pow(2))).exp();
        self.groups as f64 * self.board.per_group(self.queens, self.board.mean_open) * crowding
    }
}

/// How a color's tables are filled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Filler {
    Join,
    Search,
}

/// The tables of one color of a strip.
#[derive(Clone, Copy)]
pub(crate) struct TableSize {
    pub sliced: ListSize,
    pub probing: ListSize,
    /// The probing groups with those that are copied.
    pub table_width: usize,
    /// By quarter, sliced first: the groups that a search takes if that quarter is the outer one.
    pub searched: [usize; 2],
    /// The share of searches that fill a second table.
    pub paired: f64,
    pub filler: Filler,
}

impl TableSize {
    pub fn tree_seconds(self) -> f64 {
        20e-6 + 30e-9 * self.sliced.len()
    }

    /// By whichever filler is faster. It does not depend on `filler`, nor so on the kernel: `auto`
    /// must choose one algorithm on all the machines of a job.
    pub fn table_seconds(self) -> f64 {
        self.join_seconds().min(self.search_seconds())
    }

    /// Fitted to the tables of n = 19 to 24.
    pub fn join_seconds(self) -> f64 {
        let (leaves, probes) = ((self.sliced.len() / LANES as f64).ceil(), self.probing.len());
        let batches = self.probing.groups.div_ceil(BATCH) as f64;
        // The fuller the quarters, the more a tree of a given size prunes.
        let fullness = f64::from(self.probing.queens) / f64::from(self.probing.board.width);
        let tests = probes * leaves.powf(1.0 - 0.8 * fullness);
        3e-6 + 1e-9 * probes
            + 0.6e-9 * f64::from(self.probing.queens.div_ceil(2)) * tests
            + 2e-6 * leaves * batches
    }

    /// For one table. A pair leaves no choice of the outer quarter, and a lone table takes the better.
    pub fn search_seconds(self) -> f64 {
        if self.sliced.queens.min(self.probing.queens) < LEAST_QUEENS {
            return f64::INFINITY;
        }
        let [a, b] = [0, 1].map(|outer| self.seconds_with_outer(outer));
        (self.paired * a.midpoint(b) + (1.0 - self.paired) * a.min(b)) / (1.0 + self.paired)
    }

    /// The quarter, 0 for the sliced one, that a search for a lone table should start with.
    pub fn best_outer(self) -> usize {
        usize::from(self.seconds_with_outer(1) < self.seconds_with_outer(0))
    }

    /// One search, by its steps, matches and cells. Fitted so that the faster filler is chosen for
    /// the tables of n = 17 to 26.
    pub fn seconds_with_outer(self, outer: usize) -> f64 {
        let (board, queens) = (self.sliced.board, [self.sliced.queens, self.probing.queens]);
        let width = board.mean_width;
        let outer_choices = (1..=queens[outer]).rev().map(f64::from);
        let inner_choices = (0..queens[1 - outer]).map(|taken| width - f64::from(taken));
        let (mut orders, mut steps, mut matches) = (1.0, 0.0, 0.0);
        for (choices, placed) in outer_choices.chain(inner_choices).zip(1..) {
            orders *= choices * board.mean_open;
            // As in a list, each pair and each triple of queens makes an order less likely to be safe.
            matches = orders
                * (-(1.2 * choose(placed, 2) + 2.5 * choose(placed, 3) / width) / width).exp();
            steps += matches;
        }
        let cells = [self.table_width, self.sliced.groups][outer] as f64;
        5e-6 + self.searched[outer] as f64 * (0.2e-9 * steps + 2.1e-9 * matches + 2.2e-9 * cells)
    }

    /// `handicap` is how much slower than modelled the search runs, beside the join.
    pub fn best_filler(self, handicap: f64) -> Filler {
        if handicap * self.search_seconds() < self.join_seconds() {
            Filler::Search
        } else {
            Filler::Join
        }
    }
}

/// A strip's two colors, unless it has nothing to count, and its costs.
pub(crate) fn strip(
    units: &Units,
    columns: &Columns,
    (board, isa): (Thinning, Isa),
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
    let sizes = [DARK, LIGHT].map(|color| {
        let searched = [color, 1 - color].map(|parity| match &sides {
            Some(sides) => search::groups(units, color, sides, parity, 0).len(),
            None => groups[parity],
        });
        // For odd n a turn wraps two rows, which may both have this color.
        let paired = units.symmetry.as_ref().map_or(0.0, |_| [0.9, 0.6][n as usize % 2]);
        let (sliced, probing, table_width) = (lists(color, 0), lists(color, 1), groups[1 - color]);
        let size =
            TableSize { sliced, probing, table_width, searched, paired, filler: Filler::Join };
        // Plain Rust packs lanes one by one, which slows the search but hardly the join.
        let handicap = if isa.kernel() == Kernel::Portable { 3.0 } else { 1.0 };
        TableSize { filler: size.best_filler(handicap), ..size }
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
        steps: units.joined_patterns(index, sizes.map(|size| size.filler)).count(),
        step_cost: match sizes.map(|size| size.filler) {
            [Filler::Join, Filler::Join] => {
                sizes[DARK].tree_seconds().midpoint(sizes[LIGHT].tree_seconds())
            }
            [Filler::Join, _] => sizes[DARK].tree_seconds(),
            _ => sizes[LIGHT].tree_seconds(),
        },
        ..idle
    };
    (Some(sizes), strip)
}
