//! One worker: it runs tasks, and sends their counts to the calling thread.

use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::record::Record;
use super::rounds::Step;
use super::stop::{Stop, Stopped};
use super::tasks::Task;
use super::work::{RoundEnd, Work};
use crate::system::Stopwatch;

/// A worker reports its finished units once it has this many, or has held them this long.
const REPORT_UNITS: usize = 256;
const REPORT_AFTER: Duration = Duration::from_millis(100);

pub(crate) struct Worker<'a, W: Work> {
    work: &'a W,
    stop: &'a Stop,
    scratch: W::Scratch,
    outbox: Outbox<'a>,
    pub is_helper: bool,
}

impl<'a, W: Work> Worker<'a, W> {
    pub fn new(work: &'a W, records: &'a Sender<Record>, stop: &'a Stop) -> Self {
        let (watch, sent) = (Stopwatch::start(), Instant::now());
        let outbox = Outbox { records, record: Record::default(), sent, watch };
        Self { work, stop, scratch: Default::default(), outbox, is_helper: false }
    }

    pub fn make_helper(&mut self) {
        self.work.equip_helper(&mut self.scratch);
        self.is_helper = true;
    }

    /// Returns the units that a block could not count.
    pub fn run(&mut self, task: &Task<W>) -> Result<Vec<u64>, Stopped> {
        let leftovers = self.do_task(task);
        self.outbox.send_memory_faults(W::take_memory_faults(&mut self.scratch));
        leftovers
    }

    fn do_task(&mut self, task: &Task<W>) -> Result<Vec<u64>, Stopped> {
        self.stop.check()?;
        match task {
            &Task::SetUp { strip, step, ref shared } => {
                let watch = Stopwatch::start();
                self.work.set_up(strip, step, shared, &mut self.scratch, self.stop)?;
                self.outbox.record.set_up += watch.elapsed();
            }
            Task::Count { units, shared } => {
                let Self { work, stop, scratch, outbox, .. } = self;
                outbox.record.first = units.start;
                work.count_all(units.clone(), shared, scratch, stop, &mut |unit, count| {
                    outbox.add(work.sign(unit) * count.cast_signed(), unit + 1 == units.end)
                })?
            }
            // Its buffers take the place of the worker's usual ones, so that it needs no more
            // memory.
            &Task::Leftover(unit) => {
                self.scratch = Default::default();
                let own = &mut Default::default();
                let count = self.work.count(unit, own, self.stop);
                self.outbox.send_memory_faults(W::take_memory_faults(own));
                self.outbox.record.first = unit;
                self.outbox.add(self.work.sign(unit) * count?.cast_signed(), true);
            }
            Task::Block(Step::Plan(block)) => drop(block.plan()),
            Task::Block(Step::Prepare(round)) => round.block.prepare(round.number, self.stop),
            Task::Block(Step::Fill(round, piece)) => {
                round.block.fill(round.number, *piece, &mut self.scratch, self.stop)?;
                round.add(self.outbox.take(), false);
            }
            Task::Block(Step::Deposit(round, piece)) => {
                round.block.deposit(round.number, *piece, &mut self.scratch);
                if let Some(spent) = round.add(self.outbox.take(), true) {
                    return Ok(self.end_round(round.block.end(round.number), spent));
                }
            }
        }
        Ok(Vec::new())
    }

    /// Shares the time of a round between its units, and returns those that have no count. A round
    /// without units was set-up for the next.
    fn end_round(&mut self, end: RoundEnd, spent: Record) -> Vec<u64> {
        let RoundEnd { counts: units, memory_faults } = end;
        self.outbox.send_memory_faults(memory_faults);
        let len = units.len() as u32;
        if len == 0 {
            self.outbox.record.cpu = spent.cpu;
            self.outbox.record.set_up = spent.cpu;
            return Vec::new();
        }
        let send = |(first, count): (u64, Option<u128>)| {
            let Some(count) = count else { return Some(first) };
            let counts = vec![self.work.sign(first) * count.cast_signed()];
            let (cpu, set_up) = (spent.cpu / len, spent.set_up / len);
            let _ =
                self.outbox.records.send(Record { first, counts, cpu, set_up, memory_faults: 0 });
            None
        };
        units.into_iter().filter_map(send).collect()
    }

    /// Sends what a stop has left in hand.
    pub fn finish(mut self) {
        self.outbox.send();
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

    fn send_memory_faults(&self, memory_faults: u64) {
        if memory_faults > 0 {
            let _ = self.records.send(Record { memory_faults, ..Record::default() });
        }
    }

    /// The counts in hand, with the time that no record has accounted for yet.
    fn take(&mut self) -> Record {
        self.record.cpu += self.watch.lap();
        let next = Record { first: self.record.units().end, ..Record::default() };
        std::mem::replace(&mut self.record, next)
    }

    fn send(&mut self) {
        self.sent = Instant::now();
        // Nobody listens only if the run has failed, and then it has been stopped too.
        let _ = self.records.send(self.take());
    }
}
