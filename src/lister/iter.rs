//! Solutions as an iterator.

use std::ops::ControlFlow::{self, Break, Continue};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::mpsc::{IntoIter, sync_channel};
use std::thread::JoinHandle;

use itertools::{FlattenOk, Itertools};

use super::Lister;
use super::solution::OwnedSolution;
use crate::board::notation::Notation;
use crate::engine::stop::Stop;
use crate::error::{Error, Result};

type Batch = Vec<OwnedSolution>;

/// The solutions of a [`Lister`], in order. Workers find them a little ahead of need, and stop when
/// this is dropped. If the list cannot be finished, the last item is the error.
#[derive(Debug)]
pub struct Solutions {
    items: FlattenOk<IntoIter<Result<Batch>>, Batch, Error>,
    /// `None` after the end.
    thread: Option<JoinHandle<()>>,
    stop: Arc<Stop>,
}

impl Lister {
    /// The solutions one by one. [`Self::for_each`] is faster, since it copies none.
    ///
    /// ```
    /// use nqueens::{Board, Lister};
    ///
    /// let first_two = Lister::new(Board::new(20)?).iter().take(2).collect::<Result<Vec<_>, _>>()?;
    /// assert!(first_two[0].columns().take(3).eq([0, 2, 4]));
    /// # Ok::<(), nqueens::Error>(())
    /// ```
    pub fn iter(&self) -> Solutions {
        let stop = Arc::new(self.options.stop());
        let (sender, batches) = sync_channel(1);
        let thread = if self.is_small() && self.random.is_none() {
            // It is made here and now, as one batch.
            let mut all = Vec::new();
            let ended = self.in_batches(&stop, &mut |batch| {
                all.extend(batch);
                Continue(())
            });
            let _ = sender.send(ended.map(|_| all));
            None
        } else {
            let (lister, stop, failures) = (self.clone(), Arc::clone(&stop), sender.clone());
            let list = move || {
                let send = &mut |batch| sender.send(Ok(batch)).map_or(Break(()), Continue);
                let _ = lister.in_batches(&stop, send).map_err(|error| sender.send(Err(error)));
            };
            let thread = std::thread::Builder::new().spawn(list);
            thread
                .map_err(|cause| failures.send(Err(Error::io("cannot start a thread", cause))))
                .ok()
        };
        Solutions { items: batches.into_iter().flatten_ok(), thread, stop }
    }

    fn in_batches(
        &self,
        stop: &Stop,
        take: &mut (dyn FnMut(Batch) -> ControlFlow<()> + Send),
    ) -> Result<u64> {
        self.stream(&Notation::raw(self.board.size()), stop, &mut |records, len| {
            take((0..len as usize).map(|i| self.solution(records, i).into()).collect())
        })
    }
}

impl Iterator for Solutions {
    type Item = Result<OwnedSolution>;

    fn next(&mut self) -> Option<Self::Item> {
        // A panic of the workers goes on here, at the end of their list.
        self.items.next().or_else(|| resume_unwind(self.thread.take()?.join().err()?))
    }
}

impl Drop for Solutions {
    fn drop(&mut self) {
        self.stop.raise();
        self.items.by_ref().for_each(drop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
