//! How far a run has come.

use std::time::{Duration, Instant};

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The share of the expected work that is done, from 0 to 1. It includes earlier runs.
    pub done: f64,
    /// The time since this run began.
    pub elapsed: Duration,
    /// The time left at this run's pace, once it has one.
    pub remaining: Option<Duration>,
}

type OnProgress = dyn Fn(Progress) + Send + Sync;

/// Passes progress on to the caller, some ten times a second.
pub(crate) struct Reporter<'a> {
    callback: Option<&'a OnProgress>,
    began: Instant,
    shown: Instant,
    done_before: f64,
    pub done: f64,
}

impl<'a> Reporter<'a> {
    pub fn new(callback: Option<&'a OnProgress>, done_before: f64) -> Self {
        let began = Instant::now();
        Self { callback, began, shown: began, done_before, done: done_before }
    }

    pub fn tick(&mut self) {
        if self.shown.elapsed() >= Duration::from_millis(100) {
            self.show();
        }
    }

    pub fn finish(&mut self) {
        self.done = 1.0;
        self.show();
    }

    fn show(&mut self) {
        let Some(callback) = self.callback else { return };
        let (done, elapsed) = (self.done.clamp(0.0, 1.0), self.began.elapsed());
        let remaining = elapsed.as_secs_f64() * (1.0 - done) / (done - self.done_before);
        callback(Progress {
            done,
            elapsed,
            remaining: Duration::try_from_secs_f64(remaining).ok(),
        });
        self.shown = Instant::now();
    }
}
