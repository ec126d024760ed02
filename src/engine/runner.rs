//! Runs the units of any algorithm on a pool of workers.

use std::mem::take;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::gate::Spent;
use super::pool::{Pool, Ran};
use super::queue::{Action, Queue, Round, Task};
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
    /// The part of `cpu` that was set-up. Ledgers keep only its sum.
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
    let started = pool.for_work(work.layout(), todo);
    let common = Mutex::new(Queue::new(work, todo, started.threads));
    let logs = Mutex::new((vec![Duration::ZERO; pool.threads], vec![Vec::new(); pool.threads]));
    let (mut sum, mut finished) = (0, 0);
    let Ran { is_pinned } = started.run(
        stop,
        |number, records| {
            let (busy, share) =
                (Stopwatch::start(), setting.schedule.share(todo, number, started.threads));
            let mut own = share.as_ref().map(|share| Queue::new(work, share, 1));
            let (mut worker, mut spans) = (Worker::new(work, records, stop), Vec::new());
            let now = || setting.timeline_from.map(|began| began.elapsed());
            loop {
                let (start, ran) = match &mut own {
                    Some(own) => {
                        (now(), own.next().map(|task| (task.is_set_up(), worker.run(&task))))
                    }
                    None => {
                        let task = common.lock().ok().and_then(|mut common| common.next());
                        (now(), task.map(|task| (task.is_set_up(), worker.run(&task))))
                    }
                };
                let Some((is_set_up, Ok(_))) = ran else { break };
                spans.extend(start.zip(now()).map(|(start, end)| Span { start, end, is_set_up }));
            }
            worker.outbox.send();
            let _ = logs
                .lock()
                .map(|mut logs| (logs.0[number], logs.1[number]) = (busy.elapsed(), spans));
        },
        |record| {
            let record = record.filter(|record| !record.counts.is_empty());
            if let Some(Record { counts, .. }) = &record {
                sum += counts.iter().sum::<i128>();
                finished += counts.len() as u64;
            }
            watch(record)
        },
    )?;
    let (busy, timeline) = logs.into_inner().unwrap_or_default();
    let timeline = if setting.timeline_from.is_some() { timeline } else { Vec::new() };
    Ok(Totals { sum, is_finished: finished == todo.len(), is_pinned, busy, timeline })
}

pub(crate) struct Worker<'a, W: Work> {
    work: &'a W,
    stop: &'a Stop,
    scratch: W::Scratch,
    outbox: Outbox<'a>,
}

impl<'a, W: Work> Worker<'a, W> {
    pub fn new(work: &'a W, records: &'a Sender<Record>, stop: &'a Stop) -> Self {
        let (watch, sent) = (Stopwatch::start(), Instant::now());
        let outbox = Outbox { records, record: Record::default(), sent, watch };
        Self { work, stop, scratch: Default::default(), outbox }
    }

    /// Returns the CPU time of the part that had to wait for earlier rounds.
    pub fn run(&mut self, task: &Task<W>) -> Result<Duration, Stopped> {
        let Self { work, stop, scratch, outbox } = self;
        stop.check()?;
        let signed = |unit, count: u128| work.sign(unit) * count.cast_signed();
        match &task.action {
            &Action::SetUp { step } => {
                let watch = Stopwatch::start();
                work.set_up(task.strip, step, &task.shared, scratch, stop)?;
                outbox.record.set_up += watch.elapsed();
            }
            Action::Count { units } => {
                outbox.record.first = units.start;
                work.count(units.clone(), &task.shared, scratch, stop, &mut |unit, count| {
                    outbox.add(signed(unit, count), unit + 1 == units.end)
                })?;
            }
            Action::Prepare { block, round } => block.prepare(*round),
            Action::Piece { round, piece } => {
                let Round { block, number, after, end } = &**round;
                block.fill(*number, *piece, scratch, stop)?;
                after.wait(stop)?;
                let watch = Stopwatch::start();
                block.deposit(*number, *piece, scratch);
                if let Some(spent) = end.pass(outbox.take_time())? {
                    let mut counts = Vec::new();
                    let emit = &mut |unit, count| counts.push((unit, signed(unit, count)));
                    let finished = block.finish(*number, scratch, stop, emit);
                    outbox.send_scattered(counts, spent);
                    finished?;
                }
                return Ok(watch.elapsed());
            }
        }
        Ok(Duration::ZERO)
    }
}

/// A worker's counts on their way to the calling thread.
struct Outbox<'a> {
    records: &'a Sender<Record>,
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

    fn take_time(&mut self) -> Spent {
        Spent {
            cpu: take(&mut self.record.cpu) + self.watch.lap(),
            set_up: take(&mut self.record.set_up),
        }
    }

    fn send(&mut self) {
        let (Spent { cpu, set_up }, first) = (self.take_time(), self.record.first);
        self.record.first = self.record.units().end;
        self.sent = Instant::now();
        // Nobody listens only if the run has failed, and then it has been stopped too.
        let _ =
            self.records.send(Record { first, counts: take(&mut self.record.counts), cpu, set_up });
    }

    /// Shares the time of a round between its units. One that has none was set-up for the next.
    fn send_scattered(&mut self, counts: Vec<(u64, i128)>, Spent { cpu, set_up }: Spent) {
        let len = counts.len() as u32;
        if len == 0 {
            (self.record.cpu, self.record.set_up) = (cpu, cpu);
        }
        for (first, count) in counts {
            let _ = self.records.send(Record {
                first,
                counts: vec![count],
                cpu: cpu / len,
                set_up: set_up / len,
            });
        }
    }
}
