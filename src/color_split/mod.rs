//! The color split. Queens on squares of different colors share no diagonal, so
//!
//! ```text
//! Q(n) = sum over row sets R and column sets C of  Dark(R, C) * Light(not R, not C)
//! ```
//!
//! A unit is one `R`. It fills a table over all `C` for each color, and returns their dot product.
//! `docs/algorithms.md` tells the whole story.

mod cache;
mod columns;
mod join;
mod model;
mod pattern;
mod probe;
mod quarter;
mod safe_lanes;
mod sample;
mod symmetry;
mod table;
mod tally;
#[cfg(test)]
mod tests;
mod tree;
mod units;
mod worker;

use std::sync::OnceLock;

use cache::{Budget, Slot};
use columns::Side;
use model::{Color, Thinning, Tiling, fits_one_color};
use pattern::Pattern;
use quarter::Quarter;
use symmetry::{Rows, rotations};
use table::Kind;
use units::{Units, dark_sets};
use worker::Scratch;

use crate::bits::all;
use crate::board::Board;
use crate::reference;
use crate::simd::Isa;
use crate::stop::{Stop, Stopped};
use crate::work::{Layout, Strip, Work};

const DARK: usize = 0;
const LIGHT: usize = 1;

/// Larger tiles than this gain little, so a worker takes no more unless it must.
const AMPLE_PER_WORKER: u64 = 512 << 20;
/// Likewise for shared trees, which grow with the strips that many workers keep in hand.
const AMPLE_TREES: u64 = 1 << 30;
const AMPLE_TREES_PER_WORKER: u64 = 64 << 20;
/// Kept probes beat listing them again only while they stay in the CPU's cache.
const AMPLE_PROBES: u64 = 16 << 20;

pub(crate) struct ColorSplit {
    isa: Isa,
    n: u32,
    units: Units,
    /// By parity and size: the column sets that dark can use.
    columns: [Vec<Vec<u16>>; 2],
    /// By strip; `None` where the spread bound leaves nothing to count.
    colors: Vec<Option<[Color; 2]>>,
    layout: Layout,
    worker_bytes: u64,
    kept_probe_bytes: u64,
    trees: Budget,
}

/// What the units of a strip share.
pub(crate) struct Shared {
    /// The even and the odd columns. Color `c` slices side `c`, and probes with the other.
    sides: [Side; 2],
    tilings: [Tiling; 2],
    /// One for each color and pattern of even rows.
    slots: Vec<((usize, u64), Slot)>,
}

impl ColorSplit {
    pub fn new(board: &Board, isa: Isa) -> Self {
        let (n, units) = (board.size(), Units::of(board));
        let columns = [0, 1].map(|parity| dark_sets(n, parity, |column| units.open.column(column)));
        let layout = Layout { strips: Vec::new(), block: n.max(1).into() };
        let trees = Budget::new(AMPLE_TREES);
        let mut plan = Self {
            isa,
            n,
            units,
            columns,
            colors: Vec::new(),
            layout,
            worker_bytes: AMPLE_PER_WORKER,
            kept_probe_bytes: AMPLE_PROBES,
            trees,
        };
        let thinning = Thinning::of(&plan.units.open);
        plan.colors =
            (0..plan.units.strips.len()).map(|strip| plan.model(strip, thinning)).collect();
        plan.layout.strips = (0..plan.colors.len()).map(|strip| plan.costs(strip)).collect();
        plan
    }

    /// Divides `available` bytes between workers and shared trees. Returns the expected peak,
    /// which is more than that only if the smallest tiles do not fit.
    pub fn fit(&mut self, threads: usize, available: u64) -> u64 {
        let threads = threads as u64;
        let colors = || self.colors.iter().flatten().flatten();
        let least = colors().map(|color| color.bytes(Tiling::SMALLEST)).max().unwrap_or(0);
        if least * threads > available {
            return least * threads;
        }
        self.worker_bytes = (available / threads).min(AMPLE_PER_WORKER).max(least);
        let worker =
            colors().map(|color| color.bytes(color.tiling(self.worker_bytes))).max().unwrap_or(0);
        self.kept_probe_bytes =
            ((available / threads - worker) / 4).min(AMPLE_PROBES).min(4 * worker);
        let worker = worker + self.kept_probe_bytes;
        let trees =
            (available - worker * threads).min(AMPLE_TREES + AMPLE_TREES_PER_WORKER * threads);
        self.trees = Budget::new(trees);

        let strip_trees = (0..self.colors.len()).map(|strip| self.tree_bytes(strip));
        let strips_in_hand = 1 + threads.isqrt();
        worker * threads + trees.min(strip_trees.max().unwrap_or(0) * strips_in_hand)
    }

    /// The memory of all the trees of a strip.
    fn tree_bytes(&self, strip: usize) -> u64 {
        let bytes = |colors: [Color; 2]| {
            self.tree_patterns(strip).iter().map(|tree| colors[tree.0].tree_bytes()).sum()
        };
        self.colors[strip].map_or(0, bytes)
    }

    /// How many queens dark has in its even rows, and in its odd rows.
    fn dark_queens(&self, strip: usize) -> [u32; 2] {
        let even = self.units.strips[strip].even.count_ones();
        [even, even - self.n % 2]
    }

    fn width(&self, parity: usize) -> u32 {
        (self.n + 1 - parity as u32) / 2
    }

    fn model(&self, strip: usize, thinning: Thinning) -> Option<[Color; 2]> {
        let dark = self.dark_queens(strip);
        let light = [0, 1].map(|parity| self.width(parity) - dark[parity]);
        if ![dark, light].iter().all(|[even, odd]| fits_one_color(self.n, even + odd)) {
            return None;
        }
        let [evens, odds] = [0, 1].map(|parity| match self.units.symmetry {
            Some(_) => self.side(strip, parity).kinds.len(),
            None => self.columns[parity][dark[parity] as usize].len(),
        });
        (evens > 0 && odds > 0).then(|| {
            [
                Color {
                    sliced: thinning.lists(0, 0, dark[0], evens),
                    probing: thinning.lists(1, 1, dark[1], odds),
                },
                Color {
                    sliced: thinning.lists(0, 1, light[0], odds),
                    probing: thinning.lists(1, 0, light[1], evens),
                },
            ]
        })
    }

    fn costs(&self, strip: usize) -> Strip {
        let rows = &self.units.strips[strip];
        let units =
            rows.first_unit..rows.first_unit + rows.odds.len() as u64 * self.units.ring_length();
        let Some(colors) = self.colors[strip] else {
            return Strip { units, unit_cost: 2e-7, ..Strip::default() };
        };
        // A color needs a new table unless the rows that a turn wraps all have the other color.
        let dark_share =
            f64::from(self.dark_queens(strip).iter().sum::<u32>()) / f64::from(self.n.max(1));
        let is_new = |other_share: f64| match &self.units.symmetry {
            Some(symmetry) => 1.0 - other_share.powi(if symmetry.is_even() { 1 } else { 2 }),
            None => 1.0,
        };
        let cells = (colors[DARK].sliced.groups * colors[LIGHT].sliced.groups) as f64;
        Strip {
            units,
            unit_cost: 1e-6
                + 5e-11 * cells
                + colors[DARK].table_seconds() * is_new(1.0 - dark_share)
                + colors[LIGHT].table_seconds() * is_new(dark_share),
            steps: self.tree_patterns(strip).len(),
            step_cost: colors[DARK].tree_seconds().max(colors[LIGHT].tree_seconds()),
        }
    }

    /// Each color's pattern, given the dark rows.
    fn patterns(&self, rows: Rows) -> [Pattern; 2] {
        let pattern = if self.units.symmetry.is_some() { Pattern::sliding } else { Pattern::fixed };
        [rows.joined(), rows.joined() ^ all(self.n)].map(|rows| pattern(rows.into()))
    }

    /// The colors and patterns of even rows that a strip needs trees for.
    fn tree_patterns(&self, strip: usize) -> Vec<(usize, u64)> {
        let turns = if self.units.symmetry.is_some() { usize::MAX } else { 1 };
        let evens = rotations(self.units.strips[strip].even, self.width(0)).take(turns);
        let patterns = evens.map(|even| self.patterns(Rows { even, odd: 0 }));
        let mut trees: Vec<_> =
            patterns.flat_map(|[d, l]| [(DARK, d.sliced), (LIGHT, l.sliced)]).collect();
        trees.sort_unstable();
        trees.dedup();
        trees
    }

    fn quarter(&self, rows: u64, column_parity: usize) -> Quarter {
        let open = |row: u32| match self.units.symmetry {
            Some(_) => all(self.n),
            None => self.units.open.rows()[row as usize],
        };
        Quarter::new(self.n, rows, column_parity as u32, open)
    }

    fn side(&self, strip: usize, parity: usize) -> Side {
        let even = self.units.strips[strip].even;
        let (sets, width) =
            (&self.columns[parity][self.dark_queens(strip)[parity] as usize], self.width(parity));
        if let Some(symmetry) = &self.units.symmetry {
            return Side::new(sets, width, |set| {
                columns::kind(symmetry, self.n, even, parity as u32, set)
            });
        }
        // Drop the groups that the even rows cannot fill: their cells are zero in every unit.
        let reachable =
            self.quarter(self.patterns(Rows { even, odd: 0 })[parity].sliced, parity).reachable();
        let to_own_color = if parity == DARK { 0 } else { all(width) };
        Side::new(sets, width, |set| {
            reachable[(set ^ to_own_color) as usize].then_some(Kind::default())
        })
    }

    fn share(&self, strip: usize, colors: [Color; 2], sides: [Side; 2]) -> Shared {
        let slots = self.tree_patterns(strip).into_iter().map(|tree| (tree, Slot::default()));
        Shared {
            sides,
            tilings: colors.map(|color| color.tiling(self.worker_bytes)),
            slots: slots.collect(),
        }
    }

    fn open<'a>(&'a self, strip: usize, shared: &'a OnceLock<Shared>) -> Option<worker::Strip<'a>> {
        let colors = self.colors[strip]?;
        let shared = shared.get_or_init(|| {
            self.share(strip, colors, [0, 1].map(|parity| self.side(strip, parity)))
        });
        let has_cells = shared.sides.iter().all(|side| !side.kinds.is_empty());
        has_cells.then_some(worker::Strip { plan: self, index: strip, colors, shared })
    }

    /// Counts a unit with the plain reference.
    pub fn recount(&self, unit: u64, stop: &Stop) -> Result<u128, Stopped> {
        let (_, rows, weight) = self.units.get(unit);
        let column_weight = |columns| match self.units.symmetry {
            Some(_) => {
                weight * reference::color_split::transpose_weight(self.n, rows.joined(), columns)
            }
            None => weight,
        };
        match weight {
            0 => Ok(0),
            _ => reference::color_split::count(
                self.units.open.rows(),
                rows.joined(),
                column_weight,
                stop,
            ),
        }
    }
}

impl Work for ColorSplit {
    type Shared = OnceLock<Shared>;
    type Scratch = Scratch;

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn set_up(
        &self,
        strip: usize,
        step: usize,
        shared: &Self::Shared,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        self.open(strip, shared).map_or(Ok(()), |strip| strip.forest(step, scratch, stop).map(drop))
    }

    fn count(
        &self,
        unit: u64,
        shared: &Self::Shared,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<u128, Stopped> {
        let (strip, rows, weight) = self.units.get(unit);
        match self.open(strip, shared) {
            Some(strip) if weight > 0 => {
                Ok(u128::from(weight) * strip.count(self.patterns(rows), scratch, stop)?)
            }
            _ => Ok(0),
        }
    }
}
