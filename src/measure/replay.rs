//! Projects a run on more threads than the machine has, by replaying its tasks.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::mpsc::channel;
use std::time::Duration;

use crate::engine::pool::Pool;
use crate::engine::runner::{Record, Worker};
use crate::engine::schedule::{Action, Schedule};
use crate::engine::stop::Stop;
use crate::engine::units::UnitSet;
use crate::engine::work::Work;
use crate::error::{Error, Result};
use crate::system::Stopwatch;

/// What load balance allows on some number of threads. It is a projection: it ignores memory
/// bandwidth, shared caches and clock changes.
#[derive(Clone, Debug)]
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
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TimedTask {
    pub strip: usize,
    pub is_set_up: bool,
    pub time: Duration,
}

/// Runs, on one thread, the tasks that `threads` would be given. Returns their times and their
/// total count. `watch` gets each record, and `None` now and then.
pub(crate) fn time_tasks<W: Work>(
    work: &W,
    threads: usize,
    pool: Pool,
    stop: &Stop,
    mut watch: impl FnMut(Option<&Record>),
) -> Result<(Vec<TimedTask>, i128)> {
    let todo = UnitSet::all(work.layout());
    let (mut tasks, mut sum, mut finished) = (Vec::new(), 0, 0);
    Pool { threads: 1, ..pool }.run(
        stop,
        |_, timed| {
            let (sender, records) = channel();
            let mut worker = Worker::new(work, 0, &sender, stop);
            let mut watch = Stopwatch::start();
            for task in Schedule::new(work.layout(), &todo, threads) {
                let is_set_up = matches!(task.action, Action::SetUp { .. });
                if worker.run(&task).is_err() {
                    return;
                }
                let task = TimedTask { strip: task.strip, is_set_up, time: watch.lap() };
                let _ = timed.send((task, records.try_iter().collect::<Vec<_>>()));
                watch.lap();
            }
        },
        |message| {
            for (task, records) in message.into_iter() {
                tasks.push(task);
                for (_, record) in &records {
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

/// When the last task ends, if each goes to the first free thread, and a count cannot start until
/// all the set-up of its strip is done.
pub(crate) fn replay(tasks: &[TimedTask], threads: usize) -> Duration {
    let mut free_at: BinaryHeap<_> = vec![Reverse(Duration::ZERO); threads].into();
    let mut ready_at: HashMap<usize, Duration> = HashMap::new();
    for task in tasks {
        let Reverse(free) = free_at.pop().unwrap_or_default();
        let ready = ready_at.entry(task.strip).or_default();
        let end = task.time + if task.is_set_up { free } else { free.max(*ready) };
        if task.is_set_up {
            *ready = end.max(*ready);
        }
        free_at.push(Reverse(end));
    }
    free_at.into_iter().map(|Reverse(end)| end).max().unwrap_or_default()
}
