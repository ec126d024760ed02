//! Estimates from a random sample of the real work.
//!
//! Units differ in cost by orders of magnitude, so each is drawn with a chance in proportion to its
//! modelled cost, and its result is divided by that chance. A poor model widens the error, but
//! does not bias the estimate.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::engine::layout::Layout;
use crate::engine::options::RunOptions;
use crate::engine::pool::Pool;
use crate::engine::runner;
use crate::engine::units::UnitSet;
use crate::engine::work::{Countable, Sample};
use crate::error::{Error, Result};
use crate::job::Algorithm;
use crate::job::results::GpuUse;
use crate::job::saving::Saving;
use crate::job::shard;
use crate::simd::Kernel;

/// Fewer samples than this give no usable standard error.
const MIN_SAMPLES: usize = 16;
/// Samples are sized so that a budget holds about this many.
const TARGET_SAMPLES: f64 = 1000.0;
const MAX_SAMPLES: u64 = 1 << 20;

/// How long an estimate may take, with its planning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Budget {
    /// No longer than this. If that is too short for a usable sample, it is an [`Error::Budget`].
    Within(Duration),
    /// This long, or as long as a usable sample takes.
    AtLeast(Duration),
}

impl From<Duration> for Budget {
    fn from(time: Duration) -> Self {
        Self::Within(time)
    }
}

impl Budget {
    fn time(self) -> Duration {
        let (Self::Within(time) | Self::AtLeast(time)) = self;
        time
    }
}

/// What a count is expected to cost and to come to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The algorithm that a count would use.
    pub algorithm: Algorithm,
    /// The kernel that was timed.
    pub kernel: Kernel,
    /// The GPU that was timed beside it. `wall_seconds` allows for it, and `cpu_seconds` is still the
    /// time of the cores alone.
    pub gpu: Option<GpuUse>,
    /// How many cores the threads and the GPU come to.
    pub(crate) cores: f64,
    /// The threads that `wall_seconds` and `memory` assume, each with a core of its own.
    pub threads: usize,
    /// The fillers that the color split would use, each with its share of the modelled time, the
    /// greatest first.
    pub fillers: Vec<(&'static str, f64)>,
    /// CPU time on cores like this machine's.
    pub cpu_seconds: f64,
    /// Its standard error. That is the error of sampling, and leaves out the machine's own noise.
    pub cpu_seconds_standard_error: f64,
    /// The CPU that the times hold for, as it names itself.
    pub cpu_model: String,
    /// Wall time on those threads.
    pub wall_seconds: f64,
    /// Peak memory in bytes, from a model that errs on the high side.
    pub memory: u64,
    /// The fewest bytes with which the count runs on those threads, though more slowly.
    pub least_memory: u64,
    /// About how large its ledgers get, together.
    pub ledger_bytes: u64,
    /// The number of solutions.
    pub count: f64,
    /// The standard error of `count`.
    pub standard_error: f64,
    /// How many samples were run; `None` if the whole count fitted in the budget and was run.
    pub samples: Option<usize>,
    /// The wall time of planning, set-up and the largest units, which no number of shards shortens.
    pub least_wall_seconds: f64,
    /// How soon a run on those threads saves, and what a stop loses.
    pub saving: Saving,
    /// The CPU time of a default audit, from a model.
    pub audit_cpu_seconds: f64,
    /// The CPU time that `unique` adds to the count of an empty board.
    pub unique_cpu_seconds: Option<f64>,
    /// How many blocks its shards are dealt.
    pub(crate) blocks: Option<usize>,
}

impl Estimate {
    /// The wall time of this many shards that run at once, each on [`Self::threads`].
    pub fn wall_seconds_in_shards(&self, shards: u32) -> f64 {
        (self.cpu_seconds / self.cores / f64::from(shards)).max(self.least_wall_seconds)
    }

    /// A warning, if this many shards would be very uneven.
    pub fn warning_for_shards(&self, shards: u32) -> Option<String> {
        shard::unevenness(self.blocks, shards)
    }
}

/// The CPU seconds and the count of some units, each with its standard error.
pub(crate) struct Measured {
    pub cpu: (f64, f64),
    pub count: (f64, f64),
    /// With their units, in the order of those.
    pub samples: Vec<(u64, Sample)>,
    /// The exact count, if all units were run.
    pub sum: Option<i128>,
}

/// What a measurement may take, and how it draws.
pub(crate) struct Sampling<'a> {
    pub budget: Budget,
    /// When the budget began to run.
    pub began: Instant,
    pub seed: u64,
    pub pool: Pool,
    /// How many times their modelled time samples may take.
    pub pace: f64,
    pub options: &'a RunOptions,
}

impl Sampling<'_> {
    fn left(&self) -> Duration {
        self.budget.time().saturating_sub(self.began.elapsed())
    }

    pub fn measure(&self, work: &impl Countable, todo: &UnitSet) -> Result<Measured> {
        let planning = self.began.elapsed();
        let mut reporter = self.options.reporter(0.0);
        // It ends when both the time has passed and there are enough samples.
        let mut tick = |samples: usize| {
            let of_time = self.began.elapsed().div_duration_f64(self.budget.time());
            reporter.reach(of_time.min(samples as f64 / MIN_SAMPLES as f64).min(0.999));
        };
        // A count that is likely to fit in half of the budget is simply run, unless a device is to be
        // timed beside the cores.
        let time = self.left().as_secs_f64() * self.pool.threads as f64;
        if 4.0 * todo.cost(work.layout()) <= time && work.helpers().count == 0 {
            let stop = self.options.stop().after(Some(self.left() / 2));
            let totals = runner::run(work, todo, self.pool, &stop, &mut |_| {
                tick(MIN_SAMPLES);
                Ok(())
            })?;
            if totals.is_finished {
                let cpu = (totals.busy.iter().sum::<Duration>().as_secs_f64(), 0.0);
                let (count, sum) = ((totals.sum as f64, 0.0), Some(totals.sum));
                return Ok(Measured { cpu, count, samples: Vec::new(), sum });
            }
        }
        let sampler = CostSampler::new(work.layout(), todo);
        let left = self.left().as_secs_f64();
        const POINTS: u32 = 64;
        let units = (0..POINTS).map(|i| sampler.draw((f64::from(i) + 0.5) / f64::from(POINTS)).0);
        let costs = units.map(|unit| work.least_sample_cost(work.layout().strip_of(unit)));
        let each = costs.sum::<f64>() / f64::from(POINTS) / self.pool.threads as f64;
        let too_small = |each: f64| Error::Budget {
            needed: planning + Duration::from_secs_f64(2.0 * MIN_SAMPLES as f64 * each),
        };
        if matches!(self.budget, Budget::Within(_)) && MIN_SAMPLES as f64 * each > left {
            return Err(too_small(self.pace * each));
        }
        let began = Instant::now();
        let mut samples = self.sample(work, &sampler, &mut tick)?;
        if samples.len() < MIN_SAMPLES {
            let measured = began.elapsed().as_secs_f64() / (samples.len() + 1) as f64;
            return Err(too_small(measured.max(self.pace * each)));
        }
        samples.sort_by_key(|&(unit, _)| unit);
        let (count, error) = mean_and_error(samples.iter().map(|(_, sample)| sample.count));
        let cpu = mean_and_error(samples.iter().map(|(_, sample)| sample.seconds));
        Ok(Measured { cpu, count: (count.max(0.0), error), samples, sum: None })
    }

    /// Samples for the rest of the budget. Each result estimates the whole work.
    fn sample<W: Countable>(
        &self,
        work: &W,
        sampler: &CostSampler,
        tick: &mut dyn FnMut(usize),
    ) -> Result<Vec<(u64, Sample)>> {
        let start = Rng::with_seed(self.seed).u64(..);
        let stop = &self.options.stop().after(None);
        let seconds = self.left().as_secs_f64() * self.pool.threads as f64 / TARGET_SAMPLES;
        let take = |number: u64, scratch: &mut W::Scratch| {
            // Steps of the golden ratio spread any number of samples evenly over the work.
            let point = start.wrapping_add(number.wrapping_mul(0x9E37_79B9_7F4A_7C15));
            let (unit, chance) = sampler.draw(point as f64 / u64::MAX as f64);
            let random = &mut Rng::with_seed(point);
            Ok((
                number,
                (unit, work.sample(unit, seconds, random, scratch, stop)?.times(1.0 / chance)),
            ))
        };
        let (mut samples, began, left) = (HashMap::new(), Instant::now(), self.left());
        self.pool.map(0..MAX_SAMPLES, stop, take, &mut |sample| {
            samples.extend(sample);
            let has_ended = match self.budget {
                Budget::AtLeast(_) => {
                    self.left().is_zero()
                        && (0..MIN_SAMPLES as u64).all(|it| samples.contains_key(&it))
                }
                Budget::Within(_) => {
                    // Even if those in hand ended now, samples at this pace would be far too few.
                    let at_best = samples.len() + self.pool.threads;
                    let time_gone = began.elapsed().div_duration_f64(left);
                    self.left().is_zero() || (at_best as f64) < 0.6 * time_gone * MIN_SAMPLES as f64
                }
            };
            if has_ended {
                stop.raise();
            }
            tick(samples.len());
            Ok(())
        })?;
        // Quick samples would be over-represented among those drawn after an unfinished one.
        let unbroken = (0..).map_while(|number| samples.remove(&number));
        if stop.is_cancelled() { Err(Error::Stopped) } else { Ok(unbroken.collect()) }
    }
}

/// The modelled cost of recounting one unit that is drawn in proportion to its count, by `samples`,
/// and of one that is drawn evenly.
pub(crate) fn recount_costs(
    work: &impl Countable,
    samples: &[(u64, Sample)],
    pace: f64,
) -> [f64; 2] {
    let mean = |strips: Vec<(usize, f64)>| {
        let costs = strips.iter().map(|&(strip, weight)| weight * work.recount_cost(strip, pace));
        let weights: f64 = strips.iter().map(|(_, weight)| weight).sum();
        (weights > 0.0).then(|| costs.sum::<f64>() / weights)
    };
    let lens =
        work.layout().strips.iter().map(|strip| (strip.units.end - strip.units.start) as f64);
    let evenly = mean(lens.enumerate().collect()).unwrap_or(0.0);
    let counts =
        samples.iter().map(|(unit, sample)| (work.layout().strip_of(*unit), sample.count.abs()));
    [mean(counts.collect()).unwrap_or(evenly), evenly]
}

/// The mean of two or more evenly spread samples in order, and its standard error. Even spreading
/// cancels slow trends, so the variance is taken from the differences between neighbours.
pub(crate) fn mean_and_error(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let len = values.len() as f64;
    let squares = values.clone().zip(values.clone().skip(1)).map(|(a, b)| (a - b).powi(2));
    (values.sum::<f64>() / len, (squares.sum::<f64>() / (2.0 * (len - 1.0) * len)).sqrt())
}

/// Some units, laid end to end by their modelled cost.
struct CostSampler {
    /// Runs of units, each with the cost of one, and the cost of all up to its end.
    runs: Vec<(Range<u64>, f64, f64)>,
}

impl CostSampler {
    fn new(layout: &Layout, todo: &UnitSet) -> Self {
        let runs = layout.strips.iter().flat_map(|strip| {
            todo.within(strip.units.clone()).map(|units| (units, strip.unit_cost))
        });
        let runs = runs.scan(0.0, |end, (units, cost)| {
            *end += (units.end - units.start) as f64 * cost;
            Some((units, cost, *end))
        });
        Self { runs: runs.collect() }
    }

    /// The unit at a point from 0 to 1, and its chance of being drawn.
    fn draw(&self, point: f64) -> (u64, f64) {
        let total = self.runs.last().map_or(0.0, |&(.., end)| end);
        let index = self.runs.partition_point(|&(.., end)| end < point * total);
        let (units, cost, end) = &self.runs[index.min(self.runs.len() - 1)];
        let from_end = ((end - point * total) / cost) as u64;
        ((units.end - 1).saturating_sub(from_end).max(units.start), cost / total)
    }
}
