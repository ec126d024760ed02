//! Samples for estimates: runs of whole units where those are quick, parts of one where not.

use std::sync::OnceLock;

use fastrand::Rng;

use crate::color_split::columns::ColumnSets;
use crate::color_split::table::BATCH;
use crate::color_split::term::Term;
use crate::color_split::worker::{Scratch, Shared};
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::{Sample, Sampled, Work};
use crate::system::Stopwatch;

/// The groups that a part keeps of a side that it cuts down.
const PART: usize = 2 * BATCH;

/// Up to `len` random groups among the first `among`, and how many each of them stands for.
pub(crate) fn thin(
    side: &ColumnSets,
    among: usize,
    len: usize,
    random: &mut Rng,
) -> (ColumnSets, f64) {
    let groups = random.choose_multiple(0..among, len.min(among));
    (side.pick(&groups), among as f64 / groups.len() as f64)
}

impl Sampled for Term {
    fn least_sample_cost(&self, strip: usize) -> f64 {
        let part = self.sizes[strip].iter().flatten().map(|color| {
            let tile =
                color.tiling(self.memory.per_worker).sliced as f64 / color.sliced.groups as f64;
            let probes = (PART as f64 / color.probing.groups as f64).min(1.0);
            tile * (color.tree_seconds() + probes * color.table_seconds())
        });
        2.0 * part.sum::<f64>()
    }

    fn sample(
        &self,
        unit: u64,
        seconds: f64,
        random: &mut Rng,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<Sample, Stopped> {
        let strip = &self.layout.strips[self.layout.strip_of(unit)];
        let len = ((seconds / strip.unit_cost) as u64).min(strip.units.end - strip.units.start);
        let mut sample = if len >= 4 || strip.steps == 0 {
            self.sample_run(unit, len.clamp(1, 4096), scratch, stop)?
        } else {
            self.sample_part(unit, random, scratch, stop)?
        };
        sample.seconds +=
            strip.steps as f64 * strip.step_cost / (strip.units.end - strip.units.start) as f64;
        Ok(sample)
    }
}

impl Term {
    /// The share of a strip's trees that find no room, and so are built anew for every table.
    fn share_rebuilt(&self, strip: usize) -> f64 {
        (1.0 - self.memory.trees.limit as f64 / self.tree_bytes(strip).max(1) as f64).max(0.0)
    }

    /// The mean of `len` units from `first` on, wrapping around within the strip.
    fn sample_run(
        &self,
        first: u64,
        len: u64,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<Sample, Stopped> {
        let strip = self.layout.strip_of(first);
        let (units, shared) = (&self.layout.strips[strip].units, OnceLock::new());
        let unit = |i: u64| units.start + (first - units.start + i) % (units.end - units.start);
        // A real run starts a unit with the tables of the one before.
        self.count(unit(0), &shared, scratch, stop)?;
        let (watch, earlier_trees) = (Stopwatch::start(), scratch.tree_time);
        let count = (1..=len)
            .map(|i| self.count(unit(i), &shared, scratch, stop))
            .sum::<Result<u128, _>>()?;
        let shared_trees =
            (scratch.tree_time - earlier_trees).mul_f64(1.0 - self.share_rebuilt(strip));
        let time = watch.elapsed().saturating_sub(shared_trees);
        Ok(Sample { count: count as f64 / len as f64, seconds: time.as_secs_f64() / len as f64 })
    }

    /// Counts a small block of cells. Small trees prune less, so the time comes from other parts:
    /// for each table that the unit would fill, a tree of full size against a few probing groups.
    fn sample_part(
        &self,
        unit: u64,
        random: &mut Rng,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<Sample, Stopped> {
        let ((index, rows, weight), shared) = (self.units.get(unit), OnceLock::new());
        let Some(whole) = self.open(index, &shared).filter(|_| weight > 0) else {
            return Ok(Sample::default());
        };
        let part_of =
            |sides: [ColumnSets; 2]| OnceLock::from(Shared::new(self, index, whole.sizes, sides));
        let patterns = self.units.patterns(rows);
        let (_, earlier_rows, earlier_weight) = self.units.get(unit.saturating_sub(1));
        let is_ring = self.units.symmetry.is_some() && unit > 0 && earlier_weight > 0;
        let (sides, rebuilt) = (&whole.shared.sides, self.share_rebuilt(index));

        let mut seconds = 0.0;
        for color in (0..2).filter(|&color| {
            !is_ring || self.units.patterns(earlier_rows)[color] != patterns[color]
        }) {
            let (sliced, trees) =
                thin(&sides[color], sides[color].len(), whole.shared.tilings[color].sliced, random);
            let (probing, probes) =
                thin(&sides[1 - color], sides[1 - color].probed(), PART, random);
            let part = part_of(if color == 0 { [sliced, probing] } else { [probing, sliced] });
            let (watch, earlier_trees) = (Stopwatch::start(), scratch.tree_time);
            if let Some(strip) = self.open(index, &part) {
                strip.fill(color, patterns[color], scratch, stop)?;
            }
            let building = (scratch.tree_time - earlier_trees).as_secs_f64();
            seconds +=
                trees * (rebuilt * building + probes * (watch.elapsed().as_secs_f64() - building));
        }

        let [(evens, per_even), (odds, per_odd)] =
            sides.each_ref().map(|side| thin(side, side.len(), PART, random));
        scratch.forget_tables();
        let count = self.count(unit, &part_of([evens, odds]), scratch, stop);
        scratch.forget_tables();
        Ok(Sample { count: per_even * per_odd * count? as f64, seconds })
    }
}
