//! Runs the units of any algorithm on a pool of workers.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::pool::{Pool, Ran};
use super::queue::{Action, Queue, Task};
use super::schedule::{Schedule, Span};
use super::units::UnitSet;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::Work;
use crate::error::Result;
use crate::system::Stopwatch;

/// A worker reports its finished units once it has this many, or has held them this long.
const REPORT_UNITS: usize = 256;
const REPORT_AFTER: Duration = Duration::from_millis(100);

/// The counts of consecutive finished units.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Record {
    pub first: u64,
    /// With their signs.
    pub counts: Vec<i128>,
    /// Includes the set-up that the worker did since its last record.
    pub cpu: Duration,
    /// The part of `cpu` that was set-up. Ledgers do not keep it.
    pub set_up: Duration,
}

impl Record {
    pub fn units(&self) -> Range<u64> {
        self.first..self.first + self.counts.len() as u64
    }
}

/// What a run came to, whether or not it finished.
pub(crate) struct Totals {
    /// Of the finished units. It cannot overflow: see [`Emit`](super::work::Emit).
    pub sum: i128,
    pub is_finished: bool,
    pub is_pinned: bool,
    /// By worker: its CPU time, and its tasks if they were asked for.
    pub busy: Vec<Duration>,
    pub timeline: Vec<Vec<Span>>,
}

/// What an experiment may change about a run.
#[derive(Clone, Copy, Default)]
pub(crate) struct Setting {
    pub schedule: Schedule,
    /// Asks for a timeline that starts then.
    pub timeline_from: Option<Instant>,
}

/// Runs the units `todo`. `watch` gets each record, and `None` now and then.
pub(crate) fn run<W: Work>(
    work: &W,
    todo: &UnitSet,
    (pool, setting): (Pool, Setting),
    stop: &Stop,
    mut watch: impl FnMut(Option<Record>) -> Result<()>,
) -> Result<Totals> {
    let (layout, started) = (work.layout(), pool.for_work(work.layout(), todo));
    let (common, timeline) = (
        Mutex::new(Queue::new(layout, todo, started.threads)),
        Mutex::new(vec![Vec::new(); pool.threads]),
    );
    let (mut sum, mut finished, mut busy) = (0, 0, vec![Duration::ZERO; pool.threads]);
    let Ran { is_pinned } = started.run(
        stop,
        |number, records| {
            let share = setting.schedule.share(todo, number, started.threads);
            let mut own = share.as_ref().map(|share| Queue::new(layout, share, 1));
            let (mut worker, mut spans) = (Worker::new(work, number, records, stop), Vec::new());
            let now = || setting.timeline_from.map(|began| began.elapsed());
            while let Some(task) =
                own.as_mut().map_or_else(|| common.lock().ok()?.next(), Queue::next)
                && let start = now()
                && worker.run(&task).is_ok()
            {
                spans.extend(start.zip(now()).map(|(start, end)| Span {
                    start,
                    end,
                    is_set_up: task.is_set_up(),
                }));
            }
            worker.outbox.send();
            let _ = timeline.lock().map(|mut timeline| timeline[number] = spans);
        },
        |message| {
            let Some((worker, record)) = message else { return watch(None) };
            sum += record.counts.iter().sum::<i128>();
            finished += record.counts.len() as u64;
            busy[worker] += record.cpu;
            watch(Some(record).filter(|record| !record.counts.is_empty()))
        },
    )?;
    let timeline =
        timeline.into_inner().ok().filter(|_| setting.timeline_from.is_some()).unwrap_or_default();
    Ok(Totals { sum, is_finished: finished == todo.len(), is_pinned, busy, timeline })
}

pub(crate) struct Worker<'a, W: Work> {
    work: &'a W,
    stop: &'a Stop,
    scratch: W::Scratch,
    outbox: Outbox<'a>,
}

impl<'a, W: Work> Worker<'a, W> {
    pub fn new(
        work: &'a W,
        number: usize,
        records: &'a Sender<(usize, Record)>,
        stop: &'a Stop,
    ) -> Self {
        let (watch, sent) = (Stopwatch::start(), Instant::now());
        let outbox = Outbox { number, records, record: Record::default(), sent, watch };
        Self { work, stop, scratch: Default::default(), outbox }
    }

    pub fn run(&mut self, task: &Task<W::Shared>) -> Result<(), Stopped> {
        let Self { work, stop, scratch, outbox } = self;
        stop.check()?;
        match &task.action {
            &Action::SetUp { step } => {
                let watch = Stopwatch::start();
                work.set_up(task.strip, step, &task.shared, scratch, stop)?;
                outbox.record.set_up += watch.elapsed();
            }
            Action::Count { units } => {
                outbox.record.first = units.start;
                work.count(units.clone(), &task.shared, scratch, stop, &mut |unit, count| {
                    outbox.add(work.sign(unit) * count.cast_signed(), unit + 1 == units.end)
                })?;
            }
        }
        Ok(())
    }
}

/// A worker's counts on their way to the calling thread.
struct Outbox<'a> {
    number: usize,
    records: &'a Sender<(usize, Record)>,
    record: Record,
    sent: Instant,
    watch: Stopwatch,
}

impl Outbox<'_> {
    fn add(&mut self, count: i128, is_last: bool) {
        self.record.counts.push(count);
        if is_last || self.record.counts.len() == REPORT_UNITS || self.sent.elapsed() > REPORT_AFTER
        {
            self.send();
        }
    }

    fn send(&mut self) {
        let next = Record { first: self.record.units().end, ..Record::default() };
        let record = Record { cpu: self.watch.lap(), ..std::mem::replace(&mut self.record, next) };
        self.sent = Instant::now();
        // Nobody listens only if the run has failed, and then it has been stopped too.
        let _ = self.records.send((self.number, record));
    }
}
