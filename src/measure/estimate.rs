//! Estimates from a random sample of the real work.
//!
//! Units differ in cost by orders of magnitude, so each is drawn with a chance in proportion to its
//! modelled cost, and its result is divided by that chance. A poor model widens the error, but
//! does not bias the estimate.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::engine::pool::Pool;
use crate::engine::stop::Stop;
use crate::engine::work::{Layout, Sample, Sampled, Strip};
use crate::error::{Error, Result};
use crate::job::Algorithm;
use crate::simd::Kernel;

/// Fewer samples than this give no usable standard error.
const MIN_SAMPLES: usize = 16;
/// Samples are sized so that a budget holds about this many.
const TARGET_SAMPLES: f64 = 1000.0;
const MAX_SAMPLES: u64 = 1 << 20;

/// What a count is expected to cost and to come to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The algorithm that a count would use.
    pub algorithm: Algorithm,
    /// The kernel that was timed.
    pub kernel: Kernel,
    /// The threads that `wall_seconds` and `memory` assume, each with a core of its own.
    pub threads: usize,
    /// CPU time on cores like this machine's.
    pub cpu_seconds: f64,
    /// Wall time on those threads.
    pub wall_seconds: f64,
    /// Peak memory in bytes, from a model that errs on the high side.
    pub memory: u64,
    /// The number of solutions.
    pub count: f64,
    /// The standard error of `count`.
    pub standard_error: f64,
    /// How many samples were run; `None` if the whole count fitted in the budget and was run.
    pub samples: Option<usize>,
    /// The wall time of planning, set-up and the largest units, which no number of shards shortens.
    pub least_wall_seconds: f64,
    /// The CPU time of a default audit, from a model.
    pub audit_cpu_seconds: f64,
    /// The CPU time that `unique` adds to the count of an empty board.
    pub unique_cpu_seconds: Option<f64>,
}

impl Estimate {
    /// The wall time of this many shards that run at once, each on [`Self::threads`].
    pub fn wall_seconds_in_shards(&self, shards: u32) -> f64 {
        (self.cpu_seconds / self.threads as f64 / f64::from(shards)).max(self.least_wall_seconds)
    }
}

/// The modelled wall time of a shard that has only one block of the heaviest units.
pub(crate) fn longest_block(layout: &Layout, threads: usize) -> f64 {
    let rounds = |tasks: u64| tasks.div_ceil(threads as u64) as f64;
    let block = |strip: &Strip| {
        let units = layout.shard_block.min(strip.units.end - strip.units.start);
        rounds(strip.steps as u64) * strip.step_cost + rounds(units) * strip.unit_cost
    };
    layout.strips.iter().map(block).fold(0.0, f64::max)
}

/// The modelled cost of recounting one unit that is drawn in proportion to its count, by `samples`,
/// and of one that is drawn evenly.
pub(crate) fn recount_costs(work: &impl Sampled, samples: &[(u64, Sample)], pace: f64) -> [f64; 2] {
    let layout = work.layout();
    let mean = |weighted: &mut dyn Iterator<Item = (f64, usize)>| {
        let (sum, weights) = weighted.fold((0.0, 0.0), |(sum, weights), (weight, strip)| {
            (sum + weight * work.recount_cost(strip, pace), weights + weight)
        });
        (weights > 0.0).then_some(sum / weights)
    };
    let evenly = mean(
        &mut layout
            .strips
            .iter()
            .map(|strip| (strip.units.end - strip.units.start) as f64)
            .zip(0..),
    )
    .unwrap_or(0.0);
    let by_count = mean(
        &mut samples.iter().map(|(unit, sample)| (sample.count.abs(), layout.strip_of(*unit))),
    );
    [by_count.unwrap_or(evenly), evenly]
}

/// Samples until the pool's deadline, `budget` from now. Each result estimates the whole work.
/// They come with their units, in the order of those.
pub(crate) fn sample<W: Sampled>(
    work: &W,
    (budget, seed): (Duration, u64),
    pool: Pool,
    stop: &Stop,
    mut tick: impl FnMut(),
) -> Result<Vec<(u64, Sample)>> {
    let start = fastrand::Rng::with_seed(seed).u64(..);
    let sampler = CostSampler::new(work.layout());
    let seconds = budget.as_secs_f64() * pool.threads as f64 / TARGET_SAMPLES;
    let strips = work.layout().strips.iter().enumerate();
    let weighted = strips
        .map(|(i, strip)| work.layout().cost(strip.units.clone()) * work.least_sample_cost(i));
    let modelled = weighted.sum::<f64>() / sampler.total() / pool.threads as f64;
    if MIN_SAMPLES as f64 * modelled > budget.as_secs_f64() {
        return Err(too_small(budget, 2.0 * modelled));
    }
    let (next, mut samples) = (AtomicU64::new(0), Vec::new());
    pool.with_time_limit(Some(budget)).run(
        stop,
        |_, results| {
            let mut scratch = W::Scratch::default();
            while let number @ ..MAX_SAMPLES = next.fetch_add(1, Relaxed)
                && stop.check().is_ok()
            {
                // Steps of the golden ratio spread any number of samples evenly over the work.
                let point = start.wrapping_add(number.wrapping_mul(0x9E37_79B9_7F4A_7C15));
                let (unit, chance) = sampler.draw(point as f64 / u64::MAX as f64);
                let random = &mut fastrand::Rng::with_seed(point);
                if let Ok(Sample { count, seconds }) =
                    work.sample(unit, seconds, random, &mut scratch, stop)
                {
                    let _ = results.send((
                        number,
                        unit,
                        Sample { count: count / chance, seconds: seconds / chance },
                    ));
                }
            }
        },
        |sample| {
            samples.extend(sample);
            tick();
            Ok(())
        },
    )?;
    if stop.is_cancelled() {
        return Err(Error::Stopped);
    }
    // Quick samples would be over-represented among those drawn after an unfinished one.
    samples.sort_unstable_by_key(|&(number, ..)| number);
    let unbroken = samples.iter().zip(0..).take_while(|&(sample, i)| sample.0 == i).count();
    samples.truncate(unbroken);
    if samples.len() >= MIN_SAMPLES {
        samples.sort_by_key(|&(_, unit, _)| unit);
        return Ok(samples.into_iter().map(|(_, unit, sample)| (unit, sample)).collect());
    }

    Err(too_small(budget, modelled.max(budget.as_secs_f64() / (samples.len() + 1) as f64)))
}

/// `each` is the wall time of a sample.
fn too_small(budget: Duration, each: f64) -> Error {
    let needed = Duration::from_secs((2.0 * MIN_SAMPLES as f64 * each).ceil() as u64);
    let [budget, needed] = [budget, needed].map(humantime::format_duration);
    Error::invalid(format!(
        "a budget of {budget} is too small for this size; it needs about {needed}"
    ))
}

/// The mean of two or more evenly spread samples in order, and its standard error. Even spreading
/// cancels slow trends, so the variance is taken from the differences between neighbours.
pub(crate) fn mean_and_error(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let len = values.len() as f64;
    let squares = values.clone().zip(values.clone().skip(1)).map(|(a, b)| (a - b).powi(2));
    (values.sum::<f64>() / len, (squares.sum::<f64>() / (2.0 * (len - 1.0) * len)).sqrt())
}

/// The units, laid end to end by their modelled cost.
struct CostSampler<'a> {
    layout: &'a Layout,
    /// By strip: the cost up to its end.
    ends: Vec<f64>,
}

impl<'a> CostSampler<'a> {
    fn new(layout: &'a Layout) -> Self {
        let ends = layout.strips.iter().scan(0.0, |end, strip| {
            *end += layout.cost(strip.units.clone());
            Some(*end)
        });
        Self { layout, ends: ends.collect() }
    }

    fn total(&self) -> f64 {
        self.ends.last().copied().unwrap_or(0.0)
    }

    /// The unit at a point from 0 to 1, and its chance of being drawn.
    fn draw(&self, point: f64) -> (u64, f64) {
        let point = point * self.total();
        let index = self.ends.partition_point(|&end| end < point).min(self.ends.len() - 1);
        let strip = &self.layout.strips[index];
        let from_end = ((self.ends[index] - point) / strip.unit_cost) as u64;
        (
            (strip.units.end - 1).saturating_sub(from_end).max(strip.units.start),
            strip.unit_cost / self.total(),
        )
    }
}
