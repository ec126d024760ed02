//! The options that every builder has, and the pool, stop and reporter that they yield.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::pool::Pool;
use super::progress::{OnProgress, Reporter};
use super::stop::Stop;
use crate::error::Result;

/// A caller's function, in a builder that is `Clone` and `Debug`.
#[derive(Clone)]
pub(crate) struct Callback<F>(pub F);

impl<F> fmt::Debug for Callback<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<callback>")
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RunOptions {
    pub threads: Option<usize>,
    pub time_limit: Option<Duration>,
    /// Whether all work stays on the calling thread, which is one of several that run side by side.
    pub is_alone: bool,
    pub cancel: Option<Arc<AtomicBool>>,
    pub on_progress: Option<Callback<Arc<OnProgress>>>,
    /// Hears how far a pass over ledgers has come.
    pub on_reading: Option<Callback<Arc<OnProgress>>>,
}

impl RunOptions {
    pub fn pool(&self) -> Result<Pool> {
        if self.is_alone { self.small_pool() } else { Pool::new(self.threads) }
    }

    /// For work that is sure to be small. It does not even ask how many CPUs there are.
    pub fn small_pool(&self) -> Result<Pool> {
        Pool::new(self.threads.or(Some(1))).map(|pool| Pool { is_caller: true, ..pool })
    }

    /// The time limit runs from now.
    pub fn stop(&self) -> Stop {
        Stop::new(self.cancel.clone()).after(self.time_limit)
    }

    /// `done_before` is the share of the work that earlier runs did.
    pub fn reporter(&self, done_before: f64) -> Reporter<'_> {
        Reporter::new(self.on_progress.as_ref().map(|callback| &*callback.0), done_before)
    }
}
