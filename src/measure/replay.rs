//! Projects a run on more threads than the machine has, by replaying its tasks.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::mpsc::{Sender, channel};
use std::task::Poll;
use std::time::Duration;

use crate::engine::backlog::Backlog;
use crate::engine::pool::Pool;
use crate::engine::record::Record;
use crate::engine::rounds::Step;
use crate::engine::schedule::Span;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::tasks::{Task, Tasks};
use crate::engine::units::UnitSet;
use crate::engine::work::Work;
use crate::engine::worker::Worker;
use crate::error::{Error, Result};
use crate::system::Stopwatch;

/// What load balance allows on some number of threads. It is a projection: it ignores memory
/// bandwidth, shared caches and clock changes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Projection {
    /// The threads that were assumed, each with a core of its own.
    pub threads: usize,
    /// The number of tasks that the runner makes for them.
    pub tasks: usize,
    /// The measured time of all tasks and of the serial planning.
    pub cpu: Duration,
    /// When the last task would end.
    pub wall: Duration,
    /// The modelled peak memory, in bytes.
    pub memory: u64,
    /// The tasks of each worker.
    pub timeline: Vec<Vec<Span>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TimedTask {
    /// The worker that a fixed schedule gives it to.
    pub owner: Option<usize>,
    pub role: Role,
    pub time: Duration,
}

/// What a task must wait for, and what must wait for it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    /// Both with their strip.
    SetUp(usize),
    Count(usize),
    Plan,
    /// With the pieces of its round, and whether that is the first of a block.
    Prepare(usize, bool),
    /// With the number of its round.
    Fill(usize),
    /// Of the piece that the task before it filled.
    Deposit,
}

impl Role {
    fn of<W: Work>(task: &Task<W>, work: &W) -> Self {
        match task {
            &Task::SetUp { strip, .. } => Self::SetUp(strip),
            Task::Count { units: std::ops::Range { start: unit, .. }, .. }
            | Task::Recount(unit) => Self::Count(work.layout().strip_of(*unit)),
            Task::Block(Step::Plan(_)) => Self::Plan,
            Task::Block(Step::Prepare(round)) => Self::Prepare(round.pieces, round.number == 0),
            Task::Block(Step::Fill(round, _)) => Self::Fill(round.serial),
            Task::Block(Step::Deposit(..)) => Self::Deposit,
        }
    }
}

/// Runs, on one thread, the tasks that `pool` would be given. Returns their times and their total
/// count. `watch` gets each record, and `None` now and then.
pub(crate) fn time_tasks<W: Work>(
    work: &W,
    todo: &UnitSet,
    pool: Pool,
    stop: &Stop,
    watch: &mut dyn FnMut(Option<&Record>),
) -> Result<(Vec<TimedTask>, i128)> {
    let workers = pool.for_work(work.layout(), todo).threads;
    let (mut tasks, mut sum, mut finished) = (Vec::new(), 0, 0);
    let time_all = |_, timed: &Sender<(TimedTask, Vec<Record>)>| {
        let (sender, records) = channel();
        let mut worker = Worker::new(work, &sender, stop);
        let _: Result<(), Stopped> = (0..workers).try_for_each(|owner| {
            let share = pool.schedule.share(todo, owner, workers);
            let (mut tasks, owner) = match &share {
                Some(share) => (Tasks::new(work, share, 1), Some(owner)),
                None if owner == 0 => (Tasks::new(work, todo, workers), None),
                None => return Ok(()),
            };
            while let mut watch = Stopwatch::start()
                && let Poll::Ready(Some(task)) = tasks.poll()
            {
                // In a real run all workers share taking the store, which here would fall to one piece.
                if matches!(&task, Task::Block(Step::Fill(round, 0)) if round.number == 0) {
                    worker.run(&task)?;
                    watch.lap();
                }
                tasks.end(&task, worker.run(&task)?);
                let task = TimedTask { owner, role: Role::of(&task, work), time: watch.elapsed() };
                let _ = timed.send((task, records.try_iter().collect()));
            }
            Ok(())
        });
    };
    pool.at_most(1).run(stop, &time_all, &mut |message| {
        let (task, records) = message.unzip();
        tasks.extend(task);
        for record in records.iter().flatten() {
            sum += record.counts.iter().sum::<i128>();
            finished += record.counts.len() as u64;
            watch(Some(record));
        }
        watch(None);
        Ok(())
    })?;
    if finished == todo.len() { Ok((tasks, sum)) } else { Err(Error::Stopped) }
}

/// The tasks of each of `threads` that start at `start`. A task without an owner goes to the first
/// free thread, and pieces pass through a backlog as in a run. A task that waits for its set-up is
/// drawn as if it had started later.
pub(crate) fn replay(tasks: &[TimedTask], threads: usize, start: Duration) -> Vec<Vec<Span>> {
    let mut timeline: Vec<Vec<Span>> = vec![Vec::new(); threads];
    let (mut backlog, mut idle) = (Backlog::new(threads), Vec::from_iter((0..threads).rev()));
    let (mut ends, mut now, mut waits) = (BinaryHeap::new(), start, Waits::default());
    let mut fresh = (0..tasks.len()).filter(|&i| !matches!(tasks[i].role, Role::Deposit));
    loop {
        while let Some(&free) = idle.last()
            && let Some(i) =
                backlog.ready().or_else(|| if backlog.is_full() { None } else { fresh.next() })
        {
            let (TimedTask { owner, role, time }, worker) =
                (tasks[i], tasks[i].owner.unwrap_or(free));
            let start = match owner {
                Some(_) => timeline[worker].last().map_or(start, |span| span.end),
                None => waits.start(role, now, time),
            };
            let is_set_up = matches!(role, Role::SetUp(..) | Role::Plan | Role::Prepare(..));
            timeline[worker].push(Span { start, end: start + time, is_set_up });
            ends.extend(
                idle.pop_if(|_| owner.is_none()).map(|_| Reverse((start + time, worker, i))),
            );
            if let Role::Prepare(pieces, _) = role {
                backlog.add_round(pieces);
            }
        }
        let Some(Reverse((end, worker, i))) = ends.pop() else { return timeline };
        match tasks[i].role {
            Role::Fill(round) => backlog.filled(round, i + 1),
            Role::Deposit => backlog.deposited(),
            _ => {}
        }
        now = end;
        idle.push(worker);
    }
}

/// When the set-up that has been handed out ends.
#[derive(Default)]
struct Waits {
    strips: HashMap<usize, Duration>,
    /// The plans of the blocks that have not begun, in order, and that of the latest one that has.
    plans: std::collections::VecDeque<Duration>,
    planned: Duration,
    rounds: Vec<Duration>,
}

impl Waits {
    /// When a task can start that is handed out `now`.
    fn start(&mut self, role: Role, now: Duration, time: Duration) -> Duration {
        match role {
            Role::SetUp(strip) => {
                let ready = self.strips.entry(strip).or_default();
                *ready = (now + time).max(*ready);
            }
            Role::Count(strip) => {
                return self.strips.get(&strip).map_or(now, |&ready| now.max(ready));
            }
            Role::Plan => self.plans.push_back(now + time),
            Role::Prepare(_, starts_block) => {
                self.planned = self.plans.pop_front_if(|_| starts_block).unwrap_or(self.planned);
                self.rounds.push(now.max(self.planned) + time);
                return now.max(self.planned);
            }
            Role::Fill(round) => return now.max(self.rounds[round]),
            Role::Deposit => {}
        }
        now
    }
}
