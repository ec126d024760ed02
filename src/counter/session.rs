//! One run of an assignment, from fitting it to the machine to its total.

use std::time::{Duration, Instant};

use super::assignment::{Assignment, Destination, Portion};
use super::self_audit::{self, Recount, SelfAudit};
use super::{Counter, Outcome, card};
use crate::backtrack;
use crate::color_split::fillers::popcount::gpu::{Trouble, Usage};
use crate::engine::pool::Pool;
use crate::engine::record::Record;
use crate::engine::runner;
use crate::engine::stop::Stop;
use crate::error::{Error, Result};
use crate::evidence::counts::Counts;
use crate::job::plan::{Plan, with_work};
use crate::job::results::{Count, GpuUse, Run};
use crate::job::saving::Saving;
use crate::job::shard::Shard;
use crate::job::{Algorithm, checks};
use crate::ledger::finding::Finding;
use crate::ledger::format::{RunNote, Skipped, Tally};
use crate::ledger::locked::Locked;
use crate::ledger::write::Writer;
use crate::simd::{Isa, Kernel};
use crate::system::Stopwatch;

/// What a run would do.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Preview {
    /// The algorithm; never `Auto`.
    pub algorithm: Algorithm,
    /// The kernel, likewise.
    pub kernel: Kernel,
    /// The GPU that would work beside it, with the speed that it showed on one small piece.
    pub gpu: Option<GpuUse>,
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
        if let Some(shard) = self.shard.filter(|&shard| shard != Shard::WHOLE) {
            return Err(Error::invalid(format!(
                "shard {shard} alone has no total; use `run`, then merge"
            )));
        }
        let whole = self.ledger.is_some().then(|| self.clone().shard(Shard::WHOLE));
        match whole.as_ref().unwrap_or(self).run()? {
            Outcome::Total(count) => Ok(count),
            Outcome::Shard(..) => unreachable!("the whole job was asked for"),
        }
    }

    /// As [`Self::count`], but also for one shard of a job.
    pub fn run(&self) -> Result<Outcome> {
        Session::open(self, self.portion())?.run()
    }

    /// A tiny board is not worth a plan, unless its units or its threads are asked for.
    pub(super) fn portion(&self) -> Portion {
        let is_plain = self.request.is_open() && self.ledger.is_none() && self.skip.is_empty();
        let is_tiny =
            is_plain && !self.is_experiment() && backtrack::tiny_cost(&self.board).is_some();
        if is_tiny { Portion::Tiny } else { Portion::Own }
    }

    /// Counts the whole board, and keeps the count of every unit. `stop` ends that too. `planned`
    /// hears of the plan before the count begins.
    pub(crate) fn count_units(
        &self,
        stop: &Stop,
        planned: &dyn Fn(&Plan),
    ) -> Result<(Plan, Counts)> {
        let mut session = Session::open(self, Portion::Own)?;
        planned(&session.task.plan);
        let mut counts = Counts::new(&session.task.left)?;
        let (sum, _) = session.work(&mut |record| {
            record.into_iter().for_each(|record| counts.add(record));
            Ok(stop.check()?)
        })?;
        checks::total(&self.board, sum)?;
        Ok((session.task.plan, counts))
    }

    /// Gives the error, if any, that a run would give before it starts. It writes nothing.
    pub fn validate(&self) -> Result<()> {
        Session::open(self, self.portion()).map(drop)
    }

    /// As [`Self::validate`], and says what the run would do. It gives the same warnings, too.
    pub fn preview(&self) -> Result<Preview> {
        let Session { isa, pool, task, memory, saving, .. } = Session::open(self, self.portion())?;
        let algorithm = task.header.job.method.algorithm;
        let kernel = isa.kernel();
        Ok(Preview {
            algorithm,
            kernel,
            gpu: task.plan.helper().map(card::use_of),
            threads: pool.threads,
            memory,
            fillers: task.plan.fillers(),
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
    pub task: Assignment,
    memory: u64,
    saving: Saving,
    pub audit: self_audit::Settings,
    began: Instant,
    watch: Stopwatch,
}

impl<'a> Session<'a> {
    pub fn open(counter: &'a Counter, portion: Portion) -> Result<Self> {
        let (began, watch) = (Instant::now(), Stopwatch::start());
        let (isa, pool) = match portion {
            Portion::Tiny => (Isa::new(counter.kernel)?, counter.options.small_pool()?),
            _ => counter.resolve()?,
        };
        let stop = counter.options.stop();
        let stop = if pool.is_caller { stop.unwatched(Duration::MAX) } else { stop };
        let mut task = Assignment::of(counter, isa, &stop, portion)?;
        let todo = &task.left;
        let room = counter.room_for(&task.plan, todo, pool);
        let pool = Pool { threads: room.threads, ..pool };
        let memory;
        (task.plan, memory) =
            counter.fit_with_gpu(task.plan, room, isa, &counter.options.stop().after(None))?;
        let plan = &task.plan;
        let cores = pool.threads + plan.helper().map_or(0, |it| it.compared().cores() as usize);
        let saving = Saving::of(plan, todo, cores, isa.pace(), began.elapsed());
        let audit = self_audit::Settings {
            share: counter.audit_share()?,
            first_after: self_audit::FIRST_AFTER,
            threads: cores,
            cost: todo.cost(plan.layout()),
            time_limit: counter.options.time_limit,
        };
        let session = Self { counter, isa, pool, stop, task, memory, saving, audit, began, watch };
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
        let (sum, run) = self.work(&mut |_| Ok(()))?;
        if self.task.header.shard != Shard::WHOLE {
            return Ok(Outcome::Shard(self.task.header.shard, run));
        }
        let count = Count::checked(self.task.header.job.board, self.task.sum + sum, run)?;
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
        let Self { task: Assignment { plan, mine, left: todo, .. }, stop, .. } = &*self;
        let layout = plan.layout();
        let cost = mine.cost(layout).max(f64::MIN_POSITIVE);
        let planning = self.began.elapsed();
        let mut reporter = counter.options.reporter(1.0 - todo.cost(layout) / cost);
        reporter.grain = layout.grain();
        let pool = Pool { timeline_from: counter.timeline.then_some(self.began), ..self.pool };
        let (mut has_advanced, mut gpu_busy) = (false, Duration::ZERO);
        let audit_stop = Stop::default();
        let (totals, audit_cpu) = std::thread::scope(|scope| {
            let mut audit = SelfAudit::new(self.audit, plan, scope, &audit_stop, counter.seed);
            let watch = &mut |record: Option<Record>| {
                let record = self.heed_memory_faults(record, &mut writer);
                let usage = self.take_gpu_usage(&mut writer);
                gpu_busy += usage.busy;
                audit.earn(usage.worth);
                reporter.gpu_cores = plan.helper().map(|helper| helper.compared().cores());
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
        gpu_busy += self.take_gpu_usage(&mut writer).busy;
        self.heed_gpu_difference(&mut writer)?;
        writer.as_mut().map_or(Ok(()), Writer::save)?;
        plan.helper().map_or(Ok(()), card::heed)?;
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
        let Tally { wall, cpu, .. } = self.task.spent;
        let busy = Some(gpu_busy.div_duration_f64(reporter.clock.elapsed()).min(1.0));
        let run = Run {
            gpu: plan.helper().map(|helper| GpuUse { busy, ..card::use_of(helper) }),
            wall: wall.saturating_add(planning + reporter.clock.elapsed()),
            cpu: cpu.saturating_add(
                self.watch.elapsed().saturating_sub(totals.on_caller)
                    + audit_cpu
                    + totals.busy.iter().sum::<Duration>(),
            ),
            busy: totals.busy,
            timeline: totals.timeline,
            ..Run::new(self.task.header.job.method, self.isa.kernel(), self.pool.threads)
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
                return Err(self.fail(writer, unit, [recorded, recounted], false));
            }
        }
        Ok(())
    }

    /// What the GPU has done since the last call, which the ledger notes too.
    fn take_gpu_usage(&self, writer: &mut Option<Writer>) -> Usage {
        let usage = self.task.plan.helper().map(|helper| helper.take_usage()).unwrap_or_default();
        writer.iter_mut().for_each(|writer| writer.guards.gpu += usage);
        usage
    }

    fn heed_gpu_difference(&self, writer: &mut Option<Writer>) -> Result<()> {
        match self.task.plan.helper().and_then(|helper| helper.trouble()) {
            Some(Trouble::Difference { unit, on_card, on_core }) => {
                Err(self.fail(writer, unit, [on_card, on_core].map(i128::from), true))
            }
            _ => Ok(()),
        }
    }

    /// Voids the run's work, since two counts of a unit or of a cell differ.
    fn fail(
        &self,
        writer: &mut Option<Writer>,
        unit: u64,
        [recorded, recounted]: [i128; 2],
        is_cell: bool,
    ) -> Error {
        let RunNote { host, kernel, gpu, .. } = self.note();
        let how = if gpu.is_some() { "without this GPU" } else { "with another --kernel" };
        let finding =
            Finding { host, kernel, gpu, is_cell, unit, recorded, recounted, runs: Vec::new() };
        let kept = match writer.as_mut().map(|writer| writer.fail(&finding)) {
            None => String::new(),
            Some(Ok(())) => {
                "; its ledger notes that, and resuming it redoes this run's work".into()
            }
            Some(Err(cause)) => format!("; do not use its ledger, which cannot note that: {cause}"),
        };
        Error::Mismatch(format!(
            "mismatch: {finding}; count again, best on another machine or {how}{kept}"
        ))
    }

    fn note(&self) -> RunNote {
        let gpu = self.task.plan.helper().map(|helper| helper.gpu.name());
        RunNote::here(self.isa.kernel(), gpu, self.pool.threads)
    }

    fn begin_writing(&mut self) -> Result<Option<Writer>> {
        let (Some(path), Some(destination)) = (&self.counter.ledger, self.task.destination.take())
        else {
            return Ok(None);
        };
        let Destination { locked, ends, skipped, failed, findings } = destination;
        let Assignment { header, plan, mine, .. } = &self.task;
        let layout = plan.layout();
        let share = skipped.cost(layout) / mine.cost(layout).max(f64::MIN_POSITIVE);
        let note = RunNote {
            grain: layout.grain(),
            skipped: Skipped { units: skipped.len(), share },
            is_unique: self.counter.request.unique,
            knows: failed,
            ..self.note()
        };
        let warn = |warning: &str| self.counter.warn(warning);
        let locked = locked.map_or_else(|| Locked::create(path, &warn), Ok)?;
        Writer::begin(locked, ends.as_ref(), header, note, findings, self.began.elapsed(), &warn)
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
