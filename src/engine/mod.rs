//! Runs numbered units of any algorithm on a pool of workers. It knows nothing of queens.

pub(crate) mod ahead;
pub(crate) mod clock;
pub(crate) mod grain;
pub(crate) mod layout;
pub(crate) mod options;
pub(crate) mod pool;
pub(crate) mod progress;
pub(crate) mod record;
pub(crate) mod rounds;
pub(crate) mod runner;
pub(crate) mod schedule;
pub(crate) mod stop;
pub(crate) mod tasks;
#[cfg(test)]
mod tests;
pub(crate) mod units;
pub(crate) mod work;
pub(crate) mod worker;
