//! Asking work to end early.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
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
}

impl Stop {
    pub fn new(cancel: Option<Arc<AtomicBool>>) -> Self {
        Self { raised: AtomicBool::new(false), cancel, deadline: None }
    }

    /// With a time limit that runs from now.
    pub fn after(self, limit: Option<Duration>) -> Self {
        Self { deadline: limit.and_then(|limit| Instant::now().checked_add(limit)), ..self }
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

    #[inline]
    pub fn check(&self) -> Result<(), Stopped> {
        if self.raised.load(Relaxed) || self.is_cancelled() { Err(Stopped) } else { Ok(()) }
    }
}
