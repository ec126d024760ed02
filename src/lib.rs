//! Counts and lists the ways to place n queens on an n by n board so that none attacks another.
//!
//! ```
//! assert_eq!(nqueens::count(8)?, 92);
//! assert_eq!(nqueens::boards(4)?[0], [".Q..", "...Q", "Q...", "..Q."]);
//! # Ok::<(), nqueens::Error>(())
//! ```
//!
//! [`Counter`] and [`Lister`] take options, and a [`Board`] may have placed queens and blocked
//! squares. [`Ledgers`] reads what long counts have stored.
//!
//! Every call runs on a thread pool of its own, so calls from several threads at once are fine, and
//! rayon's global pool is left alone. The library never prints or exits.

mod backtrack;
mod bits;
mod board;
mod color_split;
mod counter;
mod engine;
mod error;
mod job;
mod ledger;
mod ledgers;
mod lister;
mod measure;
mod names;
mod reference;
mod simd;
mod sparse;
mod system;
#[cfg(test)]
mod testing;

pub use backtrack::turns::Turn;
pub use board::notation::Format;
pub use board::square::Square;
pub use board::{Board, MAX_CONSTRAINED_SIZE, MAX_SIZE};
#[doc(hidden)]
pub use color_split::filler::Filler;
pub use counter::experiments::Share;
pub use counter::{Counter, Outcome};
pub use engine::pool::MAX_THREADS;
pub use engine::progress::Progress;
pub use engine::schedule::{Schedule, Span};
pub use error::{Error, ErrorKind, Result};
pub use job::Algorithm;
pub use job::checks::{Check, CheckOutcome};
pub use job::published::published_count;
pub use job::results::{Count, Run};
pub use job::shard::Shard;
pub use ledger::format::RunNote;
pub use ledgers::audit::{Audit, Auditor, Difference, Verdict};
pub use ledgers::report::Report;
pub use ledgers::status::Status;
pub use ledgers::{Ledgers, Merged};
pub use lister::Lister;
pub use lister::iter::Solutions;
pub use lister::solution::{OwnedSolution, Solution};
pub use measure::estimate::Estimate;
pub use measure::replay::Projection;
pub use simd::Kernel;
pub use system::cpus;

/// The number of solutions for size `n`, counted on all cores.
pub fn count(n: u32) -> Result<u128> {
    Ok(Counter::new(Board::new(n)?).count()?.total)
}

/// Every solution for size `n`, as rows of `.` and `Q`. See [`Lister::boards`].
pub fn boards(n: u32) -> Result<Vec<Vec<String>>> {
    Lister::new(Board::new(n)?).boards()
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
