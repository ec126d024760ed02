//! One run of a job, from reading its ledgers to its total.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::self_audit::{self, Recount, SelfAudit};
use super::{Counter, Outcome};
use crate::engine::pool::Pool;
use crate::engine::record::Record;
use crate::engine::runner;
use crate::engine::stop::Stop;
use crate::engine::units::UnitSet;
use crate::error::{Error, Result};
use crate::evidence::counts::Counts;
use crate::evidence::coverage::{Coverage, common_deal, common_plan, recorded, void_work};
use crate::evidence::runs;
use crate::job::plan::{Plan, with_work};
use crate::job::results::{Count, Run};
use crate::job::saving::Saving;
use crate::job::shard::{self, Deal, Shard};
use crate::job::{Algorithm, Job, checks};
use crate::ledger::files::{ledgers_in, read_header};
use crate::ledger::format::{Finding, Header, RunNote, Skipped, Tally};
use crate::ledger::read::{Ledger, read_all};
use crate::ledger::void::findings;
use crate::ledger::write::{Locked, Writer};
use crate::simd::{Isa, Kernel};
use crate::system::Stopwatch;

/// Planning may run this long past the time limit, so that even the shortest run starts its ledger.
const PLANNING_GRACE: Duration = Duration::from_millis(500);

/// What a run would do.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Preview {
    /// The algorithm; never `Auto`.
    pub algorithm: Algorithm,
    /// The kernel, likewise.
    pub kernel: Kernel,
    /// The number of worker threads.
    pub threads: usize,
    /// Peak memory in bytes, from a model that errs on the high side.
    pub memory: u64,
    /// As [`Estimate::fillers`](crate::Estimate::fillers).
    pub fillers: Vec<(&'static str, f64)>,
    /// From a model, which a slow core can exceed. `None` for a count that cannot be saved.
    pub saving: Option<Saving>,
}

impl Counter {
    /// Counts the whole board. A result that differs from a confirmed published one is an
    /// [`Error::Mismatch`], and a run that was stopped is an [`Error::Stopped`].
    pub fn count(&self) -> Result<Count> {
        let shard = match self.shard.filter(|&shard| shard != Shard::WHOLE) {
            Some(shard) => shard,
            None => match self.run()? {
                Outcome::Total(count) => return Ok(count),
                Outcome::Shard(shard, _) => shard,
            },
        };
        Err(Error::invalid(format!("shard {shard} alone has no total; use `run`, then merge")))
    }

    /// As [`Self::count`], but also for one shard of a job.
    pub fn run(&self) -> Result<Outcome> {
        Session::open(self, None)?.run()
    }

    /// Counts the whole board, and keeps the count of every unit. `stop` ends that too.
    pub(crate) fn count_units(&self, stop: &Stop) -> Result<(Plan, Counts)> {
        let mut session = Session::open(self, None)?;
        let mut counts = Counts::new(&session.todo)?;
        let (sum, _) = session.work(&mut |record| {
            record.into_iter().for_each(|record| counts.add(record));
            Ok(stop.check()?)
        })?;
        checks::total(&self.board, sum)?;
        Ok((session.plan, counts))
    }

    /// Gives the error, if any, that a run would give before it starts. It writes nothing.
    pub fn validate(&self) -> Result<()> {
        Session::open(self, None).map(drop)
    }

    /// As [`Self::validate`], and says what the run would do. It gives the same warnings, too.
    pub fn preview(&self) -> Result<Preview> {
        let Session { isa, pool, header, plan, memory, saving, .. } = Session::open(self, None)?;
        let algorithm = header.job.method.algorithm;
        let kernel = isa.kernel();
        Ok(Preview {
            algorithm,
            kernel,
            threads: pool.threads,
            memory,
            fillers: plan.fillers(),
            saving: Some(saving),
        })
    }
}

/// A run whose inputs have all been checked, and that has written nothing yet.
pub(super) struct Session<'a> {
    counter: &'a Counter,
    isa: Isa,
    pool: Pool,
    stop: Stop,
    header: Header,
    pub plan: Plan,
    memory: u64,
    saving: Saving,
    pub audit: self_audit::Settings,
    /// The units of its shard, and those that no ledger has.
    mine: UnitSet,
    todo: UnitSet,
    /// The run's own ledger file, if it exists.
    locked: Option<Locked>,
    /// Whether the first of `ledgers` is the run's own; the others are to be skipped.
    resumes: bool,
    ledgers: Vec<Ledger>,
    began: Instant,
    watch: Stopwatch,
}

impl<'a> Session<'a> {
    /// With `several`, it runs those consecutive shards of so many together.
    pub fn open(counter: &'a Counter, several: Option<(Range<u32>, u32)>) -> Result<Self> {
        let (began, watch) = (Instant::now(), Stopwatch::start());
        let (isa, pool) = counter.resolve()?;
        let stop = counter.options.stop();
        if counter.shard.is_some() && counter.ledger.is_none() {
            return Err(Error::invalid("a shard needs a ledger to record its part in"));
        }
        let warn = |warning: &str| counter.warn(warning);
        let path = counter.ledger.as_deref();
        let skipped = || counter.skip.iter().map(|path| &**path);
        let mut reader = counter.reader(skipped().chain(path));
        let (locked, own) = match path {
            Some(path) => Locked::open(path, &mut reader, &warn)?,
            None => (None, None),
        };
        let resumes = own.is_some();
        let own_shard = own.as_ref().map(|ledger| ledger.header().shard);
        let mut ledgers = Vec::from_iter(own);
        ledgers.extend(read_all(skipped(), path, &mut reader, |warning| warn(&warning))?);
        drop(reader);

        let grace = stop.time_left().map(|left| left.saturating_add(PLANNING_GRACE));
        let planning = counter.options.stop().after(grace);
        let shard = counter.shard.or(own_shard).unwrap_or(Shard::WHOLE);
        let (job, plan) = match ledgers.first() {
            None => counter.request.plan(&counter.board, isa, &planning)?,
            Some(first) => {
                let (path, Header { job, shard, .. }) = (&first.path, first.header());
                if let Some(what) = counter.request.conflict(&counter.board, job) {
                    let asked = &counter.board;
                    let how = "to resume it, name the ledger and no size or board";
                    let cause = format!(
                        "this is the ledger of another job ({job}), which differs in its {what} from the one asked for ({asked}); {how}"
                    );
                    return Err(Error::in_file(path, cause));
                } else if resumes && counter.shard.is_some_and(|wanted| wanted != *shard) {
                    let cause = format!(
                        "this is the ledger of shard {shard}; give another shard its own file"
                    );
                    return Err(Error::in_file(path, cause));
                }
                (job.clone(), common_plan(&mut ledgers, isa, &planning)?)
            }
        };
        let (indexes, shards) =
            several.unwrap_or((shard.index()..shard.index() + 1, shard.count()));
        let deal = if shards > 1 && plan.has_deals() {
            deal_for(counter, &job, shard, &ledgers, resumes)?
        } else {
            Deal::Rings
        };
        let header = Header { job, units: plan.layout().units(), shard, deal };
        if !resumes && let Some(locked) = &locked {
            locked.allow(&header)?;
        }
        if counter.request.unique {
            header.job.board.allow_unique()?;
        }
        let dealer = plan.dealer(deal);
        if !resumes
            && counter.ledger.is_some()
            && let Some(warning) = shard::unevenness(dealer.blocks(), shards)
        {
            warn(&warning);
        }
        let mine = dealer.units_of_several(indexes, shards);
        let todo = mine.without(&recorded(&ledgers));
        let pool = counter.within_memory(&plan, &todo, pool);
        let (plan, memory) = counter.fit(plan, counter.room(&todo, pool))?;
        let saving = Saving::of(&plan, &todo, pool.threads, isa.pace(), began.elapsed());
        let audit = self_audit::Settings {
            share: counter.audit_share()?,
            first_after: self_audit::FIRST_AFTER,
            threads: pool.threads,
            cost: todo.cost(plan.layout()),
            time_limit: counter.options.time_limit,
        };
        let session = Self {
            audit,
            saving,
            counter,
            isa,
            pool,
            stop,
            header,
            plan,
            memory,
            mine,
            todo,
            locked,
            resumes,
            ledgers,
            began,
            watch,
        };
        session.warn_of_short_limit();
        Ok(session)
    }

    /// Blocks shrink to suit a time limit, but no piece of work is shorter than one unit.
    fn warn_of_short_limit(&self) {
        let Saving { first_save, lost_at_stop } = self.saving;
        if let (Some(limit), Some(_)) = (self.counter.options.time_limit, &self.counter.ledger)
            && lost_at_stop.as_secs() > 0
            && limit < first_save.max(lost_at_stop.saturating_mul(4))
        {
            let [first, enough] = [first_save, lost_at_stop.saturating_mul(5)].map(rounded);
            self.counter.warn(&format!(
                "the time limit is short for this job: a run may need {first} to save anything, and {enough} for its stop to lose no more than a fifth"
            ));
        }
    }

    pub fn run(mut self) -> Result<Outcome> {
        let counter = self.counter;
        self.ledgers.iter().flat_map(Ledger::warnings).for_each(|warning| counter.warn(&warning));
        let coverage = Coverage::of(&self.ledgers, &counter.options)?;
        let earlier = coverage.sum()?;
        if let Some(void) = void_work(&self.ledgers, &coverage.units) {
            counter.warn(&void);
        }
        drop(coverage);
        let (sum, run) = self.work(&mut |_| Ok(()))?;
        if self.header.shard != Shard::WHOLE {
            return Ok(Outcome::Shard(self.header.shard, run));
        }
        let count = Count::checked(self.header.job.board, earlier + sum, run)?;
        let count =
            if counter.request.unique { counter.convert(count, &self.stop)? } else { count };
        Ok(Outcome::Total(count))
    }

    /// Runs what is left to do, and returns its sum. `also` sees each record, and `None` now and
    /// then.
    pub fn work(
        &mut self,
        also: &mut dyn FnMut(Option<&Record>) -> Result<()>,
    ) -> Result<(i128, Run)> {
        let counter = self.counter;
        let mut writer = self.begin_writing()?;
        let Self { plan, mine, todo, stop, .. } = &*self;
        let layout = plan.layout();
        let cost = mine.cost(layout).max(f64::MIN_POSITIVE);
        let planning = self.began.elapsed();
        let mut reporter = counter.options.reporter(1.0 - todo.cost(layout) / cost);
        reporter.grain = layout.grain();
        let pool = Pool { timeline_from: counter.timeline.then_some(self.began), ..self.pool };
        let mut has_advanced = false;
        let audit_stop = Stop::default();
        let (totals, audit_cpu) = std::thread::scope(|scope| {
            let mut audit = SelfAudit::new(self.audit, plan, scope, &audit_stop, counter.seed);
            let watch = &mut |record: Option<Record>| {
                let record = self.heed_memory_faults(record, &mut writer);
                reporter.add(record.as_ref(), layout, cost);
                also(record.as_ref())?;
                has_advanced |= record.is_some();
                record.iter().for_each(|record| audit.offer(record));
                writer.as_mut().map_or(Ok(()), |writer| writer.tick(record))?;
                self.heed_recounts(&mut audit, &mut writer)?;
                audit.go_on();
                Ok(())
            };
            let totals = with_work!(plan, |work| runner::run(work, todo, pool, stop, watch))?;
            self.heed_recounts(&mut audit, &mut writer)?;
            Ok::<_, Error>((totals, audit.spent))
        })?;
        writer.as_mut().map_or(Ok(()), Writer::save)?;
        if self.pool.pin && !totals.is_pinned {
            counter.warn("the threads could not be pinned on this system");
        }
        if !totals.is_finished {
            if writer.is_some() && !has_advanced {
                let needed = rounded(self.saving.first_save.max(self.began.elapsed().mul_f64(1.5)));
                counter.warn(&format!(
                    "this run finished no unit; the next one needs more time, such as {needed}"
                ));
            }
            return Err(Error::Stopped);
        }
        reporter.finish();
        let Tally { wall, cpu, .. } = runs::tally(&self.ledgers);
        let run = Run {
            wall: wall.saturating_add(planning + reporter.clock.elapsed()),
            cpu: cpu.saturating_add(
                self.watch.elapsed() + audit_cpu + totals.busy.iter().sum::<Duration>(),
            ),
            busy: totals.busy,
            timeline: totals.timeline,
            ..Run::new(self.header.job.method, self.isa.kernel(), self.pool.threads)
        };
        Ok((totals.sum, run))
    }

    /// Passes a record on, unless it only tells of faults in memory.
    fn heed_memory_faults(
        &self,
        record: Option<Record>,
        writer: &mut Option<Writer>,
    ) -> Option<Record> {
        let Some(Record { memory_faults: faults @ 1.., .. }) = record else { return record };
        self.counter.warn(&format!(
            "{faults} of the tables changed in memory, so the units that need them are counted again; the memory of {} is suspect",
            self.note().host
        ));
        if let Some(writer) = writer {
            writer.guards.memory_faults += faults;
        }
        None
    }

    /// Notes the recounts that have ended, and fails at the first that differs.
    fn heed_recounts(&self, audit: &mut SelfAudit, writer: &mut Option<Writer>) -> Result<()> {
        while let Some(Recount { unit, recorded, recounted, .. }) = audit.result() {
            if let Some(writer) = writer {
                writer.guards.recounted += 1;
            }
            if recorded != recounted {
                let RunNote { host, kernel, .. } = self.note();
                let finding = Finding { host, kernel, unit, recorded, recounted, runs: Vec::new() };
                let kept = match writer.as_mut().map(|writer| writer.fail(&finding)) {
                    None => String::new(),
                    Some(Ok(())) => {
                        "; its ledger notes that, and resuming it redoes this run's work".into()
                    }
                    Some(Err(cause)) => {
                        format!("; do not use its ledger, which cannot note that: {cause}")
                    }
                };
                return Err(Error::Mismatch(format!(
                    "mismatch: {finding}; count again, best on another machine or with another --kernel{kept}"
                )));
            }
        }
        Ok(())
    }

    fn note(&self) -> RunNote {
        RunNote::here(self.isa.kernel(), self.pool.threads)
    }

    /// `None` if there is no ledger, or nothing to add to it.
    fn begin_writing(&mut self) -> Result<Option<Writer>> {
        let Some(path) = &self.counter.ledger else { return Ok(None) };
        let own = &self.ledgers[..usize::from(self.resumes)];
        let layout = self.plan.layout();
        let (mine, todo) = (&self.mine, &self.todo);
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
        let note = RunNote {
            grain: layout.grain(),
            skipped,
            is_unique: self.counter.request.unique,
            knows: findings(&self.ledgers).into_iter().flat_map(|it| it.runs.clone()).collect(),
            ..self.note()
        };
        Writer::begin(locked, own.first(), &self.header, note, self.began.elapsed(), &warn)
            .map(Some)
    }
}

/// A time as `--time-limit` takes it, rounded up to whole seconds or minutes.
fn rounded(time: Duration) -> String {
    match time.as_secs().saturating_add(1) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds => format!("{}m", seconds.div_ceil(60)),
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
    if resumes {
        let (path, own) = (&ledgers[0].path, ledgers[0].header().deal);
        let Some(wanted) = counter.deal.filter(|&wanted| wanted != own) else { return Ok(own) };
        let cause = format!("this shard was dealt {own}; give one of {wanted} its own file");
        return Err(Error::in_file(path, cause));
    }
    // A shard that is being split has a number of shards that divides the new one.
    let is_related =
        |other: &Header| other.job == *job && shard.count().is_multiple_of(other.shard.count());
    let in_folder = || {
        let folder = std::path::absolute(counter.ledger.as_ref()?).ok()?.parent()?.to_owned();
        let headers =
            ledgers_in(&folder).ok()?.into_iter().flat_map(|path| read_header(&path).ok()?);
        headers
            .filter(is_related)
            .find_map(|other| other.division().filter(|&deal| deal == Deal::Rings))
    };
    let skipped = common_deal(ledgers.iter().filter(|ledger| is_related(ledger.header())));
    Ok(counter.deal.or(skipped).or_else(in_folder).unwrap_or(Deal::Blocks))
}
