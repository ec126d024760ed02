//! Solutions as an iterator.

use std::ops::ControlFlow::{Break, Continue};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::mpsc::{IntoIter, sync_channel};
use std::thread::JoinHandle;

use itertools::{FlattenOk, Itertools};

use super::Lister;
use super::solution::{OwnedSolution, Solution};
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
        let lister = self.clone();
        let stop = Arc::new(self.options.stop());
        let n = self.board.size() as usize;
        let (sender, batches) = sync_channel(1);
        let (workers_stop, failures) = (Arc::clone(&stop), sender.clone());
        let list = move || {
            let ended =
                lister.stream(&Notation::raw(n as u32), &workers_stop, &mut |records, len| {
                    let batch = (0..len as usize).map(|i| Solution(&records[i * n..][..n]).into());
                    sender.send(Ok(batch.collect())).map_or(Break(()), Continue)
                });
            let _ = ended.map_err(|error| sender.send(Err(error)));
        };
        let thread = std::thread::Builder::new().spawn(list);
        let thread =
            thread.map_err(|cause| failures.send(Err(Error::io("cannot start a thread", cause))));
        Solutions { items: batches.into_iter().flatten_ok(), thread: thread.ok(), stop }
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
