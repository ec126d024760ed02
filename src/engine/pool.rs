//! The workers of one call: rayon threads of its own or, for small work, the calling thread.

use std::io;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, RwLock};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::engine::layout::Layout;
use crate::engine::schedule::Schedule;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::units::UnitSet;
use crate::error::{Error, Result};
use crate::system;

/// The most threads that a call may ask for.
pub const MAX_THREADS: usize = 4096;

/// The longest that the calling thread goes without a look at the deadline.
const TICK: Duration = Duration::from_millis(50);

/// An idle rayon thread polls all others of its pool, so a pool of thousands takes minutes to start
/// and stop. Our workers never steal, so they may as well be in several.
const THREADS_PER_POOL: usize = 32;

/// Whether work of this modelled cost is too small to share: it would be done by the time that
/// threads had started.
pub(crate) fn is_small(cost: f64) -> bool {
    cost < 400e-6
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pool {
    pub threads: usize,
    /// Whether its one worker is the calling thread.
    pub is_caller: bool,
    pub pin: bool,
    pub schedule: Schedule,
    /// Asks for a timeline that starts then.
    pub timeline_from: Option<Instant>,
}

/// Stops the other workers if this one panics, so that the panic can reach the caller.
struct StopOnPanic<'a>(&'a Stop);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.raise();
        }
    }
}

impl Pool {
    /// Defaults to one thread for each CPU that the process may use.
    pub fn new(threads: Option<usize>) -> Result<Self> {
        match threads.unwrap_or_else(|| system::cpus().min(MAX_THREADS)) {
            threads @ 1..=MAX_THREADS => Ok(Self { threads, ..Self::default() }),
            threads => Err(Error::invalid(format!(
                "cannot use {threads} threads; choose from 1 to {MAX_THREADS}"
            ))),
        }
    }

    /// The calling thread alone.
    pub fn caller() -> Self {
        Self { threads: 1, is_caller: true, ..Self::default() }
    }

    /// Whether the threads themselves are the subject, so that they must start however small the
    /// work is.
    pub fn is_experiment(self) -> bool {
        self.pin || self.schedule != Schedule::Dynamic || self.timeline_from.is_some()
    }

    /// With no more workers than there are `tasks`.
    pub fn at_most(self, tasks: u64) -> Self {
        Self { threads: tasks.clamp(1, self.threads as u64) as usize, ..self }
    }

    /// With no more workers than there are units and, past the first few, than pay for their start.
    pub fn for_work(self, layout: &Layout, units: &UnitSet) -> Self {
        const WORTH_A_THREAD: f64 = 250e-6;
        let few = if self.is_experiment() { 256 } else { 8 };
        self.at_most(units.len().min(((units.cost(layout) / WORTH_A_THREAD) as u64).max(few)))
    }

    /// Runs `worker` on every thread, with its number. Meanwhile the calling thread gives `watch`
    /// each message that they send, and `None` when there has been none for a moment. `stop` is
    /// raised at its deadline, or on an error from `watch`. Returns whether the threads were
    /// pinned. If the calling thread is the worker, `watch` gets the messages afterwards.
    pub fn run<M: Send>(
        self,
        stop: &Stop,
        worker: &(dyn Fn(usize, &Sender<M>) + Sync),
        watch: &mut dyn FnMut(Option<M>) -> Result<()>,
    ) -> Result<bool> {
        let (sender, messages) = channel();
        if self.is_caller {
            if stop.check_clock().is_err() {
                stop.raise();
            }
            worker(0, &sender);
            return messages
                .try_iter()
                .try_for_each(|message| watch(Some(message)))
                .map(|()| false);
        }
        let (pools, is_pinned) = self.start()?;
        // Workers wait here until all have been sent off, so as not to crowd out the thread that
        // does it.
        let gate = RwLock::new(());
        let closed = gate.write();
        let gated = |number, sender: &Sender<M>| {
            let _guard = StopOnPanic(stop);
            drop(gate.read());
            worker(number, sender);
        };
        let meanwhile = || {
            let _guard = StopOnPanic(stop);
            drop(closed);
            loop {
                let left = stop.time_left().unwrap_or(TICK);
                if left.is_zero() {
                    stop.raise();
                }
                match messages.recv_timeout(if left.is_zero() { TICK } else { left.min(TICK) }) {
                    Err(RecvTimeoutError::Disconnected) => return Ok(is_pinned),
                    message => watch(message.ok()).inspect_err(|_| stop.raise())?,
                }
            }
        };
        broadcast(&pools, 0, Arc::new(move |number| gated(number, &sender)), Box::new(meanwhile))
    }

    /// As [`Self::run`], where workers take `items` in turn until a stop, each with scratch of its
    /// own.
    pub fn map<T, S: Default, M: Send>(
        self,
        items: impl Iterator<Item = T> + Send,
        stop: &Stop,
        work: impl Fn(T, &mut S) -> Result<M, Stopped> + Sync,
        watch: &mut dyn FnMut(Option<M>) -> Result<()>,
    ) -> Result<bool> {
        let items = Mutex::new(items);
        let worker = |_, results: &Sender<M>| {
            let mut scratch = S::default();
            while let Some(item) = stop.check().ok().and_then(|()| items.lock().ok()?.next()) {
                let _ = work(item, &mut scratch).map(|result| results.send(result));
            }
        };
        self.run(stop, &worker, watch)
    }

    pub(super) fn build(self, builder: ThreadPoolBuilder) -> Result<ThreadPool> {
        builder.build().map_err(|cause| {
            let limits = "`ulimit -v`, `ulimit -u` or a cgroup's pids.max";
            let context = format!("cannot start {} threads within {limits}", self.threads);
            Error::io(context, io::Error::other(cause))
        })
    }

    fn start(self) -> Result<(Vec<ThreadPool>, bool)> {
        let pinner = self.pin.then(system::pinner).flatten();
        let (mut pools, mut is_pinned) = (Vec::new(), pinner.is_some());
        for first in (0..self.threads).step_by(THREADS_PER_POOL) {
            let threads = THREADS_PER_POOL.min(self.threads - first);
            let pool = self.build(ThreadPoolBuilder::new().num_threads(threads))?;
            if let Some(pin) = &pinner {
                is_pinned &= !pool.broadcast(|thread| pin(first + thread.index())).contains(&false);
            }
            pools.push(pool);
        }
        Ok((pools, is_pinned))
    }
}

/// Runs `worker` on all threads of `pools`, numbered from `first`, and `meanwhile` on this one. The
/// last thread to return drops `worker`, which closes its channel.
fn broadcast(
    pools: &[ThreadPool],
    first: usize,
    worker: Arc<dyn Fn(usize) + Send + Sync + '_>,
    meanwhile: Box<dyn FnOnce() -> Result<bool> + '_>,
) -> Result<bool> {
    let Some((pool, others)) = pools.split_first() else {
        drop(worker);
        return meanwhile();
    };
    pool.in_place_scope(|scope| {
        let own = Arc::clone(&worker);
        scope.spawn_broadcast(move |_, thread| own(first + thread.index()));
        broadcast(others, first + THREADS_PER_POOL, worker, meanwhile)
    })
}
