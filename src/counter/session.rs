//! One run of a job, from reading its ledgers to its total.

use std::time::{Duration, Instant};

use super::{Counter, Outcome};
use crate::engine::pool::Pool;
use crate::engine::runner::{self, Setting};
use crate::engine::units::UnitSet;
use crate::error::{Error, Result};
use crate::evidence::coverage::{Coverage, common_deal, common_plan, recorded, time_spent};
use crate::job::Job;
use crate::job::plan::{Plan, with_work};
use crate::job::results::{Count, Run};
use crate::job::shard::{Deal, Shard};
use crate::ledger::format::{Header, RunNote, Skipped};
use crate::ledger::read::{Ledger, ledgers_in, read_all, read_header};
use crate::ledger::write::{Locked, Writer};
use crate::simd::Isa;
use crate::system::Stopwatch;

/// Planning may run this long past the time limit, so that even the shortest run starts its ledger.
const PLANNING_GRACE: Duration = Duration::from_millis(500);

/// A run whose inputs have all been checked, and that has written nothing yet.
pub(super) struct Session<'a> {
    counter: &'a Counter,
    isa: Isa,
    pub pool: Pool,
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

        let stop = counter
            .options
            .stop()
            .until(pool.deadline.and_then(|deadline| deadline.checked_add(PLANNING_GRACE)));
        let shard = counter.shard.or(own_shard).unwrap_or(Shard::WHOLE);
        let (job, mut plan) = match ledgers.first() {
            None => counter.request.plan(isa, &stop)?,
            Some(Ledger { path, header: Header { job, shard, .. }, .. }) => {
                counter.allow_job(path, job)?;
                if resumes && counter.shard.is_some_and(|wanted| wanted != *shard) {
                    return Err(Error::in_file(
                        path,
                        format!(
                            "this is the ledger of shard {shard}; give another shard its own file"
                        ),
                    ));
                } else if job.board != counter.request.board {
                    warn(&format!("the board comes from {}: {job}", path.display()));
                }
                (job.clone(), common_plan(&ledgers, isa, &stop)?)
            }
        };
        let deal = match shard != Shard::WHOLE && plan.has_deals() {
            true => deal_for(counter, &job, shard, &ledgers, resumes)?,
            false => Deal::Rings,
        };
        let header = Header { job, units: plan.layout().units(), shard, deal };
        locked.iter().filter(|_| !resumes).try_for_each(|locked| locked.allow(&header))?;
        if counter.unique {
            header.job.board.allow_unique()?;
        }
        plan.force(counter.filler);
        let blocks = plan.dealer(deal).pack.map_or(usize::MAX, |pack| pack.blocks.len());
        if !resumes && 2 * shard.count() as usize > blocks {
            warn(&format!(
                "the job has only {blocks} blocks, so its shards are very uneven; use fewer, or --deal rings for all"
            ));
        }
        let todo = plan.dealer(deal).units(shard).without(&recorded(&ledgers));
        plan.fit(counter.room(&plan, &todo, pool))?;

        Ok(Self { counter, isa, pool, header, plan, locked, resumes, ledgers, began, watch })
    }

    pub fn run(mut self) -> Result<Outcome> {
        let counter = self.counter;
        self.ledgers
            .iter()
            .for_each(|ledger| ledger.warn_of_damage(&mut |warning| counter.warn(warning)));
        let earlier = Coverage::of(&self.ledgers)?;
        let mine = self.plan.dealer(self.header.deal).units(self.header.shard);
        let (sum, run) = self.work(&mine, &mine.without(&earlier.units))?;
        if self.header.shard != Shard::WHOLE {
            return Ok(Outcome::Shard(self.header.shard, run));
        }
        let count = Count::checked(self.header.job.board, earlier.sum + sum, run)?;
        Ok(Outcome::Total(if counter.unique { counter.convert(count, self.pool)? } else { count }))
    }

    /// Runs `todo`, which is what is left of the units `mine`, and returns its sum.
    pub fn work(&mut self, mine: &UnitSet, todo: &UnitSet) -> Result<(i128, Run)> {
        let (counter, mut writer) = (self.counter, self.begin_writing(mine, todo)?);
        let (layout, stop) = (self.plan.layout(), counter.options.stop());
        let cost = mine.cost(layout).max(f64::MIN_POSITIVE);
        let (planning, mut reporter) =
            (self.began.elapsed(), counter.options.reporter(1.0 - todo.cost(layout) / cost));
        reporter.lanes = layout.most_lanes();
        let setting = Setting {
            schedule: counter.schedule,
            timeline_from: counter.timeline.then_some(self.began),
        };
        let mut has_advanced = false;
        let totals = with_work!(&self.plan, |work| runner::run(
            work,
            todo,
            (self.pool, setting),
            &stop,
            |record| {
                record
                    .iter()
                    .for_each(|record| reporter.add(record, layout.cost(record.units()) / cost));
                reporter.tick();
                has_advanced |= record.is_some();
                writer.as_mut().map_or(Ok(()), |writer| writer.tick(record))
            }
        ))?;
        writer.as_mut().map_or(Ok(()), Writer::save)?;
        if self.pool.pin && !totals.is_pinned {
            counter.warn("the threads could not be pinned on this system");
        }
        if !totals.is_finished {
            if writer.is_some() && !has_advanced {
                counter.warn("this run finished no unit; the next one needs more time");
            }
            return Err(Error::Stopped);
        }
        reporter.finish();
        let (wall, cpu) = time_spent(&self.ledgers);
        let run = Run {
            wall: wall.saturating_add(planning + reporter.clock.elapsed()),
            cpu: cpu.saturating_add(self.watch.elapsed() + totals.busy.iter().sum::<Duration>()),
            busy: totals.busy,
            timeline: totals.timeline,
            ..Run::new(&self.header.job, self.isa.kernel(), self.pool.threads)
        };
        Ok((totals.sum, run))
    }

    /// `None` if there is no ledger, or nothing to add to it.
    fn begin_writing(&mut self, mine: &UnitSet, todo: &UnitSet) -> Result<Option<Writer>> {
        let Some(path) = &self.counter.ledger else { return Ok(None) };
        let (own, layout) = (&self.ledgers[..usize::from(self.resumes)], self.plan.layout());
        let left_out = mine.without(&recorded(own)).without(todo);
        let skipped = Skipped {
            units: left_out.len(),
            share: left_out.cost(layout) / mine.cost(layout).max(f64::MIN_POSITIVE),
        };
        let skipped_before = own.first().map_or(0, |own| own.skipped().units);
        if skipped_before > skipped.units {
            self.counter.warn(&format!(
                "the last run skipped {skipped_before} units that other ledgers hold, so {} will now be counted again; give the same --skip to avoid that",
                skipped_before - skipped.units
            ));
        } else if todo.is_empty() && self.resumes && skipped_before == skipped.units {
            return Ok(None);
        }
        let warn = |warning: &str| self.counter.warn(warning);
        let locked = self.locked.take().map_or_else(|| Locked::create(path, &warn), Ok)?;
        let note =
            RunNote::here(self.isa.kernel(), self.pool.threads, layout.most_lanes(), skipped);
        Writer::begin(locked, own.first(), &self.header, (note, self.began.elapsed()), &warn)
            .map(Some)
    }
}

/// How a shard is dealt. If it `resumes`, the first of `ledgers` is its own.
fn deal_for(
    counter: &Counter,
    job: &Job,
    shard: Shard,
    ledgers: &[Ledger],
    resumes: bool,
) -> Result<Deal> {
    if let Some(Ledger { path, header, .. }) = ledgers.first().filter(|_| resumes) {
        return match counter.deal.filter(|&wanted| wanted != header.deal) {
            Some(wanted) => Err(Error::in_file(
                path,
                format!("this shard was dealt {}; give one of {wanted} its own file", header.deal),
            )),
            None => Ok(header.deal),
        };
    }
    // A shard that is being split has a number of shards that divides the new one.
    let is_related =
        |other: &Header| other.job == *job && shard.count().is_multiple_of(other.shard.count());
    let in_folder = || {
        let folder = std::path::absolute(counter.ledger.as_ref()?).ok()?.parent()?.to_owned();
        let headers = ledgers_in(&folder).ok()?.into_iter().flat_map(|path| read_header(&path));
        headers
            .filter(is_related)
            .filter_map(|other| other.division())
            .find(|&deal| deal == Deal::Rings)
    };
    let skipped = common_deal(ledgers.iter().filter(|ledger| is_related(&ledger.header)));
    Ok(counter.deal.or(skipped).or_else(in_folder).unwrap_or(Deal::Blocks))
}
