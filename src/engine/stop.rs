//! Asking work to end early.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::error::Error;

/// The work was abandoned, and has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stopped;

impl From<Stopped> for Error {
    fn from(_: Stopped) -> Self {
        Self::Stopped
    }
}

/// Raised by the caller's flag or from within a run. Every loop that can last looks at it.
#[derive(Debug, Default)]
pub(crate) struct Stop {
    raised: AtomicBool,
    cancel: Option<Arc<AtomicBool>>,
    deadline: Option<Instant>,
    /// If no thread watches the deadline: how often it has been checked, modulo 256.
    checks: Option<AtomicU8>,
}

impl Stop {
    pub fn new(cancel: Option<Arc<AtomicBool>>) -> Self {
        Self { cancel, ..Self::default() }
    }

    /// With a time limit that runs from now.
    pub fn after(self, limit: Option<Duration>) -> Self {
        Self { deadline: limit.and_then(|limit| Instant::now().checked_add(limit)), ..self }
    }

    /// For work on the calling thread, which must look at the clock itself. It ends with this one's
    /// flag or deadline, or after `patience`.
    pub fn unwatched(&self, patience: Duration) -> Self {
        let limit = self.time_left().map_or(patience, |left| left.min(patience));
        let raised = self.raised.load(Relaxed).into();
        Self { raised, checks: Some(0.into()), ..Self::new(self.cancel.clone()).after(Some(limit)) }
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// As [`Self::check`], and also fails past the deadline. Only the calling thread looks at that.
    pub fn check_clock(&self) -> Result<(), Stopped> {
        if self.time_left() == Some(Duration::ZERO) { Err(Stopped) } else { self.check() }
    }

    pub fn raise(&self) {
        self.raised.store(true, Relaxed);
    }

    /// Whether the caller asked for the stop.
    pub fn is_cancelled(&self) -> bool {
        self.cancel.as_ref().is_some_and(|flag| flag.load(Relaxed))
    }

    #[cold]
    fn heed_deadline(&self) {
        if self.time_left() == Some(Duration::ZERO) {
            self.raise();
        }
    }

    #[inline]
    pub fn check(&self) -> Result<(), Stopped> {
        if let Some(checks) = &self.checks {
            // Reading the clock takes as long as the work between two checks may.
            let before = checks.load(Relaxed);
            checks.store(before.wrapping_add(1), Relaxed);
            if before % 64 == 0 {
                self.heed_deadline();
            }
        }
        if self.raised.load(Relaxed) || self.is_cancelled() { Err(Stopped) } else { Ok(()) }
    }
}
