//! The worker threads of one call, on rayon threads of their own.

use std::io;
use std::sync::RwLock;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use rayon::{BroadcastContext, ThreadPool, ThreadPoolBuilder};

use crate::engine::layout::Layout;
use crate::engine::schedule::Schedule;
use crate::engine::stop::Stop;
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
    pub deadline: Option<Instant>,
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

    pub fn with_time_limit(self, limit: Option<Duration>) -> Self {
        Self { deadline: limit.and_then(|limit| Instant::now().checked_add(limit)), ..self }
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
    /// each message that they send, and `None` when there has been none for a moment. The deadline
    /// or an error from `watch` raises `stop`.
    pub fn run<M: Send>(
        self,
        stop: &Stop,
        worker: impl Fn(usize, &Sender<M>) + Sync,
        mut watch: impl FnMut(Option<M>) -> Result<()>,
    ) -> Result<Ran> {
        let cores = if self.pin { system::cores() } else { Vec::new() };
        let start = |first: usize| {
            let pool = ThreadPoolBuilder::new()
                .num_threads(THREADS_PER_POOL.min(self.threads - first))
                .build();
            let pool = pool.map_err(|cause| {
                let limits = "`ulimit -v`, `ulimit -u` or a cgroup's pids.max";
                Error::io(
                    format!("cannot start {} threads within {limits}", self.threads),
                    io::Error::other(cause),
                )
            })?;
            let pin = |thread: BroadcastContext| {
                system::pin(cores[(first + thread.index()) % cores.len()]).is_ok()
            };
            let is_pinned =
                !cores.is_empty() && pool.broadcast(pin).into_iter().all(|is_pinned| is_pinned);
            Ok((pool, is_pinned))
        };
        let (pools, pinned): (Vec<_>, Vec<_>) =
            (0..self.threads).step_by(THREADS_PER_POOL).map(start).collect::<Result<_>>()?;

        // Workers wait here until all have been sent off, so as not to crowd out the thread that does it.
        let gate = RwLock::new(());
        let ((sender, messages), closed) = (channel(), gate.write());
        let gated = |number, sender: &Sender<M>| {
            let _guard = StopOnPanic(stop);
            drop(gate.read());
            worker(number, sender);
        };
        broadcast(&pools, 0, sender, &gated, || {
            let _guard = StopOnPanic(stop);
            drop(closed);
            loop {
                let left = self
                    .deadline
                    .map_or(TICK, |deadline| deadline.saturating_duration_since(Instant::now()));
                if left.is_zero() {
                    stop.raise();
                }
                match messages.recv_timeout(if left.is_zero() { TICK } else { left.min(TICK) }) {
                    Err(RecvTimeoutError::Disconnected) => {
                        return Ok(Ran { is_pinned: !pinned.contains(&false) });
                    }
                    message => watch(message.ok()).inspect_err(|_| stop.raise())?,
                }
            }
        })
    }
}

pub(crate) struct Ran {
    pub is_pinned: bool,
}

/// Runs `worker` on all threads of `pools`, numbered from `first`, and `meanwhile` on this one. The
/// channel closes when the last worker has returned.
fn broadcast<M: Send, R>(
    pools: &[ThreadPool],
    first: usize,
    sender: Sender<M>,
    worker: &(impl Fn(usize, &Sender<M>) + Sync),
    meanwhile: impl FnOnce() -> R,
) -> R {
    let Some((pool, others)) = pools.split_first() else {
        drop(sender);
        return meanwhile();
    };
    pool.in_place_scope(|scope| {
        let own = sender.clone();
        scope.spawn_broadcast(move |_, thread| worker(first + thread.index(), &own));
        broadcast(others, first + THREADS_PER_POOL, sender, worker, meanwhile)
    })
}
