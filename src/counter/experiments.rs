//! Runs that measure a count instead of finishing it: estimates, shares and projections.

use std::time::{Duration, Instant};

use super::Counter;
use super::session::Session;
use crate::backtrack::turns::Turned;
use crate::engine::pool::Pool;
use crate::engine::runner::{self, Setting};
use crate::engine::units::UnitSet;
use crate::engine::work::Sample;
use crate::error::{Error, Result};
use crate::evidence::draw;
use crate::job::checks;
use crate::job::plan::with_work;
use crate::job::results::Run;
use crate::measure::estimate::{self, Estimate, mean_and_error};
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
        let (began, (isa, assumed)) = (Instant::now(), self.resolve()?);
        let (pool, stop) = (assumed.at_most(system::cpus() as u64), || self.options.stop());
        let (job, mut plan) = self.request.plan(isa, &stop())?;
        plan.force(self.filler);
        let planning = began.elapsed().as_secs_f64();
        let memory = plan.fit(
            assumed.threads,
            self.memory.or((pool.threads < assumed.threads).then_some(u64::MAX)),
        )?;
        if pool.threads < assumed.threads {
            plan.fit(pool.threads, None)?;
        }
        let mut reporter = self.options.reporter(0.0);
        let mut tick = || {
            reporter.done = began.elapsed().div_duration_f64(budget);
            reporter.tick();
        };
        let (layout, seed) = (plan.layout(), self.seed.unwrap_or_else(|| fastrand::u64(..)));
        let estimate =
            |cpu_seconds: f64, (count, standard_error), samples: Option<&[(u64, Sample)]>| {
                let pace = cpu_seconds / layout.total_cost().max(f64::MIN_POSITIVE);
                let least_wall_seconds =
                    planning + pace * estimate::longest_block(layout, assumed.threads);
                let recount_costs = with_work!(&plan, |work| estimate::recount_costs(
                    work,
                    samples.unwrap_or_default(),
                    pace
                ));
                Estimate {
                    algorithm: job.method.algorithm(),
                    kernel: isa.kernel(),
                    threads: assumed.threads,
                    cpu_seconds,
                    wall_seconds: (cpu_seconds / assumed.threads as f64).max(least_wall_seconds),
                    memory,
                    count,
                    standard_error,
                    samples: samples.map(<[_]>::len),
                    least_wall_seconds,
                    audit_cpu_seconds: draw::default_cost(layout.units(), recount_costs),
                    unique_cpu_seconds: (!job.board.is_constrained())
                        .then(|| Turned::seconds(job.board.size(), seed)),
                }
            };

        // A count that is likely to fit in half of the budget is simply run.
        let mut left = budget;
        if 4.0 * layout.total_cost() <= budget.as_secs_f64() * pool.threads as f64 {
            let (all, limited) = (
                UnitSet::all(layout),
                (pool.with_time_limit(Some(budget / 2)), Setting::default()),
            );
            let totals =
                with_work!(&plan, |work| runner::run(work, &all, limited, &stop(), |_| {
                    tick();
                    Ok(())
                }))?;
            if totals.is_finished {
                checks::total(&job.board, totals.sum)?;
                return Ok(estimate(
                    totals.busy.iter().sum::<Duration>().as_secs_f64(),
                    (totals.sum as f64, 0.0),
                    None,
                ));
            }
            left /= 2;
        }
        let samples =
            with_work!(&plan, |work| estimate::sample(work, (left, seed), pool, &stop(), tick))?;
        let (cpu_seconds, _) = mean_and_error(samples.iter().map(|(_, sample)| sample.seconds));
        let (count, error) = mean_and_error(samples.iter().map(|(_, sample)| sample.count));
        Ok(estimate(cpu_seconds, (count.max(0.0), error), Some(&samples)))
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
        let units = UnitSet::dealt(session.plan.layout(), 0..parts.into(), of.into());
        session.work(&units, &units).map(|(partial_sum, run)| Share { partial_sum, run })
    }

    /// Projects a count on `threads` cores. It times, on one thread, the tasks that the runner would
    /// make for them, and replays those. It takes as long as a count on one thread.
    pub fn project(&self, threads: usize) -> Result<Projection> {
        let (isa, pool) = self.resolve()?;
        let (threads, watch) = (Pool::new(Some(threads))?.threads, Stopwatch::start());
        let (job, mut plan) = self.request.plan(isa, &self.options.stop())?;
        plan.force(self.filler);
        let memory = plan.fit(threads, self.memory.or(Some(u64::MAX)))?;
        let planning = watch.elapsed();
        if self.memory.is_none() {
            plan.fit(1, None)?;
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
