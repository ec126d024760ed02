//! Counting: the builder and its results.

mod assignment;
mod card;
pub(crate) mod each;
pub(crate) mod experiments;
pub(crate) mod gpu;
mod self_audit;
pub(crate) mod self_test;
pub(crate) mod session;
mod symmetric;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::board::Board;
use crate::color_split::fillers::Filler;
use crate::engine::options::{Callback, RunOptions};
use crate::engine::pool::{self, Pool};
use crate::engine::progress::Progress;
use crate::engine::schedule::Schedule;
use crate::engine::units::UnitSet;
use crate::engine::work::Room;
use crate::error::{Error, Result};
use crate::job::Algorithm;
use crate::job::plan::Plan;
use crate::job::request::Request;
use crate::job::results::{Count, Run};
use crate::job::shard::{Deal, Shard};
use crate::ledger::files::holds_no_work;
use crate::ledger::format::Header;
use crate::ledger::read::{Found, Ledger};
use crate::ledger::scan::Reading;
use crate::simd::{Isa, Kernel};
use crate::system;

/// Counts the solutions of a board.
///
/// ```
/// use nqueens::{Algorithm, Board, Counter};
///
/// let counter = Counter::new(Board::new(12)?).threads(2).algorithm(Algorithm::Backtrack);
/// assert_eq!(counter.count()?.total, 14200);
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Counter {
    pub(crate) board: Board,
    pub(crate) request: Request,
    kernel: Kernel,
    filler: Option<Filler>,
    gpu: Option<Arc<card::Choice>>,
    /// Whether the GPU gets every piece, and each is checked.
    is_gpu_on_trial: bool,
    memory: Option<u64>,
    pin: bool,
    schedule: Schedule,
    timeline: bool,
    seed: Option<u64>,
    pub(crate) ledger: Option<PathBuf>,
    pub(crate) shard: Option<Shard>,
    deal: Option<Deal>,
    pub(crate) skip: Vec<PathBuf>,
    self_audit: Option<f64>,
    assumed_run: Option<Duration>,
    limit_per_board: Option<Duration>,
    pub(crate) options: RunOptions,
    /// What its batch has read already.
    pub(crate) found: Arc<Found>,
    on_warning: Option<OnWarning>,
}

type OnWarning = Callback<Arc<dyn Fn(&str) + Send + Sync>>;

/// How a run that finished its work ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// The whole job is done.
    Total(Count),
    /// One shard is done. [`Ledgers::merge`](crate::Ledgers::merge) adds shards up.
    Shard(Shard, Run),
}

impl Counter {
    /// A counter with default settings, which are the fastest.
    pub fn new(board: Board) -> Self {
        Self { board, ..Self::default() }
    }

    /// A counter that goes on with the board, the job and the shard of a ledger. It is `unique` if
    /// all the ledger's runs were. [`Batch::resume_ledgers`](crate::Batch::resume_ledgers) answers
    /// every question of a ledger whose runs differ in that.
    pub fn resume(ledger: impl Into<PathBuf>) -> Result<Self> {
        let (path, options) = (ledger.into(), RunOptions::default());
        let stored = Ledger::open(&path, &Found::new(), &mut Reading::new(&options, 0))?;
        let stored = stored.ok_or_else(|| Error::invalid(holds_no_work(&path)))?;
        let Header { job, shard, .. } = stored.header();
        let counter = Self::new(job.board.clone()).shard(*shard).ledger(&path);
        let counter = counter.unique(stored.asked().into_iter().eq([true]));
        Ok(Self { found: Found::from([(path, stored)]).into(), ..counter })
    }

    /// The board that was given.
    pub fn board(&self) -> &Board {
        &self.board
    }

    /// Says for a log what a run would count, and where: the board, shard, host and ledger.
    pub fn description(&self) -> String {
        let mut text = self.board.to_string();
        let shard = self.shard.filter(|&shard| shard != Shard::WHOLE);
        text.extend(shard.map(|shard| format!(", shard {shard}")));
        text += &format!(", on {}", system::host_name());
        text.extend(self.ledger.as_ref().map(|path| format!(", with ledger {}", path.display())));
        text
    }

    /// The part of the job that it runs, if that was set.
    pub fn own_shard(&self) -> Option<Shard> {
        self.shard
    }

    /// Whether it counts a solution and its rotations and reflections as one.
    pub fn is_unique(&self) -> bool {
        self.request.unique
    }

    /// How many worker threads to use, in a pool of their own. The default is one for each CPU that
    /// the process may use. Work that is too small to share runs on the calling thread.
    pub fn threads(mut self, threads: usize) -> Self {
        self.options.threads = Some(threads);
        self
    }

    /// Stops the work after this long.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.options.time_limit = Some(limit);
        self
    }

    /// Gives up on a board after this long, in [`Self::count_each`] or a [`Batch`](crate::Batch),
    /// and goes on with the next.
    pub fn time_limit_per_board(mut self, limit: Duration) -> Self {
        self.limit_per_board = Some(limit);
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

    /// Chooses the algorithm.
    pub fn algorithm(mut self, algorithm: Algorithm) -> Self {
        self.request.algorithm = algorithm;
        self
    }

    /// Chooses the kernel. One that the CPU lacks is an error.
    pub fn kernel(mut self, kernel: Kernel) -> Self {
        self.kernel = kernel;
        self
    }

    /// Makes the color split use this filler wherever it can. It is for tests and benchmarks, and
    /// may change in any release.
    #[doc(hidden)]
    pub fn filler(mut self, filler: Filler) -> Self {
        self.filler = Some(filler);
        self
    }

    /// Backtracks, with a subtree for each placement of this many rows. For the sparse search, it
    /// is the number of branchings above a subtree.
    pub fn split_rows(mut self, rows: u32) -> Self {
        self.request.split_rows = Some(rows);
        self
    }

    /// With `false`, backtracks without halving the work by mirror symmetry.
    pub fn symmetry(mut self, symmetry: bool) -> Self {
        self.request.symmetry = Some(symmetry);
        self
    }

    /// Counts a solution and its rotations and reflections as one. The board must be empty.
    pub fn unique(mut self, unique: bool) -> Self {
        self.request.unique = unique;
        self
    }

    /// Fits the work in this many bytes. The default is half of what the machine has free, unless
    /// the count needs more, within the process's cgroups and limits.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.memory = Some(bytes);
        self
    }

    /// Pins workers to distinct CPUs, physical cores first. Where that cannot be done, as
    /// anywhere but on Linux, it gives a warning.
    pub fn pin(mut self, pin: bool) -> Self {
        self.pin = pin;
        self
    }

    /// Chooses how units are given to workers. The default is the fastest; the others are for
    /// experiments.
    pub fn schedule(mut self, schedule: Schedule) -> Self {
        self.schedule = schedule;
        self
    }

    /// Records when each worker ran each task, in [`Run::timeline`].
    pub fn timeline(mut self, timeline: bool) -> Self {
        self.timeline = timeline;
        self
    }

    /// Fixes the samples that [`Self::estimate`] and a run's own audit draw. How many they take
    /// depends on the machine.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Runs only one part of the job. It needs a ledger, and [`Self::run`].
    pub fn shard(mut self, shard: Shard) -> Self {
        self.shard = Some(shard);
        self
    }

    /// Chooses how units are dealt to a new shard. By default it follows the ledgers that it skips,
    /// or else the job's other ledgers in its folder, or else takes blocks.
    pub fn deal(mut self, deal: Deal) -> Self {
        self.deal = Some(deal);
        self
    }

    /// The share of its CPU time, from 0 to 1, that a run of over a minute spends on recounting
    /// random units by the audit's method. The default is 0.01. A unit that differs is an
    /// [`Error::Mismatch`].
    pub fn self_audit(mut self, share: f64) -> Self {
        self.self_audit = Some(share);
        self
    }

    /// Makes [`Self::estimate`] assume a count that is stopped and resumed after this long. Short
    /// runs take smaller blocks, which are slower.
    pub fn assume_runs_of(mut self, length: Duration) -> Self {
        self.assumed_run = Some(length);
        self
    }

    /// Calls `callback` up to ten times a second while ledgers are being read, if that takes a
    /// while.
    pub fn on_reading(mut self, callback: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.options.on_reading = Some(Callback(Arc::new(callback)));
        self
    }

    /// The algorithm that the size and the options leave, or `Auto` if costs will decide.
    pub fn implied_algorithm(&self) -> Algorithm {
        self.request.implied_algorithm(&self.board)
    }

    /// Records finished work in this file, and resumes from it. The file must be of this board;
    /// whatever of the method was not set here comes from it.
    pub fn ledger(mut self, path: impl Into<PathBuf>) -> Self {
        self.ledger = Some(path.into());
        self
    }

    /// Leaves out the units that another ledger of the job has finished. Call it once per ledger.
    pub fn skip(mut self, ledger: impl Into<PathBuf>) -> Self {
        self.skip.push(ledger.into());
        self
    }

    /// Calls `callback` with anything a person should know, such as a damaged line in a ledger.
    pub fn on_warning(mut self, callback: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.on_warning = Some(Callback(Arc::new(callback)));
        self
    }

    fn audit_share(&self) -> Result<f64> {
        match self.self_audit.unwrap_or(self_audit::DEFAULT_SHARE) {
            share @ 0.0..=1.0 => Ok(share),
            share => Err(Error::invalid(format!("{share} is no share; choose from 0 to 1"))),
        }
    }

    /// The kernel and the workers.
    fn resolve(&self) -> Result<(Isa, Pool)> {
        Ok((Isa::new(self.kernel)?, self.tuned(self.options.pool()?)))
    }

    fn is_experiment(&self) -> bool {
        self.timeline || self.tuned(Pool::caller()).is_experiment()
    }

    fn tuned(&self, pool: Pool) -> Pool {
        Pool { pin: self.pin, schedule: self.schedule, ..pool }
    }

    /// What a run of `todo` may use on this machine. Small work fits anywhere, and would be done by
    /// the time that the system had answered.
    fn room<'a>(&self, plan: &Plan, todo: &'a UnitSet, pool: Pool) -> Room<'a> {
        let free = if pool.is_caller || pool::is_small(todo.cost(plan.layout())) {
            system::FreeMemory::UNKNOWN
        } else {
            // No more workers start than there are units.
            system::FreeMemory::for_workers(pool.at_most(todo.len()).threads)
        };
        Room {
            todo,
            threads: pool.threads,
            bytes: self.memory.map_or(free.bytes, |bytes| bytes.min(free.in_limits)),
            fair_bytes: self.memory.map_or(free.fair_share, |bytes| bytes.min(free.in_limits)),
            time_limit: self.options.time_limit,
            has_one_queue: self.schedule == Schedule::Dynamic,
            more_cores: 0.0,
        }
    }

    /// As [`Self::room`], with fewer threads if nobody chose their number and the memory holds no
    /// more.
    fn room_for<'a>(&self, plan: &Plan, todo: &'a UnitSet, pool: Pool) -> Room<'a> {
        let room = |threads| self.room(plan, todo, Pool { threads, ..pool });
        let fits = |room: &Room| plan.least_bytes(todo, room.threads) <= room.bytes;
        let all = room(pool.threads);
        if self.options.threads.is_some() || fits(&all) {
            return all;
        }
        // If not even one thread fits, the error should say what one needs.
        let threads = Vec::from_iter(1..pool.threads).partition_point(|&it| fits(&room(it)));
        if threads > 0 {
            let cpus = pool.threads;
            self.warn(&format!(
                "the memory is enough for only {threads} of {cpus} threads, so no more are used"
            ));
        }
        room(threads.max(1))
    }

    /// The plan for a run in this room, and its expected peak of memory.
    fn fit(&self, plan: Plan, room: Room) -> Result<(Plan, u64)> {
        let (plan, needed) = plan.fitted(room, self.filler);
        if needed > room.bytes {
            let limit = system::FreeMemory::for_workers(room.threads).limit_against(needed);
            return Err(Error::Memory { needed, available: room.bytes, limit });
        } else if plan.is_cramped() {
            let bytes = bytesize::ByteSize(room.fair_bytes);
            let threads = room.threads;
            self.warn(&format!("{bytes} of memory is too little for the popcount filler on {threads} threads, so the count is slower"));
        }
        Ok((plan, needed))
    }

    pub(crate) fn warn(&self, warning: &str) {
        if let Some(Callback(warn)) = &self.on_warning {
            warn(warning);
        }
    }
}
