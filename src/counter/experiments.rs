//! Runs that measure a count instead of finishing it: estimates, shares and projections.

use std::time::{Duration, Instant};

use super::Counter;
use super::session::Session;
use crate::backtrack::turns::Turned;
use crate::engine::pool::Pool;
use crate::engine::units::UnitSet;
use crate::engine::work::Room;
use crate::error::{Error, Result};
use crate::evidence::draw;
use crate::job::checks;
use crate::job::plan::with_work;
use crate::job::results::Run;
use crate::job::shard::{Deal, Shard};
use crate::ledger::write::expected_bytes;
use crate::measure::estimate::{self, Estimate, Measured};
use crate::measure::replay::{Projection, replay, time_tasks};
use crate::system::{self, Stopwatch};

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
    /// Estimates the time, memory and result of the whole count, from about `budget` of real work.
    /// It may assume more threads than this machine has cores. It ignores ledgers and `unique`.
    pub fn estimate(&self, budget: Duration) -> Result<Estimate> {
        self.estimate_shard(Shard::WHOLE, budget)
    }

    /// As [`Self::estimate`], for one shard. The count is then that shard's part of the total.
    pub fn estimate_shard(&self, shard: Shard, budget: Duration) -> Result<Estimate> {
        let (began, (isa, assumed)) = (Instant::now(), self.resolve()?);
        let (pool, stop) = (assumed.at_most(system::cpus() as u64), || self.options.stop());
        let (job, mut plan) = self.request.plan(isa, &stop())?;
        plan.force(self.filler);
        let deal = self.deal.unwrap_or(Deal::Blocks);
        let todo = plan.dealer(if shard == Shard::WHOLE { Deal::Rings } else { deal }).units(shard);
        let mut room = Room { time_limit: None, ..self.room(&plan, &todo, assumed) };
        let least_memory = match plan.fit(Room { bytes: 0, ..room }) {
            Err(Error::Memory { needed, .. }) => needed,
            other => other?,
        };
        if pool.threads < assumed.threads {
            // The samples must fit on this machine, but take the time that they would on the other.
            let here = system::free_memory(pool.threads);
            plan.fit(Room { threads: pool.threads, bytes: here, has_one_queue: false, ..room })?;
            room.bytes = self.memory.unwrap_or(u64::MAX);
        }
        let (memory, planning) = (plan.fit(room)?, began.elapsed().as_secs_f64());

        let mut reporter = self.options.reporter(0.0);
        let tick = || {
            reporter.done = began.elapsed().div_duration_f64(budget);
            reporter.tick();
        };
        let (layout, seed) = (plan.layout(), self.seed.unwrap_or_else(|| fastrand::u64(..)));
        let Measured {
            cpu: (cpu_seconds, cpu_seconds_standard_error),
            count: (count, standard_error),
            samples,
            sum,
        } = with_work!(&plan, |work| estimate::measure(
            work, &todo, budget, seed, pool, stop, tick
        ))?;
        if let Some(sum) = sum.filter(|_| shard == Shard::WHOLE) {
            checks::total(&job.board, sum)?;
        }
        let pace = cpu_seconds / todo.cost(layout).max(f64::MIN_POSITIVE);
        let least_wall_seconds =
            planning + pace * estimate::longest_dealt(plan.dealer(deal), &todo, assumed.threads);
        let recount_costs = with_work!(&plan, |work| estimate::recount_costs(work, &samples, pace));
        Ok(Estimate {
            algorithm: job.method.algorithm(),
            kernel: isa.kernel(),
            threads: assumed.threads,
            cpu_seconds,
            cpu_seconds_standard_error,
            cpu_model: system::cpu_model(),
            wall_seconds: (cpu_seconds / assumed.threads as f64).max(least_wall_seconds),
            memory,
            least_memory,
            ledger_bytes: expected_bytes(layout, &todo, count, pace, assumed.threads),
            count,
            standard_error,
            samples: sum.is_none().then_some(samples.len()),
            least_wall_seconds,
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
        let plain =
            Self { ledger: None, shard: None, skip: Vec::new(), unique: false, ..self.clone() };
        let mut session = Session::open(&plain)?;
        let units =
            session.plan.dealer(self.deal.unwrap_or(Deal::Blocks)).units_of_several(0..parts, of);
        session.plan.fit(self.room(&session.plan, &units, session.pool))?;
        session.work(&units, &units).map(|(partial_sum, run)| Share { partial_sum, run })
    }

    /// Projects a count on `threads` cores. It times, on one thread, the tasks that the runner would
    /// make for them, and replays those. It takes as long as a count on one thread.
    pub fn project(&self, threads: usize) -> Result<Projection> {
        let (isa, pool) = self.resolve()?;
        let (threads, watch) = (Pool::new(Some(threads))?.threads, Stopwatch::start());
        let (job, mut plan) = self.request.plan(isa, &self.options.stop())?;
        plan.force(self.filler);
        let all = UnitSet::all(plan.layout());
        let here = self.room(&plan, &all, pool.at_most(1));
        let memory = plan.fit(Room { threads, bytes: self.memory.unwrap_or(u64::MAX), ..here })?;
        let planning = watch.elapsed();
        if self.memory.is_none() {
            plan.fit(here)?;
        }

        let (layout, stop) = (plan.layout(), self.options.stop());
        let (mut reporter, cost) = (self.options.reporter(0.0), layout.cost(0..layout.units()));
        let (tasks, sum) = with_work!(&plan, |work| time_tasks(
            work,
            (self.schedule, threads),
            pool,
            &stop,
            |record| {
                reporter.done += record.map_or(0.0, |record| layout.cost(record.units()) / cost);
                reporter.tick();
            }
        ))?;
        checks::total(&job.board, sum)?;
        let cpu = planning + tasks.iter().map(|task| task.time).sum::<Duration>();
        let timeline = replay(&tasks, threads, planning);
        let wall = timeline.iter().flatten().map(|span| span.end).fold(planning, Duration::max);
        Ok(Projection { threads, tasks: tasks.len(), cpu, wall, memory, timeline })
    }
}
