//! The size of a strip's tables, their fillers, and how long its units take.

use crate::color_split::fillers::join::cost::tree_seconds;
use crate::color_split::fillers::popcount::BlockSize;
use crate::color_split::fillers::search::groups::groups;
use crate::color_split::fillers::{Filler, Single};
use crate::color_split::strips::Split;
use crate::color_split::strips::plan::plan;
use crate::color_split::strips::size::{ListSize, TableSize, Thinning};
use crate::color_split::tables::columns::ColumnSets;
use crate::color_split::tables::pattern::{DARK, LIGHT};
use crate::color_split::tables::spread::{fits_one_color, least_moment};
use crate::engine::grain::Grain;
use crate::engine::layout::Strip;
use crate::simd::Kernel;

/// Blocks take more memory, and lose more at a stop, so they must be expected to win by this much.
const WORTH_BLOCKS: f64 = 0.85;

/// A strip that has something to count. Its arrays are by color.
#[derive(Clone, Copy)]
pub(crate) struct Model {
    pub sizes: [TableSize; 2],
    /// For tables on their own.
    pub fillers: [Single; 2],
    /// If the popcount filler is used. It then fills both colors, since it stores one for the
    /// other.
    pub blocks: Option<BlockSize>,
    /// How many new tables a unit needs.
    tables: [f64; 2],
    /// How many patterns of even rows there are.
    patterns: [usize; 2],
    /// The share of the work that the spread bound leaves.
    unbounded: f64,
    /// How much longer than their own models the join and the search take.
    drift: f64,
}

impl Model {
    /// `None` if all units of the strip are zero: a color has too many queens, or a side no group.
    pub fn new(split: &Split, strip: usize, board: Thinning) -> Option<Self> {
        let queens = split.queens(strip);
        if !queens.iter().all(|[even, odd]| fits_one_color(split.n, even + odd)) {
            return None;
        }
        // Only an empty board has so few strips that planning can find the sides of all.
        let sides = &split.is_empty_board().then(|| split.sides(strip));
        let lens = [0, 1].map(|parity| match sides {
            Some(sides) => sides[parity].len(),
            None => split.candidates(strip, parity).len(),
        });
        if lens.contains(&0) {
            return None;
        }
        let list = |color: usize, row_parity: usize| {
            let parity = color ^ row_parity;
            let queens =
                queens[color][row_parity].saturating_sub(board.settled[row_parity][parity]);
            let groups = match sides {
                Some(sides) if row_parity == 1 => sides[parity].probed(),
                _ => lens[parity],
            };
            ListSize { board, queens, groups }
        };
        let reuse = reuse(split, strip);
        let sizes = [DARK, LIGHT].map(|color| TableSize {
            even_rows: list(color, 0),
            odd_rows: list(color, 1),
            table_width: lens[1 - color],
            searched: [color, 1 - color].map(|parity| match sides {
                Some(sides) => groups(split, color, sides, parity, 0).len(),
                None => lens[parity],
            }),
            paired: reuse[color].1,
        });
        Some(Self {
            sizes,
            fillers: sizes.map(|size| Single::best(size, split.isa.kernel(), None)),
            blocks: None,
            tables: reuse.map(|(tables, _)| tables),
            patterns: [DARK, LIGHT].map(|color| split.even_patterns(strip, color).len()),
            unbounded: sides.as_ref().map_or(1.0, |sides| unbounded(split, strip, sides)),
            drift: if split.is_empty_board() { drift(split.n, sizes) } else { 1.0 },
        })
    }

    /// With the fastest fillers, or with `forced` wherever that can be used. `blocks` are those
    /// that the strip could be run in.
    pub fn choose(self, kernel: Kernel, forced: Option<Filler>, blocks: Option<BlockSize>) -> Self {
        let fillers = self.sizes.map(|size| Single::best(size, kernel, forced));
        let alone = Self { fillers, blocks: None, ..self };
        let can_fill =
            |blocks: &BlockSize| self.sizes.iter().all(|&size| blocks.seconds(size).is_some());
        let together = Self { blocks: blocks.filter(can_fill), ..alone };
        let is_faster = || together.unit_seconds() < WORTH_BLOCKS * alone.unit_seconds();
        let is_wanted = forced.map_or_else(is_faster, |filler| filler == Filler::Popcount);
        if is_wanted { together } else { alone }
    }

    /// By color: the filler, and its time for a unit.
    pub fn filling(self) -> [(Filler, f64); 2] {
        [DARK, LIGHT].map(|color| {
            let (single, size) = (self.fillers[color], self.sizes[color]);
            let (filler, seconds, scale) = match self.blocks {
                Some(blocks) => (Filler::Popcount, blocks.seconds(size), 1.0),
                None => (single.filler(), single.seconds(size), self.drift * self.unbounded),
            };
            (filler, scale * self.tables[color] * seconds.unwrap_or(0.0))
        })
    }

    pub fn unit_seconds(self) -> f64 {
        let cells = (self.sizes[DARK].even_rows.groups * self.sizes[DARK].table_width) as f64;
        let dot =
            if self.blocks.is_some() { 0.0 } else { self.drift * self.unbounded * 1e-10 * cells };
        1e-6 + dot + self.filling().iter().map(|(_, seconds)| seconds).sum::<f64>()
    }

    /// Each step of the set-up, which builds the join's trees for a color and one of its patterns.
    pub fn steps(self) -> impl Iterator<Item = (usize, usize)> {
        let joins =
            move |&color: &usize| self.blocks.is_none() && self.fillers[color] == Single::Join;
        let steps =
            move |color: usize| (0..self.patterns[color]).map(move |pattern| (color, pattern));
        [DARK, LIGHT].into_iter().filter(joins).flat_map(steps)
    }

    /// The costs of the strip of `units`.
    pub fn strip(self, units: std::ops::Range<u64>) -> Strip {
        let steps = self.steps().count();
        let set_up = self.steps().map(|(color, _)| tree_seconds(self.sizes[color]));
        Strip {
            units,
            unit_cost: self.unit_seconds(),
            steps,
            grain: self.blocks.map_or(Grain::Units, BlockSize::grain),
            step_cost: set_up.sum::<f64>() / steps.max(1) as f64,
        }
    }

    /// As it is on any machine.
    pub fn neutral(self) -> Self {
        self.choose(Kernel::Auto, None, None)
    }
}

/// By color: the new tables for each counted unit, and the share of fills that can be of two, in
/// the plan for the middle of a strip.
fn reuse(split: &Split, strip: usize) -> [(f64, f64); 2] {
    let units = &split.units.strips[strip].units;
    let chain = split.chain();
    let start = units.start + (units.end - units.start) / chain / 2 * chain;
    let steps = plan(split, start..start + chain, [true; 2]);
    let counted = steps.iter().filter(|step| step.weight > 0).count() as f64;
    [DARK, LIGHT].map(|color| {
        let fills = || steps.iter().filter_map(|step| step.fills[color]);
        let [fills, pairs] =
            [fills().count(), fills().flat_map(|fill| fill.second).count()].map(|len| len as f64);
        ((fills + pairs) / counted, pairs / fills)
    })
}

/// The share of the crowded color's probes that the spread bound leaves, in a few of the units.
fn unbounded(split: &Split, strip: usize, sides: &[ColumnSets; 2]) -> f64 {
    const SAMPLES: usize = 4;
    let units = &split.units.strips[strip].units;
    let crowded = split.crowded(strip);
    let left = |i: usize| {
        let (_, rows, _) =
            split.units.get(units.start + (units.end - units.start) * i as u64 / SAMPLES as u64);
        sides[1 - crowded]
            .possible(&sides[crowded].moments, least_moment(split.patterns(rows)[crowded]))
    };
    let left = 1 + (0..SAMPLES).map(left).sum::<usize>();
    (left as f64 / (1 + SAMPLES * sides[1 - crowded].probed()) as f64).max(0.01)
}

/// Both pay more for full cells than the small boards showed, to which their models were fitted.
/// This is fitted to the empty boards of n = 23 to 30.
fn drift(n: u32, sizes: [TableSize; 2]) -> f64 {
    let [dark, light] = sizes.map(|size| size.placements(size.odd_rows.queens));
    let scale = if n.is_multiple_of(2) { 0.95 } else { 0.7 };
    (scale * (dark * light).powf(0.145)).max(1.0)
}
