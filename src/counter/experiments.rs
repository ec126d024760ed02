//! Runs that measure a count instead of finishing it: estimates, shares and projections.

use std::time::{Duration, Instant};

use super::assignment::Portion;
use super::self_audit::FIRST_AFTER;
use super::session::Session;
use super::{Counter, card};
use crate::backtrack::turns::Turned;
use crate::engine::pool::Pool;
use crate::engine::record::Record;
use crate::engine::work::Room;
use crate::error::{Error, Result};
use crate::evidence::draw;
use crate::job::checks;
use crate::job::plan::{Plan, with_work};
use crate::job::results::Run;
use crate::job::saving::Saving;
use crate::job::shard::{Deal, Dealer, Shard};
use crate::ledger::size::expected_bytes;
use crate::measure::estimate::{self, Budget, Estimate, Measured, Sampling};
use crate::measure::replay::{Projection, timeline};
use crate::system::{self, Stopwatch};

/// Another machine is taken to spare this much for each thread, unless its memory is given.
const ASSUMED_BYTES: u64 = 2 << 30;

/// The result of [`Counter::count_share`]: part of a count, run only to be timed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Share {
    /// The sum of its units, which is the same in every run. Blocked squares can make it negative.
    pub partial_sum: i128,
    /// How it was counted.
    pub run: Run,
}

impl Counter {
    /// Estimates the time, memory and result of the whole count, from real work within a time or a
    /// [`Budget`]. It may assume more threads than this machine has cores. It ignores ledgers and
    /// `unique`.
    pub fn estimate(&self, budget: impl Into<Budget>) -> Result<Estimate> {
        self.estimate_shard(Shard::WHOLE, budget)
    }

    /// As [`Self::estimate`], for one shard. The count is then that shard's part of the total.
    pub fn estimate_shard(&self, shard: Shard, budget: impl Into<Budget>) -> Result<Estimate> {
        self.estimate_within(shard, budget.into())
    }

    /// Not generic, or every caller's crate would compile the engine again.
    fn estimate_within(&self, shard: Shard, budget: Budget) -> Result<Estimate> {
        let began = Instant::now();
        let (isa, assumed) = self.resolve()?;
        let audit_share = self.audit_share()?;
        let (job, mut plan) =
            self.request.plan(&self.board, isa, &self.options.stop().after(None))?;
        let todo = self.dealer(&plan).units(shard);
        let assumed = Pool { threads: self.room_for(&plan, &todo, assumed).threads, ..assumed };
        let pool = assumed.at_most(system::cpus() as u64);
        let here = Room { time_limit: self.assumed_run, ..self.room(&plan, &todo, pool) };
        let room = self.assume(here, assumed.threads);
        let least = |plan: Plan, room| {
            plan.fitted(Room { bytes: 0, fair_bytes: 0, has_one_queue: false, ..room }, self.filler)
        };
        if pool.threads < assumed.threads {
            // The samples must fit on this machine, but take the time that they would on the other.
            let needed;
            let free = system::FreeMemory::for_workers(pool.threads);
            (plan, needed) = least(plan, here);
            if needed > free.bytes {
                let limit = free.limit_against(needed);
                return Err(Error::Memory { needed, available: free.bytes, limit });
            }
        }
        let (plan, least_memory) = least(plan, room);
        let (plan, memory) =
            self.fit_with_gpu(plan, room, isa, &self.options.stop().after(None))?;
        let (planning, layout) = (began.elapsed(), plan.layout());
        let seed = self.seed.unwrap_or_else(|| fastrand::u64(..));
        let sampling =
            Sampling { budget, began, seed, pool, pace: isa.pace(), options: &self.options };
        let measured = with_work!(&plan, |work| sampling.measure(work, &todo));
        plan.helper().map_or(Ok(()), card::heed)?;
        let Measured { cpu, count, samples, sum } = measured?;
        let (counting, counting_error) = cpu;
        // The card takes only pieces, so it saves no more than the time of those.
        let helped = |part: usize| samples.iter().map(|(_, it)| it.helped[part]).sum::<f64>();
        let filling = helped(0) / samples.len().max(1) as f64;
        let mut gpu = plan.helper().map(card::use_of);
        gpu.iter_mut().filter(|_| filling > 0.0).for_each(|gpu| gpu.cores = helped(0) / helped(1));
        let threads = assumed.threads as f64;
        let cores = gpu.as_ref().map_or(threads, |gpu| {
            (threads + gpu.cores).min(threads * counting / (counting - filling).max(1e-9))
        });
        let at_once = cores.round().max(threads) as usize;
        let is_audited = counting / cores > FIRST_AFTER.as_secs_f64();
        let with_audit = 1.0 + if is_audited { audit_share } else { 0.0 };
        let [cpu_seconds, cpu_seconds_standard_error] =
            [counting, counting_error].map(|it| with_audit * it);
        let (count, standard_error) = count;
        if let Some(sum) = sum
            && shard == Shard::WHOLE
        {
            checks::total(&job.board, sum)?;
        }
        let pace = counting / todo.cost(layout).max(f64::MIN_POSITIVE);
        let dealer = self.dealer(&plan);
        let least_wall_seconds = planning.as_secs_f64() + pace * dealer.longest(&todo, at_once);
        let recount_costs = with_work!(&plan, |work| estimate::recount_costs(work, &samples, pace));
        Ok(Estimate {
            algorithm: job.method.algorithm,
            kernel: isa.kernel(),
            gpu,
            cores,
            threads: assumed.threads,
            fillers: plan.fillers(),
            blocks: dealer.blocks(),
            cpu_seconds,
            cpu_seconds_standard_error,
            cpu_model: system::cpu_model(),
            wall_seconds: (cpu_seconds / cores).max(least_wall_seconds),
            memory,
            least_memory,
            ledger_bytes: expected_bytes(layout, &todo, count, pace, assumed.threads),
            count,
            standard_error,
            samples: sum.is_none().then_some(samples.len()),
            least_wall_seconds,
            saving: Saving::of(&plan, &todo, at_once, pace, planning),
            audit_cpu_seconds: draw::default_cost(layout.units(), recount_costs),
            unique_cpu_seconds: (!job.board.is_constrained())
                .then(|| Turned::seconds(job.board.size(), seed)),
        })
    }

    /// Runs the first `parts` of `of` equal shards of the count together, for weak scaling. It
    /// ignores ledgers and `unique`.
    pub fn count_share(&self, parts: u32, of: u32) -> Result<Share> {
        if parts == 0 || parts > of {
            return Err(Error::invalid(format!("{parts} of {of} is not a share")));
        }
        self.time_shards(0..parts, of)
    }

    /// As [`Self::count_share`], for one shard.
    pub fn time_shard(&self, shard: Shard) -> Result<Share> {
        self.time_shards(shard.index()..shard.index() + 1, shard.count())
    }

    fn time_shards(&self, indexes: std::ops::Range<u32>, of: u32) -> Result<Share> {
        let (counter, portion) = (self.for_trial(), Portion::Shards(indexes, of));
        let (partial_sum, run) = Session::open(&counter, portion)?.work(&mut |_| Ok(()))?;
        Ok(Share { partial_sum, run })
    }

    /// Projects a count on `threads` cores. It times, on one thread, the tasks that the runner
    /// would make for them, and replays those. It takes as long as a count on one thread.
    pub fn project(&self, threads: usize) -> Result<Projection> {
        self.project_shard(Shard::WHOLE, threads)
    }

    /// As [`Self::project`], for one shard.
    pub fn project_shard(&self, shard: Shard, threads: usize) -> Result<Projection> {
        let (isa, pool) = self.resolve()?;
        let stop = self.options.stop();
        let threads = Pool::new(Some(threads))?.threads;
        let watch = Stopwatch::start();
        let (job, plan) = self.request.plan(&self.board, isa, &stop)?;
        let todo = self.dealer(&plan).units(shard);
        let here = self.room(&plan, &todo, pool.at_most(1));
        let (plan, memory) = self.fit(plan, self.assume(here, threads))?;
        let planning = watch.elapsed();
        // The tasks must fit on this machine too.
        let plan = if memory > here.bytes { self.fit(plan, here)?.0 } else { plan };

        let layout = plan.layout();
        let mut reporter = self.options.reporter(0.0);
        let cost = todo.cost(layout);
        let pool = Pool { threads, ..pool };
        let mut sum = 0;
        let watch = &mut |record: Option<Record>| {
            sum += record.iter().flat_map(|record| &record.counts).sum::<i128>();
            reporter.add(record.as_ref(), layout, cost);
            Ok(())
        };
        let timeline =
            with_work!(&plan, |work| timeline(work, &todo, pool, planning, &stop, watch))?;
        if shard == Shard::WHOLE {
            checks::total(&job.board, sum)?;
        }
        let spans = || timeline.iter().flatten();
        let cpu = planning + spans().map(|span| span.end - span.start).sum::<Duration>();
        let wall = spans().map(|span| span.end).fold(planning, Duration::max);
        Ok(Projection { threads, tasks: spans().count(), cpu, wall, memory, timeline })
    }

    /// For a run that only shows how counting goes: it stores, converts and audits nothing.
    pub(super) fn for_trial(&self) -> Self {
        let plain = Self { ledger: None, shard: None, skip: Vec::new(), ..self.clone() };
        plain.unique(false).self_audit(0.0)
    }

    fn dealer<'a>(&self, plan: &'a Plan) -> Dealer<'a> {
        plan.dealer(self.deal.unwrap_or(Deal::Blocks))
    }

    /// The room for so many threads: on this machine if it has the CPUs, and otherwise on one that
    /// does.
    fn assume<'a>(&self, here: Room<'a>, threads: usize) -> Room<'a> {
        let (bytes, fair_bytes) = match self.memory {
            Some(bytes) => (bytes, bytes),
            None if threads <= system::cpus() => (here.bytes, here.fair_bytes),
            None => (u64::MAX, ASSUMED_BYTES * threads as u64),
        };
        Room { threads, bytes, fair_bytes, ..here }
    }
}
