//! Counting many boards: small ones side by side, and each large one on all threads.

use std::sync::Arc;
use std::time::Duration;

use super::session::Session;
use super::{Counter, Outcome};
use crate::board::Board;
use crate::engine::ahead::Ahead;
use crate::engine::options::RunOptions;
use crate::engine::stop::Stop;
use crate::error::{Error, Result};
use crate::job::results::Count;

/// A board is small if it is modelled to take no longer than this on one thread. With many more,
/// starting 64 threads for it costs little.
const SMALL: f64 = 30e-3;
/// A model can be far too low, so one thread gives a board up after this long.
const PATIENCE: Duration = Duration::from_millis(250);
/// A larger empty board is never small, and planning it could take gigabytes.
const LARGEST_EMPTY: u32 = 17;

/// The options of a row of counts, and the time limit that they share.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub options: Counter,
    stop: Arc<Stop>,
}

impl Counter {
    /// Counts each board with the options of this counter, and gives the results in order. Small
    /// boards run side by side, and a large one gets all threads. It takes boards a little ahead of
    /// need, and its memory does not grow with their number.
    ///
    /// The time limit covers them all, from now. A board that reaches
    /// [its own](Self::time_limit_per_board) is an [`Error::TimedOut`], and the others go on.
    ///
    /// ```
    /// use nqueens::{Board, Counter};
    ///
    /// let boards = (4..=8).map(|n| Board::new(n).unwrap());
    /// let counts = Counter::default().count_each(boards).map(|count| count.map(|it| it.total));
    /// assert_eq!(counts.collect::<Result<Vec<_>, _>>()?, [2, 10, 4, 40, 92]);
    /// # Ok::<(), nqueens::Error>(())
    /// ```
    pub fn count_each<I: IntoIterator<Item = Board>>(
        &self,
        boards: I,
    ) -> impl Iterator<Item = Result<Count>> + use<I> {
        let row = Arc::new(Row::new(self));
        let (threads, shared) = (self.options.threads, Arc::clone(&row));
        let boards = boards.into_iter().map(move |board| (board, Arc::clone(&shared)));
        let attempt = |(board, row): (Board, Arc<Row>)| row.counter(board).count_if_small();
        Ahead::new(boards, threads, attempt).map(move |attempt| {
            let count = attempt.unwrap_or_else(|board| row.counter(board).count());
            count.map_err(|error| row.explain(error))
        })
    }

    /// Counts on this thread alone, or gives the board back if that is too large.
    pub(crate) fn count_if_small(mut self) -> Result<Result<Count>, Board> {
        let is_large = self.board.size() > LARGEST_EMPTY && !self.board.is_constrained();
        if is_large || self.ledger.is_some() || !self.skip.is_empty() || self.is_experiment() {
            return Err(self.board);
        }
        let limit = self.options.time_limit.filter(|&limit| limit <= PATIENCE);
        let time_limit = limit.or(Some(PATIENCE));
        self.options = RunOptions { time_limit, is_alone: true, on_progress: None, ..self.options };
        let small = Session::open(&self, self.portion()).map(|session| {
            (session.task.left.cost(session.task.plan.layout()) <= SMALL).then_some(session)
        });
        match small.transpose().map(|session| session?.run()) {
            Some(Ok(Outcome::Total(count))) => Ok(Ok(count)),
            Some(Err(error)) if limit.is_some() || !matches!(error, Error::Stopped) => {
                Ok(Err(error))
            }
            _ => Err(self.board),
        }
    }
}

impl Row {
    /// Its time limit runs from now.
    pub fn new(options: &Counter) -> Self {
        Self { options: options.clone(), stop: options.options.stop().into() }
    }

    /// The counter of a board that begins now.
    pub fn counter(&self, board: Board) -> Counter {
        self.begin(Counter { board, ..self.options.clone() })
    }

    /// Gives a counter the time that it has if it begins now.
    pub fn begin(&self, mut counter: Counter) -> Counter {
        let limits = self.stop.time_left().into_iter().chain(self.options.limit_per_board);
        counter.options.time_limit = limits.min();
        counter
    }

    pub fn stop(&self) -> &Stop {
        &self.stop
    }

    /// Tells a board's own time limit from a stop of them all.
    pub fn explain(&self, error: Error) -> Error {
        let is_own = self.options.limit_per_board.is_some() && self.stop.check_clock().is_ok();
        if is_own && matches!(error, Error::Stopped) { Error::TimedOut } else { error }
    }
}
