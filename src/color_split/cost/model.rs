//! The size of a strip's tables, their fillers, and how long its units take.

use crate::color_split::filler::{Filler, SetUp};
use crate::color_split::pattern::{DARK, LIGHT};
use crate::color_split::plan::plan;
use crate::color_split::search::groups::groups;
use crate::color_split::size::{ListSize, TableSize, Thinning};
use crate::color_split::spread::least_moment;
use crate::color_split::strip::{Extent, Split};
use crate::engine::work::Strip;
use crate::simd::Kernel;

/// A strip that has something to count. Its arrays are by color.
#[derive(Clone, Copy)]
pub(crate) struct Model {
    pub sizes: [TableSize; 2],
    pub fillers: [Filler; 2],
    /// How many new tables a unit needs.
    tables: [f64; 2],
    /// How many patterns of even rows there are.
    patterns: [usize; 2],
    /// The share of the work that the spread bound leaves.
    unbounded: f64,
}

impl Model {
    pub fn new(split: &Split, strip: usize, extent: &Extent, board: Thinning) -> Self {
        let (queens, Extent { groups: lens, sides }) = (split.queens(strip), extent);
        let list = |color: usize, row_parity: usize| {
            let parity = color ^ row_parity;
            let queens =
                queens[color][row_parity].saturating_sub(board.settled[row_parity][parity]);
            let probed =
                sides.as_ref().filter(|_| row_parity == 1).map(|sides| sides[parity].probed());
            ListSize { board, queens, groups: probed.unwrap_or(lens[parity]) }
        };
        let reuse = reuse(split, strip);
        let sizes = [DARK, LIGHT].map(|color| TableSize {
            sliced: list(color, 0),
            probing: list(color, 1),
            table_width: lens[1 - color],
            searched: [color, 1 - color].map(|parity| match sides {
                Some(sides) => groups(split, color, sides, parity, 0).len(),
                None => lens[parity],
            }),
            paired: reuse[color].1,
        });
        Self {
            sizes,
            fillers: sizes.map(|size| Filler::best(size, split.isa.kernel()).0),
            tables: reuse.map(|(tables, _)| tables),
            patterns: [DARK, LIGHT].map(|color| split.even_patterns(strip, color).len()),
            unbounded: unbounded(split, strip, extent),
        }
    }

    /// With `filler` for each color that it can fill.
    pub fn forced(self, filler: Filler) -> Self {
        let or = |color: usize| {
            filler.seconds(self.sizes[color]).map_or(self.fillers[color], |_| filler)
        };
        Self { fillers: [DARK, LIGHT].map(or), ..self }
    }

    /// Each step of the set-up: its color, and the number of its pattern.
    pub fn steps(self) -> impl Iterator<Item = (usize, usize, SetUp)> {
        let steps = move |color: usize| {
            let set_up = self.fillers[color].set_up(self.sizes[color])?;
            Some((0..self.patterns[color]).map(move |pattern| (color, pattern, set_up)))
        };
        [DARK, LIGHT].into_iter().filter_map(steps).flatten()
    }

    /// The costs of the strip of `units`.
    pub fn strip(self, units: std::ops::Range<u64>) -> Strip {
        let table =
            |color: usize| self.tables[color] * Filler::best(self.sizes[color], Kernel::Auto).1;
        let cells = (self.sizes[DARK].sliced.groups * self.sizes[DARK].table_width) as f64;
        let (steps, set_up) = (self.steps().count(), self.steps().map(|(.., step)| step.seconds));
        Strip {
            units,
            unit_cost: 1e-6 + self.unbounded * (table(DARK) + table(LIGHT) + 1e-10 * cells),
            steps,
            step_cost: set_up.sum::<f64>() / steps.max(1) as f64,
        }
    }

    /// The time of the strip with its set-up. It does not depend on the kernel or on the fillers
    /// in use: `auto` must choose one algorithm on all the machines of a job.
    pub fn neutral_seconds(self, units: std::ops::Range<u64>) -> f64 {
        let fillers = self.sizes.map(|size| Filler::best(size, Kernel::Auto).0);
        Self { fillers, ..self }.strip(units).total_cost()
    }
}

/// By color: the new tables for each counted unit, and the share of fills that can be of two, in the
/// plan for the middle of a strip.
fn reuse(split: &Split, strip: usize) -> [(f64, f64); 2] {
    let (units, chain) = (&split.units.strips[strip].units, split.kind.chain());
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
fn unbounded(split: &Split, strip: usize, extent: &Extent) -> f64 {
    const SAMPLES: usize = 4;
    let Some(sides) = &extent.sides else { return 1.0 };
    let (units, crowded) = (&split.units.strips[strip].units, split.crowded(strip));
    let left = |i: usize| {
        let (_, rows, _) =
            split.units.get(units.start + (units.end - units.start) * i as u64 / SAMPLES as u64);
        sides[1 - crowded]
            .possible(&sides[crowded].moments, least_moment(split.patterns(rows)[crowded]))
    };
    let left = 1 + (0..SAMPLES).map(left).sum::<usize>();
    (left as f64 / (1 + SAMPLES * sides[1 - crowded].probed()) as f64).max(0.01)
}
