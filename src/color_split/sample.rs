//! What estimates and audits ask for. A sample is a run of whole units where those are quick, and
//! parts of one where not.

use std::ops::Range;

use fastrand::Rng;

use super::cost::memory::shared_bytes;
use super::cost::model::Model;
use super::fillers::join::Allowance;
use super::fillers::join::cost::{SAMPLED_GROUPS, sample_seconds};
use super::fillers::search::cost::seconds_with_outer;
use super::fillers::{Single, popcount};
use super::strips::Split;
use super::unit::{OpenStrip, Scratch};
use super::{ColorSplit, Part, recount};
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::{Countable, Sample, Work};
use crate::system::Stopwatch;

impl Countable for ColorSplit {
    fn bytes(&self, _threads: usize) -> u64 {
        self.peak
    }

    fn recount(&self, unit: u64, stop: &Stop) -> Result<u128, Stopped> {
        let Part { split, first_unit, .. } = self.part_of(unit);
        let (Split { units, kind, .. }, (_, rows, weight)) =
            (&**split, split.units.get(unit - first_unit));
        let count = || recount::count(units.open.rows(), rows.as_set(), kind.keys(), stop);
        Ok(if weight == 0 { 0 } else { u128::from(weight) * count()? })
    }

    fn least_sample_cost(&self, strip: usize) -> f64 {
        let Some(Model { fillers, sizes, blocks, .. }) = self.parts[strip].model else {
            return 0.0;
        };
        let timing = |color: usize| match blocks {
            Some(blocks) => blocks.sample_seconds(sizes[color]),
            None => fillers[color].sample_seconds(sizes[color], self.allowance.per_worker),
        };
        (0..2).map(|color| timing(color) + sample_seconds(sizes[color], SAMPLED_GROUPS)).sum()
    }

    /// An audit searches both colors, without pairs or reflections, and one step at a time.
    /// That is scalar code, so the pace of a vector kernel says little about it.
    fn recount_cost(&self, strip: usize, _pace: f64) -> f64 {
        const SLOWER: f64 = 9.0;
        let sizes = self.parts[strip].model.into_iter().flat_map(|model| model.sizes);
        sizes.map(|size| SLOWER * seconds_with_outer(size, 0)).sum()
    }

    fn sample(
        &self,
        unit: u64,
        seconds: f64,
        random: &mut Rng,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<Sample, Stopped> {
        let (part, strip) = (self.part_of(unit), &self.layout.strips[self.layout.strip_of(unit)]);
        let (Some(open), Some(model)) = (self.open(part), part.model) else {
            return Ok(Sample { count: 0.0, seconds: strip.unit_cost });
        };
        // The task that the unit would have in a long run. Both are numbered within their term.
        let (own, units) = (unit - part.first_unit, &part.split.units);
        let (ring, bounds) = (units.shard_block(), &units.strips[part.strip].units);
        let task =
            (own / ring * ring).max(bounds.start)..(own / ring * ring + ring).min(bounds.end);
        let allowance = &self.allowance;
        let mut sampler = Sampler { part, model, allowance, open, random, scratch, stop };
        let sample = if let Some(geometry) = part.geometry() {
            let count = sampler.count_part(own)?;
            let seconds =
                popcount::sample(geometry, &self.todo, own, random, scratch.as_mut(), stop)?;
            Sample { count, seconds }
        } else if (task.end - task.start) as f64 * strip.unit_cost <= seconds {
            sampler.whole(task)?
        } else {
            Sample { count: sampler.count_part(own)?, seconds: sampler.time_part(own, task)? }
        };
        let sharing: u64 =
            self.todo.within(strip.units.clone()).map(|units| units.end - units.start).sum();
        Ok(Sample {
            count: self.sign(unit) as f64 * sample.count,
            seconds: sample.seconds + strip.steps as f64 * strip.step_cost / sharing.max(1) as f64,
        })
    }
}

struct Sampler<'a> {
    part: &'a Part,
    model: Model,
    allowance: &'a Allowance,
    open: OpenStrip,
    random: &'a mut Rng,
    scratch: &'a mut Scratch,
    stop: &'a Stop,
}

impl Sampler<'_> {
    /// The share of the strip's set-up that finds no room, and so is done anew for every table.
    fn share_repeated(&self) -> f64 {
        (1.0 - self.allowance.trees.limit as f64 / shared_bytes(self.model).max(1) as f64).max(0.0)
    }

    /// The mean of a task's units.
    fn whole(&mut self, task: Range<u64>) -> Result<Sample, Stopped> {
        let (len, mut sum) = ((task.end - task.start) as f64, 0);
        let (watch, earlier_trees) = (Stopwatch::start(), self.scratch.buffers.join.tree_time);
        self.open
            .count(&self.part.split, task, self.scratch, self.stop, &mut |_, count| sum += count)?;
        let trees = self.scratch.buffers.join.tree_time - earlier_trees;
        let time = watch.elapsed().saturating_sub(trees.mul_f64(1.0 - self.share_repeated()));
        Ok(Sample { count: sum as f64 / len, seconds: time.as_secs_f64() / len })
    }

    /// A unit's count, from a small block of its cells.
    fn count_part(&mut self, unit: u64) -> Result<f64, Stopped> {
        let [(evens, per_even), (odds, per_odd)] = self
            .open
            .sides
            .each_ref()
            .map(|side| side.thin(side.len(), SAMPLED_GROUPS, self.random));
        let mut sum = 0;
        // Only the join can keep to a few groups on both sides.
        let (Part { split, strip, .. }, fillers) = (self.part, [Single::Join; 2]);
        if let Some(part) =
            OpenStrip::new(split, *strip, [evens, odds], self.model.sizes, fillers, self.allowance)
        {
            part.count(split, unit..unit + 1, self.scratch, self.stop, &mut |_, count| {
                sum += count
            })?;
        }
        Ok(per_even * per_odd * sum as f64)
    }

    /// A unit's time, from a part of each table that it fills. Small blocks of cells would be slow
    /// for their size.
    fn time_part(&mut self, unit: u64, task: Range<u64>) -> Result<f64, Stopped> {
        let (split, repeated, mut seconds) = (&self.part.split, self.share_repeated(), 0.0);
        let step = self.open.plan(split, task.clone())[(unit - task.start) as usize];
        for (color, fill) in (0..2).filter_map(|color| Some((color, step.fills[color]?))) {
            let (frame, Scratch { buffers, tables, .. }) =
                (self.open.frame(split, color), &mut *self.scratch);
            let [filling, set_up] = self.open.ready[color].sample(
                frame,
                fill,
                self.random,
                buffers,
                &mut tables[color],
                self.stop,
            )?;
            seconds += filling + repeated * set_up;
        }
        Ok(seconds)
    }
}
