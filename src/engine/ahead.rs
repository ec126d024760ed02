//! Runs many small jobs side by side, a little ahead of need, and gives their results in order.

use std::collections::VecDeque;
use std::iter::Fuse;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::pool::{self, Pool};
use crate::system;

/// Waking a worker takes longer than the smallest jobs do, so they go in chunks of about this long.
const CHUNK_TIME: Duration = Duration::from_millis(1);
const LONGEST_CHUNK: usize = 64;
/// How many chunks are in hand for each worker. They keep it busy while an earlier one is slow.
const WINDOW: usize = 4;

/// The results of `work` on each item. Items are taken on the calling thread, and its memory does
/// not grow with their number.
pub(crate) struct Ahead<I: Iterator, R> {
    items: Fuse<I>,
    work: fn(I::Item) -> R,
    threads: Option<usize>,
    /// The time of the jobs that the calling thread has run, until that is too much to be small.
    spent: Option<Duration>,
    workers: Option<ThreadPool>,
    chunk_len: usize,
    /// The results of each chunk in hand, with the time that they took.
    chunks: VecDeque<Receiver<(Vec<R>, Duration)>>,
    ready: std::vec::IntoIter<R>,
    /// Workers give up once this is dropped.
    wanted: Arc<()>,
}

impl<I: Iterator<Item: Send + 'static>, R: Send + 'static> Ahead<I, R> {
    pub fn new(items: I, threads: Option<usize>, work: fn(I::Item) -> R) -> Self {
        let (chunks, ready, wanted) = Default::default();
        let (items, spent) = (items.fuse(), Some(Duration::ZERO));
        Self { items, work, threads, spent, workers: None, chunk_len: 1, chunks, ready, wanted }
    }

    /// If there is one thread, or no other can start, the calling thread goes on alone.
    fn start_workers(&self) -> Option<ThreadPool> {
        // Workers beyond the CPUs would only wait for their turn.
        let pool = Pool::new(self.threads).ok()?.at_most(system::cpus() as u64);
        // A chunk that panics sends no results, which the calling thread then notices.
        let builder = ThreadPoolBuilder::new().num_threads(pool.threads).panic_handler(drop);
        (pool.threads > 1).then(|| pool.build(builder).ok())?
    }

    fn next_on_caller(&mut self) -> Option<R> {
        let (item, began) = (self.items.next()?, Instant::now());
        let result = (self.work)(item);
        self.spent.iter_mut().for_each(|spent| *spent += began.elapsed());
        Some(result)
    }
}

impl<I: Iterator<Item: Send + 'static>, R: Send + 'static> Iterator for Ahead<I, R> {
    type Item = R;

    fn next(&mut self) -> Option<R> {
        if let Some(result) = self.ready.next() {
            return Some(result);
        } else if self.spent.take_if(|spent| !pool::is_small(spent.as_secs_f64())).is_some() {
            self.workers = self.start_workers();
        }
        let Some(workers) = &self.workers else { return self.next_on_caller() };
        while self.chunks.len() < WINDOW * workers.current_num_threads() {
            let chunk = Vec::from_iter(self.items.by_ref().take(self.chunk_len));
            if chunk.is_empty() {
                break;
            }
            let ((sender, results), work) = (sync_channel(1), self.work);
            let wanted = Arc::downgrade(&self.wanted);
            workers.spawn(move || {
                let began = Instant::now();
                let chunk = chunk.into_iter().take_while(|_| wanted.strong_count() > 0);
                let _ = sender.send((chunk.map(work).collect(), began.elapsed()));
            });
            self.chunks.push_back(results);
        }
        let (results, time) = self.chunks.pop_front()?.recv().expect("no worker has panicked");
        let fitting = CHUNK_TIME.div_duration_f64(time) * results.len() as f64;
        self.chunk_len = (fitting as usize).clamp(1, LONGEST_CHUNK.min(2 * self.chunk_len));
        self.ready = results.into_iter();
        self.ready.next()
    }
}
