//! Listing: the builder, and the forms in which solutions come out.

mod any;
pub(crate) mod iter;
mod order;
mod random;
pub(crate) mod solution;
mod source;
mod stream;

use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use self::solution::Solution;
use crate::backtrack;
use crate::backtrack::turns::Turn;
use crate::board::Board;
use crate::board::notation::{Format, Notation};
use crate::engine::options::{Callback, RunOptions};
use crate::engine::pool::{self, Pool};
use crate::engine::progress::Progress;
use crate::error::{Error, Result};
use crate::job::published;
use crate::simd::Kernel;
use crate::system;

/// Lists the solutions of a board in lexicographic order of their columns. The order is the same
/// for any number of threads, and memory stays bounded however long the list is.
///
/// ```
/// use std::ops::ControlFlow;
/// use nqueens::{Board, Lister};
///
/// let mut first = Vec::new();
/// Lister::new(Board::new(8)?).for_each(|solution| {
///     first = solution.columns().collect();
///     ControlFlow::Break(())
/// })?;
/// assert_eq!(first, [0, 4, 7, 5, 2, 6, 1, 3]);
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Lister {
    board: Board,
    kernel: Kernel,
    unique: bool,
    fixed_by: Option<Turn>,
    any: bool,
    random: Option<u64>,
    seed: Option<u64>,
    ledgers: Vec<PathBuf>,
    limit: Option<u64>,
    one_based: bool,
    options: RunOptions,
    on_cost: Option<OnCost>,
}

type OnCost = Callback<Arc<dyn Fn(Duration) + Send + Sync>>;

impl Lister {
    /// A lister of every solution of `board`.
    pub fn new(board: Board) -> Self {
        Self { board, ..Self::default() }
    }

    /// How many worker threads to use, in a pool of their own. The default is one for each CPU that
    /// the process may use.
    pub fn threads(mut self, threads: usize) -> Self {
        self.options.threads = Some(threads);
        self
    }

    /// Stops the work after this long.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.options.time_limit = Some(limit);
        self
    }

    /// Stops the work soon after any thread, or a signal handler, sets `flag`.
    pub fn cancel_on(mut self, flag: Arc<AtomicBool>) -> Self {
        self.options.cancel = Some(flag);
        self
    }

    /// Calls `callback` on the calling thread, up to ten times a second.
    pub fn on_progress(mut self, callback: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.options.on_progress = Some(Callback(Arc::new(callback)));
        self
    }

    /// Chooses the kernel. One that the CPU lacks is an error.
    pub fn kernel(mut self, kernel: Kernel) -> Self {
        self.kernel = kernel;
        self
    }

    /// Lists only the least of each solution's rotations and reflections. The board must be empty.
    pub fn unique(mut self, unique: bool) -> Self {
        self.unique = unique;
        self
    }

    /// Lists only the solutions that `turn` leaves unchanged. The board must be empty, and of size
    /// 32 at most.
    pub fn fixed_by(mut self, turn: Turn) -> Self {
        self.fixed_by = Some(turn);
        self
    }

    /// Lists one solution, whichever is found first. That can be far sooner than the first in
    /// order.
    pub fn any(mut self, any: bool) -> Self {
        self.any = any;
        self
    }

    /// Ends after this many solutions.
    pub fn limit(mut self, solutions: u64) -> Self {
        self.limit = Some(solutions);
        self
    }

    /// Numbers columns from 1: in [`Solution::columns`], and in the formats that number them.
    pub fn one_based(mut self, one_based: bool) -> Self {
        self.one_based = one_based;
        self
    }

    /// Lists so many random solutions in place of all. Each is drawn independently and uniformly,
    /// so one may come twice. The board is counted first, unless it has a [ledger](Self::ledger).
    ///
    /// ```
    /// use nqueens::{Board, Lister};
    ///
    /// let lister = Lister::new(Board::new(12)?).random(3).seed(7);
    /// assert_eq!(lister.boards()?.len(), 3);
    /// assert_eq!(lister.boards()?, lister.threads(1).boards()?);
    /// # Ok::<(), nqueens::Error>(())
    /// ```
    pub fn random(mut self, solutions: u64) -> Self {
        self.random = Some(solutions);
        self
    }

    /// Fixes what [`Self::random`] draws, for any threads and kernel. With [`Self::any`] it chooses
    /// the solution, though not uniformly.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Makes [`Self::random`] draw from a finished job of the board. Call it once per ledger,
    /// or with their folder.
    pub fn ledger(mut self, path: impl Into<PathBuf>) -> Self {
        self.ledgers.push(path.into());
        self
    }

    /// Calls `callback` before [`Self::random`] begins its work, with a rough guess at its time.
    pub fn on_cost(mut self, callback: impl Fn(Duration) + Send + Sync + 'static) -> Self {
        self.on_cost = Some(Callback(Arc::new(callback)));
        self
    }

    /// One of some records in the raw notation.
    fn solution<'a>(&self, records: &'a [u8], index: usize) -> Solution<'a> {
        let n = self.board.size() as usize;
        Solution { columns: &records[index * n..][..n], base: self.one_based.into() }
    }

    /// Whether the list is too small to share. A solution takes longer to list than to count.
    fn is_small(&self) -> bool {
        backtrack::tiny_cost(&self.board).is_some_and(|cost| pool::is_small(3.0 * cost))
    }

    fn pool(&self) -> Result<Pool> {
        if self.is_small() {
            Ok(self.options.small_pool()?.at_most(1))
        } else {
            self.options.pool()
        }
    }

    /// Fails if the options do not go together.
    fn allow(&self) -> Result<()> {
        let is_symmetric = self.unique || self.fixed_by.is_some();
        let cause = if self.unique && self.any {
            "any solution need not be the least of its class; choose any or unique"
        } else if self.random.is_some() && (self.any || is_symmetric) {
            "random solutions are drawn from all, so not with any, unique or a turn"
        } else if self.random.is_none() && !self.ledgers.is_empty() {
            "a ledger serves only to draw random solutions"
        } else if self.seed.is_some() && self.random.is_none() && (!self.any || is_symmetric) {
            "a seed serves only for random solutions, or for any solution without a turn"
        } else {
            if self.unique {
                self.board.allow_unique()?;
            }
            return self.fixed_by.map_or(Ok(()), |turn| turn.allow(&self.board));
        };
        Err(Error::invalid(cause))
    }

    /// Calls `visit` with each solution in order until it breaks, and returns the number of calls.
    /// The calls come one at a time, and from worker threads unless the list is small.
    pub fn for_each(
        &self,
        mut visit: impl FnMut(Solution) -> ControlFlow<()> + Send,
    ) -> Result<u64> {
        let (n, mut calls) = (self.board.size(), 0);
        self.stream(&Notation::raw(n), &self.options.stop(), &mut |records, solutions| {
            (0..solutions as usize).try_for_each(|i| {
                calls += 1;
                visit(self.solution(records, i))
            })
        })?;
        Ok(calls)
    }

    /// Writes the solutions as text, and returns their number. Writes are large and are flushed as
    /// solutions are found, so `out` needs no buffer.
    pub fn write(&self, format: Format, mut out: impl Write + Send) -> Result<u64> {
        let notation = Notation::new(format, self.board.size(), self.one_based);
        let mut opening = Some(notation.opening);
        let mut written = Ok(());
        let solutions = self.stream(&notation, &self.options.stop(), &mut |records, _| {
            // Every record starts with a separator, for which the first has the opening.
            let (start, skipped) =
                opening.take().map_or(("", 0), |start| (start, notation.separator.len()));
            written = put(&mut out, start, &records[skipped..]);
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        let end = [opening.unwrap_or_default(), notation.closing].concat();
        let written = written.and_then(|()| put(&mut out, &end, &[]));
        written.map(|()| solutions).map_err(|cause| Error::io("cannot write the list", cause))
    }

    /// All solutions as grids, in the shape that LeetCode's problem 51 asks for. A list that would
    /// take more than half of the free memory is an [`Error::Memory`].
    pub fn boards(&self) -> Result<Vec<Vec<String>>> {
        let n = u64::from(self.board.size());
        let limit = self.limit.unwrap_or(u64::MAX);
        // A list of this size fits anywhere, and is done by the time that the system has answered.
        const MODEST: u64 = 4 << 20;
        let available = LazyLock::new(|| system::FreeMemory::for_workers(system::cpus()).bytes / 2);
        // A vector of strings, each with the allocator's overhead, in a vector that has doubled.
        let bytes = |boards: u64| {
            boards.saturating_mul(64 + n * (24 + (n + 8).next_multiple_of(16).max(32)))
        };
        self.allow()?;
        let allow = |boards| match bytes(boards) {
            needed if needed > MODEST && needed > *available => {
                Err(Error::Memory { needed, available: *available, limit: None })
            }
            _ => Ok(boards as usize),
        };
        if let Some(draws) = self.random {
            allow(draws.min(limit))?;
        } else if !self.board.is_constrained() && !self.any {
            // A class of those that a turn fixes has at most four members.
            let class = if self.unique { 4 } else { 1 };
            let known = match self.fixed_by {
                Some(turn) => published::fixed_by(turn, n as u32).map(|count| count / class),
                None => published::count(&self.board, self.unique),
            };
            allow(known.unwrap_or(u128::MAX).min(limit.into()) as u64)?;
        }
        // Solutions are gathered in their compact form, which is cheap to give up on.
        let (mut columns, mut boards) = (Vec::new(), 0);
        self.for_each(|solution| {
            columns.extend_from_slice(solution.columns);
            boards += 1;
            if allow(boards).is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        let boards = allow(boards)?;
        Ok((0..boards).map(|i| self.solution(&columns, i).grid()).collect())
    }
}

fn put(out: &mut impl Write, start: &str, rest: &[u8]) -> std::io::Result<()> {
    out.write_all(start.as_bytes()).and_then(|()| out.write_all(rest)).and_then(|()| out.flush())
}
