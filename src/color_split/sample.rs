//! Samples for estimates: runs of whole units where those are quick, parts of one where not.

use std::ops::Range;

use fastrand::Rng;

use super::block;
use super::cost::memory::shared_bytes;
use super::cost::model::Model;
use super::fillers::Filler;
use super::fillers::join::cost::{SAMPLED_GROUPS, sample_seconds};
use super::fillers::popcount::store::Store;
use super::fillers::popcount::{self, Block, Geometry};
use super::fillers::search::cost::seconds_with_outer;
use super::numbering::laps::{Lap, cut};
use super::term::Term;
use super::unit::{OpenStrip, Scratch};
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::{Sample, Sampled};
use crate::system::Stopwatch;
use std::sync::Arc;

impl Sampled for Term {
    fn least_sample_cost(&self, strip: usize) -> f64 {
        let Some(model) = self.models[strip] else { return 0.0 };
        let part = |(filler, size): (Filler, _)| {
            filler.sample_seconds(size, self.allowance.per_worker)
                + sample_seconds(size, SAMPLED_GROUPS)
        };
        model.fillers.into_iter().zip(model.sizes).map(part).sum()
    }

    /// An audit searches both colors, without pairs or reflections, and one step at a time.
    /// That is scalar code, so the pace of a vector kernel says little about it.
    fn recount_cost(&self, strip: usize, _pace: f64) -> f64 {
        const SLOWER: f64 = 9.0;
        let sizes = self.models[strip].into_iter().flat_map(|model| model.sizes);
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
        let index = self.layout.strip_of(unit);
        let (strip, task) = (&self.layout.strips[index], self.task_of(unit));
        let Some(open) = self.open(index) else {
            return Ok(Sample { count: 0.0, seconds: strip.unit_cost });
        };
        let mut sampler = Sampler { term: self, index, open, random, scratch, stop };
        let mut sample = if let Some(model) = self.models[index].filter(|model| model.lanes > 0) {
            Sample {
                count: sampler.count_part(unit)?,
                seconds: sampler.time_in_block(unit, model)?,
            }
        } else if (task.end - task.start) as f64 * strip.unit_cost <= seconds {
            sampler.whole(task)?
        } else {
            Sample { count: sampler.count_part(unit)?, seconds: sampler.time_part(unit, task)? }
        };
        let sharing: u64 =
            self.todo.within(strip.units.clone()).map(|units| units.end - units.start).sum();
        sample.seconds += strip.steps as f64 * strip.step_cost / sharing.max(1) as f64;
        Ok(sample)
    }
}

impl Term {
    /// The task that a unit of a long run is in.
    fn task_of(&self, unit: u64) -> Range<u64> {
        let (strip, block) =
            (&self.layout.strips[self.layout.strip_of(unit)].units, self.layout.chain);
        let start = unit / block * block;
        start.max(strip.start)..(start + block).min(strip.end)
    }
}

struct Sampler<'a> {
    term: &'a Term,
    index: usize,
    open: OpenStrip,
    random: &'a mut Rng,
    scratch: &'a mut Scratch,
    stop: &'a Stop,
}

impl Sampler<'_> {
    /// The share of the strip's set-up that finds no room, and so is done anew for every table.
    fn share_repeated(&self) -> f64 {
        let bytes = self.term.models[self.index].map_or(0, shared_bytes);
        (1.0 - self.term.allowance.trees.limit as f64 / bytes.max(1) as f64).max(0.0)
    }

    /// The mean of a task's units.
    fn whole(&mut self, task: Range<u64>) -> Result<Sample, Stopped> {
        let (len, mut sum) = ((task.end - task.start) as f64, 0);
        let (watch, earlier_trees) = (Stopwatch::start(), self.scratch.buffers.join.tree_time);
        self.open
            .count(&self.term.split, task, self.scratch, self.stop, &mut |_, count| sum += count)?;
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
        if let Some(part) = self.term.open_on(self.index, [Filler::Join; 2], [evens, odds]) {
            part.count(
                &self.term.split,
                unit..unit + 1,
                self.scratch,
                self.stop,
                &mut |_, count| sum += count,
            )?;
        }
        Ok(per_even * per_odd * sum as f64)
    }

    /// A unit's share of the time of its block, from one piece of that.
    fn time_in_block(&mut self, unit: u64, model: Model) -> Result<f64, Stopped> {
        /// Far more than a cache holds, and far less than a real store.
        const STORE_BYTES: u64 = 64 << 20;
        let Term { split, todo, .. } = self.term;
        let laps = block::laps_to_do(split, self.index, todo);
        let has_unit = |laps: &&[Lap]| laps.iter().any(|lap| lap.units().contains(&unit));
        let laps = cut(&laps, model.lanes).find(has_unit).expect("a unit is in a lap");
        let (geometry, watch) = (Geometry::new(split, self.index, model.sizes), Stopwatch::start());
        let block = Block::new(Arc::new(geometry), &block::lanes(laps, todo));
        let (planning, Scratch { buffers, store, .. }) =
            (watch.elapsed().as_secs_f64(), &mut *self.scratch);
        let store = store.get_or_insert_with(|| Store::touched(STORE_BYTES));
        let seconds =
            popcount::cost::sample(&block, self.random, &mut buffers.popcount, store, self.stop)?;
        Ok((planning + seconds) / block.units() as f64)
    }

    /// A unit's time, from a part of each table that it fills. Small blocks of cells would be slow
    /// for their size.
    fn time_part(&mut self, unit: u64, task: Range<u64>) -> Result<f64, Stopped> {
        let (split, repeated, mut seconds) = (&self.term.split, self.share_repeated(), 0.0);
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
