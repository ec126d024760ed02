//! The solutions that a turn leaves unchanged, and from them those that differ up to rotation and
//! reflection.

use super::Counter;
use super::session::Preview;
use crate::backtrack;
use crate::backtrack::turns::{Turn, Turned};
use crate::engine::runner;
use crate::engine::stop::Stop;
use crate::engine::units::UnitSet;
use crate::engine::work::Work;
use crate::error::{Error, Result};
use crate::job::plan::base_bytes;
use crate::job::results::{Count, Run};
use crate::job::{Algorithm, Method, checks, published};
use crate::simd::Kernel;

impl Counter {
    /// Converts a plain count of its board, such as a merged one, to the count up to rotation and
    /// reflection. Of the options, only the threads, time limit, flag and progress apply.
    pub fn unique_from(&self, count: Count) -> Result<Count> {
        count.board.allow_unique()?;
        if count.board != self.board {
            return Err(Error::invalid(format!("the count is of another board: {}", count.board)));
        }
        if count.unique { Ok(count) } else { self.convert(count, &self.options.stop()) }
    }

    /// Counts the solutions of an empty board that `turn` leaves unchanged. Of the options, only
    /// `unique`, the threads, time limit, flag and progress apply.
    pub fn count_fixed_by(&self, turn: Turn) -> Result<Count> {
        turn.allow(&self.board)?;
        let stop = &self.options.stop();
        let count = self.count_turned(turn, stop)?;
        // Symmetries that differ only by the turn act alike on these solutions, and count as one.
        let (symmetries, others) = match turn {
            Turn::Half => (4, &[(Turn::Quarter, 1)][..]),
            Turn::Quarter => (2, &[][..]),
        };
        if self.request.unique { self.classes(count, symmetries, others, stop) } else { Ok(count) }
    }

    /// As [`Self::preview`], for [`Self::count_fixed_by`].
    pub fn preview_fixed_by(&self, turn: Turn) -> Result<Preview> {
        turn.allow(&self.board)?;
        let threads = self.options.pool()?.threads;
        Ok(Preview {
            algorithm: Algorithm::Backtrack,
            kernel: Kernel::Portable,
            gpu: None,
            threads,
            memory: base_bytes(threads) + Turned::new(self.board.size(), turn).bytes(),
            fillers: Vec::new(),
            saving: None,
        })
    }

    fn count_turned(&self, turn: Turn, stop: &Stop) -> Result<Count> {
        let (board, n) = (self.board.clone(), self.board.size());
        let is_tiny = backtrack::tiny_cost(&board).is_some();
        let pool = if is_tiny { self.options.small_pool()? } else { self.options.pool()? };
        let mut reporter = self.options.reporter(0.0);
        let work = Turned::new(n, turn);
        let (layout, units) = (work.layout(), UnitSet::all(work.layout()));
        let cost = units.cost(layout);
        let totals = runner::run(&work, &units, pool, stop, &mut |record| {
            reporter.add(record.as_ref(), layout, cost);
            Ok(())
        })?;
        if !totals.is_finished {
            return Err(Error::Stopped);
        }
        let total = totals.sum.cast_unsigned();
        let what = format!("{turn} solutions");
        let checks =
            Vec::from_iter(checks::against(published::fixed_by(turn, n), n, &what, total)?);
        let method = Method { algorithm: Algorithm::Backtrack, split_rows: None, symmetry: true };
        let run = Run {
            wall: reporter.clock.elapsed(),
            cpu: totals.busy.iter().sum(),
            busy: totals.busy,
            ..Run::new(method, Kernel::Portable, pool.threads)
        };
        Ok(Count { total, board, unique: false, fixed_by: Some(turn), checks, run })
    }

    pub(super) fn convert(&self, count: Count, stop: &Stop) -> Result<Count> {
        if count.fixed_by.is_some() {
            return Err(Error::invalid("only a count of all solutions can be made unique"));
        }
        let mut count = self.classes(count, 8, &[(Turn::Quarter, 2), (Turn::Half, 1)], stop)?;
        let published = published::count(&count.board, true);
        let n = count.board.size();
        count.checks.extend(checks::against(published, n, "unique solutions", count.total)?);
        Ok(count)
    }

    /// Burnside's lemma: the classes number the mean, over the symmetries, of the solutions that
    /// each leaves unchanged. `turns` say how many of the symmetries each turn is.
    fn classes(
        &self,
        mut count: Count,
        symmetries: u128,
        turns: &[(Turn, u128)],
        stop: &Stop,
    ) -> Result<Count> {
        let (n, mut unchanged) = (count.board.size(), count.total);
        if n < 2 {
            return Ok(Count { unique: true, ..count });
        }
        for &(turn, times) in turns {
            let turned = self.count_turned(turn, stop)?;
            unchanged += times * turned.total;
            count.checks.extend(turned.checks);
            count.run.cpu += turned.run.cpu;
            count.run.wall += turned.run.wall;
        }
        if !unchanged.is_multiple_of(symmetries) {
            let cause = format!("{} solutions for n = {n} do not fall into classes", count.total);
            return Err(Error::Mismatch(format!("mismatch: {cause}")));
        }
        Ok(Count { total: unchanged / symmetries, unique: true, ..count })
    }
}
