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
    pub cancel: Option<Arc<AtomicBool>>,
    pub on_progress: Option<Callback<Arc<OnProgress>>>,
    /// Hears how far a pass over ledgers has come.
    pub on_reading: Option<Callback<Arc<OnProgress>>>,
}

impl RunOptions {
    pub fn pool(&self) -> Result<Pool> {
        Pool::new(self.threads)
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

/// A builder's public setters for the [`RunOptions`] in its field `options`.
macro_rules! option_setters {
    () => {
        $crate::setters::setters! {
            /// How many worker threads to use, in a pool of their own. The default is one for each CPU
            /// that the process may use.
            threads(threads: usize) => options.threads;
            /// Stops the work after this long.
            time_limit(limit: std::time::Duration) => options.time_limit;
            /// Stops the work soon after any thread, or a signal handler, sets `flag`.
            cancel_on(flag: std::sync::Arc<std::sync::atomic::AtomicBool>) => options.cancel;
        }

        /// Calls `callback` on the calling thread, up to ten times a second.
        pub fn on_progress(
            mut self,
            callback: impl Fn($crate::engine::progress::Progress) + Send + Sync + 'static,
        ) -> Self {
            let callback = std::sync::Arc::new(callback);
            self.options.on_progress = Some($crate::engine::options::Callback(callback));
            self
        }
    };
}
pub(crate) use option_setters;
