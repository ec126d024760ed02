//! Projects a run on more threads than the machine has, by replaying its tasks.

use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};
use std::task::Poll;
use std::time::Duration;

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

/// How long a task took, and the units that it left to be counted again.
type Timed = Result<(Duration, Vec<u64>), Stopped>;

/// Runs, on one thread, the tasks that `pool` would be given from `start` on, and returns the
/// timeline that its workers would have. `watch` gets each record, and `None` now and then.
pub(crate) fn timeline<W: Work>(
    work: &W,
    todo: &UnitSet,
    pool: Pool,
    start: Duration,
    stop: &Stop,
    watch: &mut dyn FnMut(Option<Record>) -> Result<()>,
) -> Result<Vec<Vec<Span>>> {
    let workers = pool.for_work(work.layout(), todo).threads;
    let whole = OnceLock::new();
    let replay_all = |records: &Sender<Record>| -> Result<_, Stopped> {
        let (mut run, mut timeline) = (timed(Worker::new(work, records, stop)), Vec::new());
        while timeline.len() < workers {
            let share = pool.schedule.share(todo, timeline.len(), workers);
            let (units, threads) = share.as_ref().map_or((todo, workers), |share| (share, 1));
            timeline.extend(replay(work, units, threads, start, &mut run)?);
        }
        timeline.resize(pool.threads, Vec::new());
        Ok(timeline)
    };
    let worker = |_, records: &Sender<Record>| {
        whole.get_or_init(|| replay_all(records));
    };
    pool.at_most(1).run(stop, &worker, watch)?;
    whole.into_inner().and_then(Result::ok).ok_or(Error::Stopped)
}

/// Times tasks on one worker. It deposits each piece as soon as that is filled, so as not to hold
/// the backlog of many workers, and gives the time of that when the deposit's turn comes.
fn timed<W: Work>(mut worker: Worker<W>) -> impl FnMut(&Task<W>) -> Timed {
    let mut deposits = HashMap::new();
    move |task| {
        let mut time = |task: &Task<W>| {
            let watch = Stopwatch::start();
            worker.run(task).map(|leftovers| (watch.elapsed(), leftovers))
        };
        match task {
            Task::Block(Step::Fill(round, piece)) => {
                // In a real run all workers share taking the store, which here would fall to one
                // piece.
                if (round.number, *piece) == (0, 0) {
                    time(task)?;
                }
                let fill = time(task)?;
                let deposit = time(&Task::Block(Step::Deposit(Arc::clone(round), *piece)))?;
                deposits.insert((address(round), *piece), deposit);
                Ok(fill)
            }
            Task::Block(Step::Deposit(round, piece)) => {
                Ok(deposits.remove(&(address(round), *piece)).expect("it was filled"))
            }
            _ => time(task),
        }
    }
}

/// The tasks of each of `threads` that draw on one queue, if each takes as long as `run` says. A
/// task that waits for its set-up is drawn as if it had started later.
pub(super) fn replay<W: Work>(
    work: &W,
    todo: &UnitSet,
    threads: usize,
    mut now: Duration,
    mut run: impl FnMut(&Task<W>) -> Timed,
) -> Result<Vec<Vec<Span>>, Stopped> {
    let (mut tasks, mut timeline) = (Tasks::new(work, todo, threads), vec![Vec::new(); threads]);
    let mut idle = Vec::from_iter((0..threads).rev());
    // The tasks in hand, by their end and worker; and when each set-up is ready.
    let (mut running, mut ready) = (BTreeMap::new(), HashMap::new());
    loop {
        while !idle.is_empty()
            && let Poll::Ready(Some(task)) = tasks.poll()
            && let Some(worker) = idle.pop()
        {
            let (time, leftovers) = run(&task)?;
            let (needs, makes) = set_ups(&task);
            let start = now.max(needs.and_then(|id| ready.get(&id).copied()).unwrap_or(now));
            let end = start + time;
            if let Some(id) = makes {
                ready.entry(id).and_modify(|ready| *ready = end.max(*ready)).or_insert(end);
            }
            timeline[worker].push(Span { start, end, is_set_up: task.is_set_up() });
            running.insert((end, worker), (task, leftovers));
        }
        let Some(((end, worker), (task, leftovers))) = running.pop_first() else {
            return Ok(timeline);
        };
        tasks.end(&task, leftovers);
        now = end;
        idle.push(worker);
    }
}

/// The set-up that a task waits for, and the one that it does. Each goes by the address of what it
/// makes, which is used again only when it has long been ready.
fn set_ups<W: Work>(task: &Task<W>) -> (Option<usize>, Option<usize>) {
    match task {
        Task::SetUp { shared, .. } => (None, Some(address(shared))),
        Task::Count { shared, .. } => (Some(address(shared)), None),
        Task::Block(Step::Prepare(round)) => (None, Some(address(round))),
        Task::Block(Step::Fill(round, _)) => (Some(address(round)), None),
        Task::Block(Step::Plan(_) | Step::Deposit(..)) | Task::Leftover(_) => (None, None),
    }
}

fn address<T: ?Sized>(shared: &Arc<T>) -> usize {
    Arc::as_ptr(shared).addr()
}
