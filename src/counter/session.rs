//! One run of a job, from reading its ledgers to its total.

use std::time::{Duration, Instant};

use super::{Counter, Outcome};
use crate::engine::pool::Pool;
use crate::engine::runner;
use crate::engine::units::UnitSet;
use crate::error::{Error, Result};
use crate::job::plan::{Plan, with_work};
use crate::job::published;
use crate::job::results::{Count, Run};
use crate::job::shard::Shard;
use crate::ledger::coverage::{Coverage, common_plan, time_spent};
use crate::ledger::format::Header;
use crate::ledger::read::{Ledger, read_all};
use crate::ledger::write::{Locked, Writer};
use crate::simd::Isa;
use crate::system::Stopwatch;

/// A run whose inputs have all been checked, and that has written nothing yet.
pub(super) struct Session<'a> {
    counter: &'a Counter,
    isa: Isa,
    pool: Pool,
    header: Header,
    pub plan: Plan,
    /// The run's own ledger file, if it exists.
    locked: Option<Locked>,
    /// Whether the first of `ledgers` is the run's own; the others are to be skipped.
    resumes: bool,
    ledgers: Vec<Ledger>,
    began: Instant,
    watch: Stopwatch,
}

impl<'a> Session<'a> {
    pub fn open(counter: &'a Counter) -> Result<Self> {
        let (began, watch) = (Instant::now(), Stopwatch::start());
        let (isa, pool) = counter.resolve()?;
        if counter.shard.is_some() && counter.ledger.is_none() {
            return Err(Error::invalid("a shard needs a ledger to record its part in"));
        }
        let mut warn = |warning: &str| counter.warn(warning);
        let (locked, own) =
            counter.ledger.as_ref().map_or(Ok((None, None)), |path| Locked::open(path, &warn))?;
        let (resumes, own_shard) = (own.is_some(), own.as_ref().map(|ledger| ledger.header.shard));
        let skipped = read_all(
            counter.skip.iter().map(|path| &**path),
            counter.ledger.as_deref(),
            &mut warn,
        )?;
        let ledgers: Vec<Ledger> = own.into_iter().chain(skipped).collect();

        let (job, mut plan) = match ledgers.first() {
            None => counter.request.plan(isa)?,
            Some(Ledger { path, header: Header { job, shard, .. }, .. }) => {
                if let Some(what) = counter.request.conflict(job) {
                    return Err(Error::in_file(
                        path,
                        format!(
                            "this is the ledger of another job ({job}), which differs in its {what}"
                        ),
                    ));
                } else if resumes && counter.shard.is_some_and(|wanted| wanted != *shard) {
                    return Err(Error::in_file(
                        path,
                        format!(
                            "this is the ledger of shard {shard}; give another shard its own file"
                        ),
                    ));
                } else if job.board != counter.request.board {
                    warn(&format!("the board comes from {}: {job}", path.display()));
                }
                (job.clone(), common_plan(&ledgers, isa)?)
            }
        };
        if counter.unique {
            job.board.allow_unique()?;
        }
        plan.fit(pool.threads, counter.memory)?;
        let shard = counter.shard.or(own_shard).unwrap_or(Shard::WHOLE);
        let header = Header { job, units: plan.layout().units(), shard };
        Ok(Self { counter, isa, pool, header, plan, locked, resumes, ledgers, began, watch })
    }

    pub fn run(mut self) -> Result<Outcome> {
        let counter = self.counter;
        self.ledgers
            .iter()
            .for_each(|ledger| ledger.warn_of_damage(&mut |warning| counter.warn(warning)));
        let earlier = Coverage::of(&self.ledgers)?;
        let mine = self.header.shard.units(self.plan.layout());
        let (sum, run) = self.work(&mine, &mine.without(&earlier.units))?;
        if self.header.shard != Shard::WHOLE {
            return Ok(Outcome::Shard(self.header.shard, run));
        }
        let total = published::total(&self.header.job.board, earlier.sum + sum)?;
        let count = Count { total, board: self.header.job.board, unique: false, run };
        let stop = counter.options.stop();
        Ok(Outcome::Total(if counter.unique { count.convert(self.pool, &stop)? } else { count }))
    }

    /// Runs `todo`, which is what is left of the units `mine`, and returns its sum.
    pub fn work(&mut self, mine: &UnitSet, todo: &UnitSet) -> Result<(i128, Run)> {
        let mut writer = if todo.is_empty() && self.resumes { None } else { self.begin_writing()? };
        let (layout, stop) = (self.plan.layout(), self.counter.options.stop());
        let cost = mine.cost(layout).max(f64::MIN_POSITIVE);
        let mut reporter = self.counter.options.reporter(1.0 - todo.cost(layout) / cost);
        let mut has_advanced = false;
        let totals =
            with_work!(&self.plan, |work| runner::run(work, todo, self.pool, &stop, |record| {
                reporter.done +=
                    record.as_ref().map_or(0.0, |record| layout.cost(record.units()) / cost);
                reporter.tick();
                has_advanced |= record.is_some();
                writer.as_mut().map_or(Ok(()), |writer| writer.tick(record))
            }))?;
        writer.as_mut().map_or(Ok(()), Writer::save)?;
        if !totals.is_finished {
            if writer.is_some() && !has_advanced {
                self.counter.warn("this run finished no unit; the next one needs more time");
            }
            return Err(Error::Stopped);
        }
        reporter.finish();

        let (wall, cpu) = time_spent(&self.ledgers);
        let run = Run {
            wall: wall.saturating_add(self.began.elapsed()),
            cpu: cpu.saturating_add(self.watch.elapsed() + totals.busy.iter().sum::<Duration>()),
            busy: totals.busy,
            ..Run::new(&self.header.job, self.isa.kernel(), self.pool.threads)
        };
        Ok((totals.sum, run))
    }

    fn begin_writing(&mut self) -> Result<Option<Writer>> {
        let Some(path) = &self.counter.ledger else { return Ok(None) };
        let locked = self
            .locked
            .take()
            .map_or_else(|| Locked::create(path, &|warning| self.counter.warn(warning)), Ok)?;
        let earlier = self.ledgers.first().filter(|_| self.resumes);
        Writer::begin(
            locked,
            earlier,
            &self.header,
            (self.isa.kernel(), self.pool.threads),
            self.began,
        )
        .map(Some)
    }
}
