//! What estimates ask for. A sample is a run of whole units where those are quick, and
//! parts of one where not.

use std::sync::Arc;

use fastrand::Rng;

use super::ColorSplit;
use super::cost::memory::shared_bytes;
use super::cost::model::Model;
use super::fillers::join::cost::{SAMPLED_GROUPS, sample_seconds};
use super::fillers::search::cost::seconds_with_outer;
use super::fillers::{Filler, Scratch, popcount};
use super::tables::columns::ColumnSets;
use super::unit::OpenStrip;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::{Countable, Sample, Work};
use crate::simd::Kernel;
use crate::system::Stopwatch;

impl Countable for ColorSplit {
    fn bytes(&self, _threads: usize) -> u64 {
        self.peak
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
        let part = self.part_of(unit);
        let strip = &self.layout.strips[self.layout.strip_of(unit)];
        let (Some(open), Some(model)) = (self.open(part), part.model) else {
            return Ok(Sample { count: 0.0, seconds: strip.unit_cost, ..Sample::default() });
        };
        // The task that the unit would have in a long run.
        let ring = self.layout.chain;
        let start = unit / ring * ring;
        let task = start.max(strip.units.start)..(start + ring).min(strip.units.end);
        // The share of the strip's set-up that finds no room, and so is done anew for every table.
        let repeated =
            (1.0 - self.allowance.trees.limit as f64 / shared_bytes(model).max(1) as f64).max(0.0);
        let len = (task.end - task.start) as f64;
        let geometry = part.geometry();
        let (mut count, mut spent, mut helped) = (0.0, 0.0, [0.0; 2]);
        if geometry.is_none() && len * strip.unit_cost <= seconds {
            let watch = Stopwatch::start();
            let earlier_trees = scratch.join.tree_time;
            open.count(task, scratch, stop, &mut |_, each| count += each as f64 / len)?;
            let shared = (scratch.join.tree_time - earlier_trees).mul_f64(1.0 - repeated);
            spent = watch.elapsed().saturating_sub(shared).as_secs_f64() / len;
        } else {
            // The count comes from a few cells. Only the join can keep to a few groups on both
            // sides.
            let thin = |side: &ColumnSets| side.thin(side.len(), SAMPLED_GROUPS, random);
            let [(evens, per_even), (odds, per_odd)] = open.sides.each_ref().map(thin);
            let split = Arc::clone(&part.split);
            let joins = model.choose(Kernel::Auto, Some(Filler::Join), None);
            if let Some(few) =
                OpenStrip::new(split, part.strip, [evens, odds], joins, &self.allowance)
            {
                few.count(unit..unit + 1, scratch, stop, &mut |_, sum| {
                    count = per_even * per_odd * sum as f64
                })?;
            }
            // Those are slow for their size, so the time comes from a part of each real table.
            if let Some(geometry) = geometry {
                let helper = self.helper.as_deref();
                Sample { seconds: spent, helped, .. } =
                    popcount::sample(geometry, &self.todo, unit, helper, random, scratch, stop)?;
            } else {
                let step = open.plan(task.clone())[(unit - task.start) as usize];
                for (color, fill) in (0..2).filter_map(|color| Some((color, step.fills[color]?))) {
                    let [filling, set_up] =
                        open.ready[color].sample(open.frame(color), fill, random, scratch, stop)?;
                    spent += filling + repeated * set_up;
                }
            }
        }
        let sharing = self.todo.len_within(strip.units.clone()).max(1) as f64;
        let seconds = spent + strip.steps as f64 * strip.step_cost / sharing;
        Ok(Sample { count: self.sign(unit) as f64 * count, seconds, helped })
    }
}
