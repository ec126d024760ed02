//! Estimates from a random sample of the real work.
//!
//! Units differ in cost by orders of magnitude, so each is drawn with a chance in proportion to its
//! modelled cost, and its result is divided by that chance. A poor model widens the error, but
//! does not bias the estimate.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::color_split::Pack;
use crate::engine::layout::{Layout, Strip};
use crate::engine::pool::Pool;
use crate::engine::runner;
use crate::engine::stop::Stop;
use crate::engine::units::UnitSet;
use crate::engine::work::{Sample, Sampled};
use crate::error::{Error, Result};
use crate::job::Algorithm;
use crate::job::shard::{self, Dealer};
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
    pub(crate) fn time(self) -> Duration {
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
        (self.cpu_seconds / self.threads as f64 / f64::from(shards)).max(self.least_wall_seconds)
    }

    /// A warning, if this many shards would be very uneven.
    pub fn warning_for_shards(&self, shards: u32) -> Option<String> {
        shard::unevenness(self.blocks, shards)
    }
}

/// The modelled wall time of a shard that has been dealt only once, and the heaviest units of `todo`.
pub(crate) fn longest_dealt(
    Dealer { layout, pack }: Dealer,
    todo: &UnitSet,
    threads: usize,
) -> f64 {
    let time = |strip: &Strip, units: u64| {
        strip.steps.div_ceil(threads) as f64 * strip.step_cost
            + strip.grain.waves(units, threads) * strip.unit_cost
    };
    let is_due = |units: Range<u64>| todo.within(units).next().is_some();
    let times: Vec<f64> = match pack {
        Some(Pack { lap, blocks }) => {
            let blocks =
                blocks.iter().map(|laps| (lap * u64::from(laps[0]), lap * laps.len() as u64));
            let due = blocks.filter(|&(first, _)| is_due(first..first + 1));
            due.map(|(first, units)| time(&layout.strips[layout.strip_of(first)], units)).collect()
        }
        None => {
            let units = |strip: &Strip| layout.shard_block.min(strip.units.end - strip.units.start);
            let due = layout.strips.iter().filter(|strip| is_due(strip.units.clone()));
            due.map(|strip| time(strip, units(strip))).collect()
        }
    };
    times.into_iter().fold(0.0, f64::max)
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
pub(crate) struct Sampling {
    pub budget: Budget,
    /// The part of the budget that has gone already.
    pub planning: Duration,
    pub seed: u64,
}

/// Measures the units `todo`. Each of its runs takes a new `stop`.
pub(crate) fn measure<W: Sampled>(
    work: &W,
    todo: &UnitSet,
    Sampling { budget, planning, seed }: Sampling,
    pool: Pool,
    stop: impl Fn() -> Stop,
    mut tick: impl FnMut(),
) -> Result<Measured> {
    // A count that is likely to fit in half of the budget is simply run.
    let (cost, mut left) = (todo.cost(work.layout()), budget.time().saturating_sub(planning));
    if 4.0 * cost <= left.as_secs_f64() * pool.threads as f64 {
        left /= 2;
        let limited = pool.with_time_limit(Some(left));
        let totals = runner::run(work, todo, limited, &stop(), |_| {
            tick();
            Ok(())
        })?;
        if totals.is_finished {
            let cpu = totals.busy.iter().sum::<Duration>().as_secs_f64();
            return Ok(Measured {
                cpu: (cpu, 0.0),
                count: (totals.sum as f64, 0.0),
                samples: Vec::new(),
                sum: Some(totals.sum),
            });
        }
    }
    let (sampler, is_patient) =
        (CostSampler::new(work.layout(), todo), matches!(budget, Budget::AtLeast(_)));
    let sampling = if is_patient { Budget::AtLeast(left) } else { Budget::Within(left) };
    let samples = sample(work, &sampler, sampling, seed, pool, &stop(), tick)?.map_err(|each| {
        let needed = planning.as_secs_f64() + 2.0 * MIN_SAMPLES as f64 * each;
        Error::Budget { needed: Duration::from_secs_f64(needed) }
    })?;
    let (count, error) = mean_and_error(samples.iter().map(|(_, sample)| sample.count));
    let cpu = mean_and_error(samples.iter().map(|(_, sample)| sample.seconds));
    Ok(Measured { cpu, count: (count.max(0.0), error), samples, sum: None })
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

/// Samples for `budget` from now. Each result estimates the whole work. They come with their units,
/// in the order of those. If they are too few, it gives the wall time of one instead.
fn sample<W: Sampled>(
    work: &W,
    sampler: &CostSampler,
    budget: Budget,
    seed: u64,
    pool: Pool,
    stop: &Stop,
    mut tick: impl FnMut(),
) -> Result<Result<Vec<(u64, Sample)>, f64>> {
    let (is_patient, budget, began) =
        (matches!(budget, Budget::AtLeast(_)), budget.time(), Instant::now());
    let start = fastrand::Rng::with_seed(seed).u64(..);
    let seconds = budget.as_secs_f64() * pool.threads as f64 / TARGET_SAMPLES;
    const POINTS: u32 = 64;
    let strips = (0..POINTS)
        .map(|i| work.layout().strip_of(sampler.draw((f64::from(i) + 0.5) / f64::from(POINTS)).0));
    let modelled = strips.map(|strip| work.least_sample_cost(strip)).sum::<f64>()
        / f64::from(POINTS)
        / pool.threads as f64;
    if !is_patient && MIN_SAMPLES as f64 * modelled > budget.as_secs_f64() {
        return Ok(Err(2.0 * modelled));
    }
    let (next, mut samples) = (AtomicU64::new(0), Vec::new());
    let mut missing = MIN_SAMPLES;
    pool.with_time_limit(None).run(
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
        |sample: Option<(u64, u64, Sample)>| {
            missing -= usize::from(sample.is_some_and(|(number, ..)| number < MIN_SAMPLES as u64));
            samples.extend(sample);
            if began.elapsed() >= budget && (missing == 0 || !is_patient) {
                stop.raise();
            }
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
        return Ok(Ok(samples.into_iter().map(|(_, unit, sample)| (unit, sample)).collect()));
    }
    Ok(Err(modelled.max(budget.as_secs_f64() / (samples.len() + 1) as f64)))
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
