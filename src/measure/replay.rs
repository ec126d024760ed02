//! Projects a run on more threads than the machine has, by replaying its tasks.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::mpsc::channel;
use std::time::Duration;

use crate::engine::pool::Pool;
use crate::engine::queue::{Action, Queue};
use crate::engine::runner::{Record, Worker};
use crate::engine::schedule::{Schedule, Span};
use crate::engine::stop::{Stop, Stopped};
use crate::engine::units::UnitSet;
use crate::engine::work::Work;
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

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TimedTask {
    /// The worker that a fixed schedule gives it to.
    pub owner: Option<usize>,
    pub strip: usize,
    pub is_set_up: bool,
    /// Whether it is the first piece of a round.
    pub starts_round: bool,
    pub time: Duration,
    /// The last part of that time, which must wait for earlier rounds.
    pub deposit: Duration,
}

/// Runs, on one thread, the tasks that `threads` would be given. Returns their times and their
/// total count. `watch` gets each record, and `None` now and then.
pub(crate) fn time_tasks<W: Work>(
    work: &W,
    (schedule, threads): (Schedule, usize),
    pool: Pool,
    stop: &Stop,
    mut watch: impl FnMut(Option<&Record>),
) -> Result<(Vec<TimedTask>, i128)> {
    let todo = UnitSet::all(work.layout());
    let workers = Pool { threads, ..pool }.for_work(work.layout(), &todo).threads;
    let (mut tasks, mut sum, mut finished) = (Vec::new(), 0, 0);
    pool.at_most(1).run(
        stop,
        |_, timed| {
            let (sender, records) = channel();
            let mut worker = Worker::new(work, &sender, stop);
            let mut time_all = |queue: Queue<W>, owner| -> Result<(), Stopped> {
                let mut watch = Stopwatch::start();
                for task in queue {
                    let deposit = worker.run(&task)?;
                    let task = TimedTask {
                        owner,
                        strip: task.strip,
                        is_set_up: task.is_set_up(),
                        starts_round: matches!(task.action, Action::Piece { piece: 0, .. }),
                        time: watch.lap(),
                        deposit,
                    };
                    let _ = timed.send((task, records.try_iter().collect::<Vec<_>>()));
                    watch.lap();
                }
                Ok(())
            };
            let _ =
                (0..workers).try_for_each(|owner| match schedule.share(&todo, owner, workers) {
                    Some(share) => time_all(Queue::new(work, &share, 1), Some(owner)),
                    None if owner == 0 => time_all(Queue::new(work, &todo, workers), None),
                    None => Ok(()),
                });
        },
        |message| {
            for (task, records) in message.into_iter() {
                tasks.push(task);
                for record in &records {
                    sum += record.counts.iter().sum::<i128>();
                    finished += record.counts.len() as u64;
                    watch(Some(record));
                }
            }
            watch(None);
            Ok(())
        },
    )?;
    if finished == todo.len() { Ok((tasks, sum)) } else { Err(Error::Stopped) }
}

/// The tasks of each of `threads` that start at `start`. A task without an owner goes to the first
/// free thread. A count cannot start until all the set-up of its strip is done, nor a deposit until
/// the earlier rounds are. A task that waits for those is drawn as if it had started later.
pub(crate) fn replay(tasks: &[TimedTask], threads: usize, start: Duration) -> Vec<Vec<Span>> {
    let mut timeline: Vec<Vec<Span>> = vec![Vec::new(); threads];
    let mut first_free: BinaryHeap<_> =
        (0..threads).map(|worker| Reverse((start, worker))).collect();
    let mut ready_at = HashMap::new();
    // When the earlier rounds end, and all pieces so far.
    let (mut gate, mut deposited) = (start, start);
    for &TimedTask { owner, strip, is_set_up, starts_round, time, deposit } in tasks {
        let worker =
            owner.or_else(|| first_free.pop().map(|Reverse((_, worker))| worker)).unwrap_or(0);
        let free = timeline[worker].last().map_or(start, |span| span.end);
        let ready: &mut Duration = ready_at.entry((owner, strip)).or_default();
        let mut start = if is_set_up { free } else { free.max(*ready) };
        if starts_round {
            gate = deposited;
        }
        if !deposit.is_zero() {
            start = start.max((gate + deposit).saturating_sub(time));
            deposited = deposited.max(start + time);
        }
        if is_set_up {
            *ready = (start + time).max(*ready);
        }
        timeline[worker].push(Span { start, end: start + time, is_set_up });
        first_free.extend(owner.is_none().then_some(Reverse((start + time, worker))));
    }
    timeline
}
