//! The worker threads of one call, in a rayon pool of their own.

use std::io;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use crate::engine::stop::Stop;
use crate::error::{Error, Result};
use crate::system;

/// The most threads that a call may ask for.
pub const MAX_THREADS: usize = 4096;

/// The longest that the calling thread goes without a look at the clock.
const TICK: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pool {
    pub threads: usize,
    pub pin: bool,
    pub deadline: Option<Instant>,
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
        match threads.unwrap_or_else(|| num_cpus::get().min(MAX_THREADS)) {
            threads @ 1..=MAX_THREADS => Ok(Self { threads, pin: false, deadline: None }),
            threads => Err(Error::invalid(format!(
                "cannot use {threads} threads; choose from 1 to {MAX_THREADS}"
            ))),
        }
    }

    pub fn with_time_limit(self, limit: Option<Duration>) -> Self {
        Self { deadline: limit.and_then(|limit| Instant::now().checked_add(limit)), ..self }
    }

    /// Runs `worker` on every thread, with its number. Meanwhile the calling thread gives `watch`
    /// each message that they send, and `None` when there has been none for a moment. The deadline
    /// or an error from `watch` raises `stop`.
    pub fn run<M: Send>(
        self,
        stop: &Stop,
        worker: impl Fn(usize, &Sender<M>) + Sync,
        mut watch: impl FnMut(Option<M>) -> Result<()>,
    ) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).build();
        let pool = pool.map_err(|cause| {
            Error::io(format!("cannot start {} threads", self.threads), io::Error::other(cause))
        })?;
        let cores = if self.pin { system::cores() } else { Vec::new() };
        if !cores.is_empty() {
            let pinned = pool.broadcast(|thread| system::pin(cores[thread.index() % cores.len()]));
            pinned
                .into_iter()
                .collect::<io::Result<()>>()
                .map_err(|cause| Error::io("cannot pin threads", cause))?;
        }

        let (sender, messages) = channel();
        pool.in_place_scope(|scope| {
            let (_guard, worker) = (StopOnPanic(stop), &worker);
            // The channel closes when the last worker has returned and dropped this closure.
            scope.spawn_broadcast(move |_, thread| {
                let _guard = StopOnPanic(stop);
                worker(thread.index(), &sender);
            });
            loop {
                let left = self
                    .deadline
                    .map_or(TICK, |deadline| deadline.saturating_duration_since(Instant::now()));
                if left.is_zero() {
                    stop.raise();
                }
                match messages.recv_timeout(if left.is_zero() { TICK } else { left.min(TICK) }) {
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                    message => watch(message.ok()).inspect_err(|_| stop.raise())?,
                }
            }
        })
    }
}
