//! The worker threads of one call, on rayon threads of their own.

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

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pool {
    pub threads: usize,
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

    /// With no more workers than there are `tasks`.
    pub fn at_most(self, tasks: u64) -> Self {
        Self { threads: tasks.clamp(1, self.threads as u64) as usize, ..self }
    }

    /// With no more workers than there are units and, past a few hundred, than pay for their start.
    pub fn for_work(self, layout: &Layout, units: &UnitSet) -> Self {
        const WORTH_A_THREAD: f64 = 1e-3;
        self.at_most(units.len().min(((units.cost(layout) / WORTH_A_THREAD) as u64).max(256)))
    }

    /// Runs `worker` on every thread, with its number. Meanwhile the calling thread gives `watch`
    /// each message that they send, and `None` when there has been none for a moment. `stop` is
    /// raised at its deadline, or on an error from `watch`. Returns whether the threads were
    /// pinned.
    pub fn run<M: Send>(
        self,
        stop: &Stop,
        worker: &(dyn Fn(usize, &Sender<M>) + Sync),
        watch: &mut dyn FnMut(Option<M>) -> Result<()>,
    ) -> Result<bool> {
        let (pools, is_pinned) = self.start()?;
        // Workers wait here until all have been sent off, so as not to crowd out the thread that
        // does it.
        let gate = RwLock::new(());
        let (sender, messages) = channel();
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

    fn start(self) -> Result<(Vec<ThreadPool>, bool)> {
        let pinner = self.pin.then(system::pinner).flatten();
        let (mut pools, mut is_pinned) = (Vec::new(), pinner.is_some());
        for first in (0..self.threads).step_by(THREADS_PER_POOL) {
            let threads = THREADS_PER_POOL.min(self.threads - first);
            let pool = ThreadPoolBuilder::new().num_threads(threads).build().map_err(|cause| {
                let limits = "`ulimit -v`, `ulimit -u` or a cgroup's pids.max";
                let context = format!("cannot start {} threads within {limits}", self.threads);
                Error::io(context, io::Error::other(cause))
            })?;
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
