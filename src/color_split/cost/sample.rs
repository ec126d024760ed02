//! Samples for estimates: runs of whole units where those are quick, parts of one where not.

use std::ops::Range;
use std::sync::OnceLock;

use fastrand::Rng;

use super::model::{Filler, TableSize};
use crate::color_split::columns::ColumnSets;
use crate::color_split::table::BATCH;
use crate::color_split::term::Term;
use crate::color_split::worker::{Scratch, Shared, StripTables};
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::{Sample, Sampled, Work};
use crate::system::Stopwatch;

/// The groups that a part keeps of a side that it cuts down.
const PART: usize = 2 * BATCH;
/// The outer groups that a part searches.
const SEARCHED_PART: usize = 8;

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
        let part = self.sizes[strip].iter().flatten().map(|size| {
            let (tile, filling) = match size.filler {
                Filler::Join => (size.tiling(self.memory.per_worker).sliced, size.join_seconds()),
                Filler::Search => (PART.min(size.sliced.groups), size.search_seconds()),
            };
            let probes = (PART as f64 / size.probing.groups as f64).min(1.0);
            tile as f64 / size.sliced.groups as f64 * (size.tree_seconds() + probes * filling)
        });
        2.0 * part.sum::<f64>()
    }

    /// An audit searches both colors, without pairs or reflections, and one step at a time.
    /// That is scalar code, so the pace of a vector kernel says little about it.
    fn recount_cost(&self, strip: usize, _pace: f64) -> f64 {
        const SLOWER: f64 = 9.0;
        self.sizes[strip]
            .iter()
            .flatten()
            .map(|size| SLOWER * size.seconds_with_outer(0))
            .sum::<f64>()
    }

    fn sample(
        &self,
        unit: u64,
        seconds: f64,
        random: &mut Rng,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<Sample, Stopped> {
        let index = self.layout.strip_of(unit);
        let strip = &self.layout.strips[index];
        let len = ((seconds / strip.unit_cost) as u64).min(strip.units.end - strip.units.start);
        let mut sample = if len >= 4 || self.sizes[index].is_none() {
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
        let from =
            |i: u64| units.start + (first - units.start + i) % (units.end - units.start)..units.end;
        // A real run starts a unit with the tables of the one before.
        scratch.forget_tables();
        self.count(from(0), &shared, scratch, stop)?;
        let (watch, earlier_trees) = (Stopwatch::start(), scratch.tree_time);
        let count = (1..=len)
            .map(|i| self.count(from(i), &shared, scratch, stop))
            .sum::<Result<u128, _>>()?;
        let shared_trees =
            (scratch.tree_time - earlier_trees).mul_f64(1.0 - self.share_rebuilt(strip));
        let time = watch.elapsed().saturating_sub(shared_trees);
        Ok(Sample { count: count as f64 / len as f64, seconds: time.as_secs_f64() / len as f64 })
    }

    /// Counts a small block of cells. Small blocks are slow for their size, so the time comes from
    /// other parts: one for each table that the unit would fill.
    fn sample_part(
        &self,
        unit: u64,
        random: &mut Rng,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<Sample, Stopped> {
        let ((index, _, weight), shared) = (self.units.get(unit), OnceLock::new());
        let Some(whole) = self.open(index, &shared).filter(|_| weight > 0) else {
            return Ok(Sample::default());
        };
        let mut seconds = 0.0;
        for color in (0..2).filter(|&color| self.fills_table(&whole, color, unit)) {
            seconds += match whole.sizes[color].filler {
                Filler::Join => self.time_join(&whole, color, unit, random, scratch, stop)?,
                Filler::Search => self.time_search(&whole, color, unit, random, scratch, stop)?,
            };
        }

        let [(evens, per_even), (odds, per_odd)] =
            whole.shared.sides.each_ref().map(|side| thin(side, side.len(), PART, random));
        // Only the join can keep to a few groups on both sides.
        let sizes = whole.sizes.map(|size| TableSize { filler: Filler::Join, ..size });
        let part = OnceLock::from(Shared::new(self, index, sizes, [evens, odds]));
        scratch.forget_tables();
        let count = self.count(unit..unit + 1, &part, scratch, stop);
        scratch.forget_tables();
        Ok(Sample { count: per_even * per_odd * count? as f64, seconds })
    }

    /// The task that a unit of a long run is in.
    fn task_of(&self, unit: u64) -> Range<u64> {
        let (strip, block) =
            (&self.layout.strips[self.layout.strip_of(unit)].units, self.layout.task_block);
        let start = unit / block * block;
        start.max(strip.start)..(start + block).min(strip.end)
    }

    /// Whether a unit has to fill a color's table, or finds it left by an earlier unit of its task.
    fn fills_table(&self, strip: &StripTables, color: usize, unit: u64) -> bool {
        let (task, mut held) = (self.task_of(unit), [None; 2]);
        let pattern =
            |unit| self.units.counted_patterns(unit..unit + 1).next().map(|both| both[color]);
        for earlier in task.start..unit {
            if let Some(new) = pattern(earlier).filter(|&new| !held.contains(&Some(new))) {
                let is_searched = strip.sizes[color].filler == Filler::Search;
                held = [
                    Some(new),
                    is_searched.then(|| strip.route(color, new, earlier + 1..task.end).1).flatten(),
                ];
            }
        }
        !held.contains(&pattern(unit))
    }

    /// Times a tree of full size against a few probing groups, since small trees prune less.
    fn time_join(
        &self,
        whole: &StripTables,
        color: usize,
        unit: u64,
        random: &mut Rng,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<f64, Stopped> {
        let ((index, rows, _), Shared { sides, tilings, .. }) =
            (self.units.get(unit), whole.shared);
        let (sliced, trees) =
            thin(&sides[color], sides[color].len(), tilings[color].sliced, random);
        let (probing, probes) = thin(&sides[1 - color], sides[1 - color].probed(), PART, random);
        let sides = if color == 0 { [sliced, probing] } else { [probing, sliced] };
        let part = OnceLock::from(Shared::new(self, index, whole.sizes, sides));
        let (watch, earlier_trees) = (Stopwatch::start(), scratch.tree_time);
        if let Some(strip) = self.open(index, &part) {
            strip.join(color, self.units.patterns(rows)[color], scratch, stop)?;
        }
        let building = (scratch.tree_time - earlier_trees).as_secs_f64();
        Ok(trees
            * (self.share_rebuilt(index) * building
                + probes * (watch.elapsed().as_secs_f64() - building)))
    }

    /// Times a few outer groups.
    fn time_search(
        &self,
        whole: &StripTables,
        color: usize,
        unit: u64,
        random: &mut Rng,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<f64, Stopped> {
        let pattern = self.units.patterns(self.units.get(unit).1)[color];
        let (route, next) = whole.route(color, pattern, unit + 1..self.task_of(unit).end);
        let groups = whole.groups(color, &route, [Some(pattern), next]);
        let some = random.choose_multiple(groups.iter().copied(), SEARCHED_PART);
        // The first group pays for clearing the tables, as it does in a whole search.
        let mut seconds = [0.0; 2];
        for (seconds, len) in seconds.iter_mut().zip([some.len().min(1), some.len()]) {
            let watch = Stopwatch::start();
            whole.search(color, &route, &some[..len], scratch, stop)?;
            *seconds = watch.elapsed().as_secs_f64();
        }
        let per_group =
            (seconds[1] - seconds[0]).max(0.0) / some.len().saturating_sub(1).max(1) as f64;
        Ok(seconds[0] + per_group * groups.len().saturating_sub(1) as f64)
    }
}
