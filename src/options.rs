//! The options that every builder has.

/// Setters for the fields `threads`, `time_limit`, `cancel` and `on_progress`.
macro_rules! run_options {
    () => {
        /// How many worker threads to use, in a pool of their own. The default is one for each CPU
        /// that the process may use.
        pub fn threads(mut self, threads: usize) -> Self {
            self.threads = Some(threads);
            self
        }

        /// Stops the work after this long.
        pub fn time_limit(mut self, limit: Duration) -> Self {
            self.time_limit = Some(limit);
            self
        }

        /// Stops the work soon after any thread, or a signal handler, sets `flag`.
        pub fn cancel_on(mut self, flag: Arc<AtomicBool>) -> Self {
            self.cancel = Some(flag);
            self
        }

        /// Calls `callback` on the calling thread, up to ten times a second.
        pub fn on_progress(mut self, callback: impl Fn(Progress) + Send + Sync + 'static) -> Self {
            self.on_progress = Some(Arc::new(callback));
            self
        }
    };
}
pub(crate) use run_options;
