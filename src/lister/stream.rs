//! The workers of a listing: they take batches, solve them, and render the solutions.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::Lister;
use super::order::{Chunk, InOrder};
use super::source::{Listing, Source};
use crate::backtrack::list::MAX_BATCH;
use crate::backtrack::turns::list::Tops;
use crate::board::notation::Notation;
use crate::board::open::OpenSquares;
use crate::board::symmetry::is_least_of_class;
use crate::engine::stop::{Stop, Stopped};
use crate::error::{Error, Result};
use crate::simd::Isa;
use crate::system;

/// All the output that may wait in memory.
const BUFFER_BYTES: usize = 48 << 20;
/// Finished tasks that may wait for their turn, per thread.
const WINDOW: usize = 4;
/// A worker sizes its batches to take about this long.
const TASK_TIME: Duration = Duration::from_millis(1);

impl Lister {
    /// Gives `sink` the solutions in order, as records in `notation`, until it breaks. Returns how
    /// many it was given.
    pub(super) fn stream(
        &self,
        notation: &Notation,
        stop: &Stop,
        sink: &mut (dyn FnMut(&[u8], u64) -> ControlFlow<()> + Send),
    ) -> Result<u64> {
        let isa = Isa::new(self.kernel)?;
        let pool = self.pool()?;
        self.allow()?;
        let limit = self.limit.unwrap_or(u64::MAX).min(if self.any { 1 } else { u64::MAX });
        if limit == 0 {
            return Ok(0);
        } else if let Some(draws) = self.random {
            return if draws == 0 {
                Ok(0)
            } else {
                self.draw(draws.min(limit), notation, stop, sink)
            };
        }
        let open = OpenSquares::of(&self.board);
        // Of a small board, the first solution comes as soon as any.
        if self.any && self.fixed_by.is_none() && (!pool.is_caller || self.seed.is_some()) {
            let Some(columns) = self.find_any(&open, isa, pool, stop)? else { return Ok(0) };
            let mut record = Vec::new();
            notation.append(&columns[..open.size() as usize], &mut record);
            let _ = sink(&record, 1);
            return Ok(1);
        }
        // Workers beyond the CPUs only wait for their turn.
        let pool = if pool.is_caller { pool } else { pool.at_most(4 * system::cpus() as u64) };
        let source = match self.fixed_by {
            Some(turn) => Source::Turned(Tops::new(open.size(), turn)),
            None => Source::new(&self.board, &open, self.unique, pool.is_caller, isa),
        };
        let source = Mutex::new((0, source));
        let (listed, mut has_enough) = (AtomicU64::new(0), false);
        let limited = |chunk: &Chunk| {
            let solutions = chunk.solutions.min(limit - listed.load(Relaxed));
            let flow = sink(&chunk.bytes[..solutions as usize * notation.len], solutions);
            has_enough =
                listed.fetch_add(solutions, Relaxed) + solutions == limit || flow.is_break();
            if has_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let output = InOrder::new(limited, (WINDOW * pool.threads) as u64, stop);
        let chunk_bytes = (BUFFER_BYTES / (2 * (WINDOW + 1) * pool.threads)).min(2 << 20);

        let work = || -> Result<(), Stopped> {
            let (mut listing, mut batch_len) = (
                Listing { open: &open, isa, solver: None },
                if pool.is_caller && limit > 1 { MAX_BATCH } else { 1 },
            );
            loop {
                let (task, batch) = {
                    let (tasks, source) = &mut *source.lock().map_err(|_| Stopped)?;
                    let Some(batch) = source.take(batch_len, &listing, stop)? else {
                        return Ok(());
                    };
                    *tasks += 1;
                    (*tasks - 1, batch)
                };
                let (began, mut chunk) = (Instant::now(), Chunk::default());
                listing.solve(&batch, stop, |columns| {
                    if !self.unique || is_least_of_class(columns) {
                        notation.append(columns, &mut chunk.bytes);
                        chunk.solutions += 1;
                    }
                    if chunk.bytes.len() >= chunk_bytes {
                        output.put_part(task, &std::mem::take(&mut chunk))?;
                    }
                    Ok(())
                })?;
                let is_small = began.elapsed() < TASK_TIME && chunk.bytes.len() < chunk_bytes / 4;
                let longer = (batch_len + 1 + batch_len / 4).min(MAX_BATCH);
                batch_len = if is_small { longer } else { batch_len.div_ceil(2) };
                output.put_last(task, chunk)?;
            }
        };
        let finished = AtomicUsize::new(0);
        let mut reporter = self.options.reporter(0.0);
        let worker = |_, _: &Sender<()>| {
            if work().is_ok() {
                finished.fetch_add(1, Relaxed);
            }
        };
        pool.run(stop, &worker, &mut |_| {
            let taken = source.try_lock().map_or(reporter.done, |source| source.1.share_taken());
            reporter.reach(taken.max(listed.load(Relaxed) as f64 / limit as f64));
            Ok(())
        })?;
        drop(output);
        if !has_enough && finished.into_inner() < pool.threads {
            return Err(Error::Stopped);
        }
        reporter.finish();
        Ok(listed.into_inner())
    }
}
