//! Runs the units of any algorithm on a pool of workers.

use std::sync::mpsc::Sender;
use std::sync::{Condvar, Mutex};
use std::task::Poll;
use std::time::{Duration, Instant};

use super::grain::Grain;
use super::pool::{self, Pool};
use super::record::Record;
use super::schedule::Span;
use super::stop::{Stop, Stopped};
use super::tasks::{Task, Tasks};
use super::units::UnitSet;
use super::work::Work;
use super::worker::Worker;
use crate::error::Result;
use crate::system::Stopwatch;

/// How long a waiting worker goes without a look at the stop.
const TICK: Duration = Duration::from_millis(20);

/// What a run came to, whether or not it finished.
pub(crate) struct Totals {
    /// Of the finished units. It cannot overflow: see [`Emit`](super::work::Emit).
    pub sum: i128,
    pub is_finished: bool,
    pub is_pinned: bool,
    /// By worker: its CPU time, and its tasks if they were asked for.
    pub busy: Vec<Duration>,
    pub timeline: Vec<Vec<Span>>,
    /// The part of that time which the calling thread spent as a worker.
    pub on_caller: Duration,
}

/// How long the calling thread stays at work that was modelled to be small.
const PATIENCE: Duration = Duration::from_millis(5);

/// Runs the units `todo`. `watch` gets each record, and `None` now and then.
///
/// Small work begins on the calling thread. A model can be far too low, so if that takes a while
/// after all, the workers get the rest.
pub(crate) fn run<W: Work>(
    work: &W,
    todo: &UnitSet,
    pool: Pool,
    stop: &Stop,
    watch: &mut dyn FnMut(Option<Record>) -> Result<()>,
) -> Result<Totals> {
    let layout = work.layout();
    let is_small = pool::is_small(todo.cost(layout)) && layout.grain() == Grain::Units;
    if !is_small || pool.is_caller || pool.is_experiment() {
        return run_on(work, todo, pool, stop, watch);
    }
    let (caller, mut done) = (Pool { is_caller: true, ..pool }, Vec::new());
    let first = run_on(work, todo, caller, &stop.unwatched(PATIENCE), &mut |record| {
        done.extend(record.as_ref().map(Record::units));
        watch(record)
    })?;
    if first.is_finished || stop.check_clock().is_err() {
        return Ok(first);
    }
    let mut rest = run_on(work, &todo.without(&UnitSet::union(done)), pool, stop, watch)?;
    rest.sum += first.sum;
    rest.busy[0] += first.on_caller;
    rest.on_caller = first.on_caller;
    Ok(rest)
}

fn run_on<W: Work>(
    work: &W,
    todo: &UnitSet,
    pool: Pool,
    stop: &Stop,
    watch: &mut dyn FnMut(Option<Record>) -> Result<()>,
) -> Result<Totals> {
    let started = if pool.is_caller { Pool::caller() } else { pool.for_work(work.layout(), todo) };
    let helpers = work.helpers();
    let common = Source::new(Tasks::with_helpers(work, todo, started.threads, helpers));
    let all = pool.threads + helpers.count;
    let logs = Mutex::new((vec![Duration::ZERO; all], vec![Vec::new(); all]));
    let (mut sum, mut finished) = (0, 0);
    let worker = |number: usize, records: &Sender<Record>| {
        let busy = Stopwatch::start();
        let share = pool.schedule.share(todo, number, started.threads);
        assert!(share.is_none() || work.layout().grain() == Grain::Units, "blocks need one queue");
        let mut worker = Worker::new(work, records, stop);
        if number >= started.threads {
            worker.make_helper();
        }
        let began = pool.timeline_from;
        let spans = match &share {
            Some(share) => Source::new(Tasks::new(work, share, 1)).drain(&mut worker, stop, began),
            None => common.drain(&mut worker, stop, began),
        };
        worker.finish();
        if let Ok(mut logs) = logs.lock() {
            let (times, timeline) = &mut *logs;
            times[number] = busy.elapsed();
            timeline[number] = spans;
        }
    };
    let with_helpers = Pool { threads: started.threads + helpers.count, ..started };
    let is_pinned = with_helpers.run(stop, &worker, &mut |record| {
        let record = record.filter(|record| !record.counts.is_empty() || record.memory_faults > 0);
        if let Some(Record { counts, .. }) = &record {
            sum += counts.iter().sum::<i128>();
            finished += counts.len() as u64;
        }
        watch(record)
    })?;
    let (busy, timeline) = logs.into_inner().unwrap_or_default();
    let timeline = if pool.timeline_from.is_some() { timeline } else { Vec::new() };
    let on_caller = if pool.is_caller { busy[0] } else { Duration::ZERO };
    Ok(Totals { sum, is_finished: finished == todo.len(), is_pinned, busy, timeline, on_caller })
}

/// Tasks that workers may wait for.
struct Source<'a, W: Work> {
    tasks: Mutex<Tasks<'a, W>>,
    changed: Condvar,
}

impl<'a, W: Work> Source<'a, W> {
    fn new(tasks: Tasks<'a, W>) -> Self {
        Self { tasks: Mutex::new(tasks), changed: Condvar::new() }
    }

    /// Runs tasks until there are none, or until a stop. Returns their times from `began`, if any.
    fn drain(&self, worker: &mut Worker<W>, stop: &Stop, began: Option<Instant>) -> Vec<Span> {
        let mut spans = Vec::new();
        let now = || began.map(|began| began.elapsed());
        while let Ok(Some(task)) = self.next(worker.is_helper, stop)
            && let (start, Ok(leftovers)) = (now(), worker.run(&task))
        {
            let is_set_up = task.is_set_up();
            spans.extend(start.zip(now()).map(|(start, end)| Span { start, end, is_set_up }));
            if let Task::Block(_) = task {
                if let Ok(mut tasks) = self.tasks.lock() {
                    tasks.end(&task, leftovers);
                }
                self.changed.notify_all();
            }
        }
        spans
    }

    fn next(&self, is_helper: bool, stop: &Stop) -> Result<Option<Task<'a, W>>, Stopped> {
        let mut tasks = self.tasks.lock().map_err(|_| Stopped)?;
        loop {
            let polled = if is_helper { tasks.poll_for_helper() } else { tasks.poll() };
            if let Poll::Ready(task) = polled {
                return Ok(task);
            }
            stop.check()?;
            tasks = self.changed.wait_timeout(tasks, TICK).map_err(|_| Stopped)?.0;
        }
    }
}
