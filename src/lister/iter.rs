//! Solutions as an iterator.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::JoinHandle;
use std::vec;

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
    in_hand: vec::IntoIter<OwnedSolution>,
    /// `None` after the end.
    workers: Option<(Receiver<Batch>, JoinHandle<Result<u64>>)>,
    /// The last item, if it is an error.
    failure: Option<Error>,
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
        let workers_stop = Arc::clone(&stop);
        let thread = std::thread::Builder::new().spawn(move || {
            lister.stream(&Notation::raw(n as u32), &workers_stop, &mut |records, solutions| {
                let batch =
                    (0..solutions as usize).map(|i| Solution(&records[i * n..][..n]).into());
                sender.send(batch.collect()).map_or(ControlFlow::Break(()), ControlFlow::Continue)
            })
        });
        let (workers, failure) = match thread {
            Ok(thread) => (Some((batches, thread)), None),
            Err(cause) => (None, Some(Error::io("cannot start a thread", cause))),
        };
        Solutions { in_hand: vec::IntoIter::default(), workers, failure, stop }
    }
}

impl Iterator for Solutions {
    type Item = Result<OwnedSolution>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.in_hand.len() == 0
            && let Some((batches, _)) = &self.workers
        {
            match batches.recv() {
                Ok(batch) => self.in_hand = batch.into_iter(),
                Err(_) => {
                    let ended = self.workers.take()?.1.join();
                    self.failure =
                        ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).err();
                }
            }
        }
        self.in_hand.next().map(Ok).or_else(|| self.failure.take().map(Err))
    }
}

impl Drop for Solutions {
    fn drop(&mut self) {
        self.stop.raise();
        if let Some((batches, thread)) = self.workers.take() {
            drop(batches);
            let _ = thread.join();
        }
    }
}
