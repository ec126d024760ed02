//! Runs the units of any algorithm on a pool of workers.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::pool::Pool;
use super::schedule::{Action, Schedule, Task};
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
}

impl Record {
    pub fn units(&self) -> Range<u64> {
        self.first..self.first + self.counts.len() as u64
    }
}

/// What a run came to, whether or not it finished.
pub(crate) struct Totals {
    /// Of the finished units. What is added, and what is subtracted, is below 32! < 2^118.
    pub sum: i128,
    pub is_finished: bool,
    /// By worker: its CPU time.
    pub busy: Vec<Duration>,
}

/// Runs the units `todo`. `watch` gets each record, and `None` now and then.
pub(crate) fn run<W: Work>(
    work: &W,
    todo: &UnitSet,
    pool: Pool,
    stop: &Stop,
    mut watch: impl FnMut(Option<Record>) -> Result<()>,
) -> Result<Totals> {
    let schedule = Mutex::new(Schedule::new(work.layout(), todo, pool.threads));
    let next_task = || schedule.lock().ok()?.next();
    let (mut sum, mut finished, mut busy) = (0, 0, vec![Duration::ZERO; pool.threads]);
    pool.run(
        stop,
        |number, records| {
            let mut worker = Worker::new(work, number, records, stop);
            while next_task().is_some_and(|task| worker.run(&task).is_ok()) {}
            worker.report();
        },
        |message| {
            let Some((worker, record)) = message else { return watch(None) };
            sum += record.counts.iter().sum::<i128>();
            finished += record.counts.len() as u64;
            busy[worker] += record.cpu;
            watch(Some(record).filter(|record| !record.counts.is_empty()))
        },
    )?;
    Ok(Totals { sum, is_finished: finished == todo.len(), busy })
}

pub(crate) struct Worker<'a, W: Work> {
    work: &'a W,
    number: usize,
    records: &'a Sender<(usize, Record)>,
    stop: &'a Stop,
    scratch: W::Scratch,
    record: Record,
    reported: Instant,
    watch: Stopwatch,
}

impl<'a, W: Work> Worker<'a, W> {
    pub fn new(
        work: &'a W,
        number: usize,
        records: &'a Sender<(usize, Record)>,
        stop: &'a Stop,
    ) -> Self {
        let (watch, reported) = (Stopwatch::start(), Instant::now());
        Self {
            work,
            number,
            records,
            stop,
            scratch: Default::default(),
            record: Record::default(),
            reported,
            watch,
        }
    }

    pub fn run(&mut self, task: &Task<W::Shared>) -> Result<(), Stopped> {
        self.stop.check()?;
        let units = match &task.action {
            &Action::SetUp { step } => {
                return self.work.set_up(
                    task.strip,
                    step,
                    &task.shared,
                    &mut self.scratch,
                    self.stop,
                );
            }
            Action::Count { units } => units.clone(),
        };
        self.record.first = units.start;
        for unit in units.clone() {
            self.stop.check()?;
            let count =
                self.work.count(unit..units.end, &task.shared, &mut self.scratch, self.stop)?;
            self.record.counts.push(self.work.sign(unit) * count.cast_signed());
            if unit + 1 == units.end
                || self.record.counts.len() == REPORT_UNITS
                || self.reported.elapsed() > REPORT_AFTER
            {
                self.report();
            }
        }
        Ok(())
    }

    fn report(&mut self) {
        let next = Record { first: self.record.units().end, ..Record::default() };
        let record = Record { cpu: self.watch.lap(), ..std::mem::replace(&mut self.record, next) };
        self.reported = Instant::now();
        // Nobody listens only if the run has failed, and then it has been stopped too.
        let _ = self.records.send((self.number, record));
    }
}
