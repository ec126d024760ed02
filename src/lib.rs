//! Counts and lists the ways to place n queens on an n by n board so that none attacks another.
//!
//! ```
//! assert_eq!(nqueens::count(8)?, 92);
//! assert_eq!(nqueens::boards(4)?[0], [".Q..", "...Q", "Q...", "..Q."]);
//! # Ok::<(), nqueens::Error>(())
//! ```
//!
//! [`Counter`] and [`Lister`] take options, and a [`Board`] may have placed queens and blocked
//! squares. A [`Family`] asks for several counts, such as a table by square, and a [`Batch`] runs
//! it. [`Ledgers`] and [`Queue`] read what long counts have stored.
//!
//! A call runs on a thread pool of its own, or on the calling thread if its work is small. So calls from several threads at once are fine, and
//! rayon's global pool is left alone. The library never prints or exits.

mod backtrack;
mod bits;
mod board;
mod color_split;
mod counter;
mod engine;
mod error;
mod evidence;
mod family;
mod frontier;
mod job;
mod ledger;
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
pub use color_split::fillers::Filler;
pub use counter::experiments::Share;
pub use counter::self_test::Trial;
pub use counter::session::Preview;
pub use counter::{Counter, Outcome};
pub use engine::pool::MAX_THREADS;
pub use engine::progress::Progress;
pub use engine::schedule::{Schedule, Span};
pub use error::{Error, Result};
pub use evidence::audit::{Audit, Auditor, Difference, Verdict};
pub use evidence::report::Report;
pub use evidence::runs::HostChecks;
pub use evidence::status::Status;
pub use evidence::{Ledgers, Merged};
pub use family::Family;
pub use family::batch::Batch;
pub use family::question::{Answer, Member, Question, Reply, Shape};
pub use family::queue::Queue;
pub use family::verdict::{Entry, Need, Objections};
pub use job::Algorithm;
pub use job::checks::{Check, CheckOutcome};
pub use job::published::published_count;
pub use job::results::{Count, GpuUse, Run};
pub use job::saving::Saving;
pub use job::shard::{Deal, Shard};
pub use ledger::finding::Finding;
pub use ledger::format::RunNote;
pub use lister::Lister;
pub use lister::iter::Solutions;
pub use lister::solution::{OwnedSolution, Solution};
pub use measure::estimate::{Budget, Estimate};
pub use measure::replay::Projection;
pub use simd::Kernel;
pub use system::{cpu_model, cpus};

/// What the command shares with the library. It is no part of the public interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod internal {
    pub use crate::board::text::{
        Cell, HAS_NUL, decoded, fields, has_bars, is_delimiter, is_frame, is_padding,
    };
    pub use crate::counter::gpu::GPU_IS_IDLE;
    pub use crate::family::text_of;
    pub use crate::ledger::disk::{cannot_create, sync_data, sync_folder_of};
    pub use crate::ledger::files::holds_work;

    /// The board that a ledger's header names.
    pub fn board_of_ledger(path: &std::path::Path) -> crate::Result<crate::Board> {
        Ok(crate::ledger::files::header_of(path)?.job.board)
    }
    pub use crate::system::{note_single_arena, rounded_up};
}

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

#[cfg(doctest)]
#[doc = include_str!("../docs/algorithms.md")]
struct Algorithms;
