//! The solutions that a turn leaves unchanged, and from them those that differ up to rotation and
//! reflection.

use std::time::Duration;

use super::Counter;
use crate::backtrack::turns::{Turn, Turned};
use crate::engine::pool::Pool;
use crate::engine::runner;
use crate::engine::units::UnitSet;
use crate::engine::work::Work;
use crate::error::{Error, Result};
use crate::job::results::{Count, Run};
use crate::job::{Algorithm, Job, Method, checks, published};
use crate::simd::Kernel;

impl Counter {
    /// Converts a plain count of its board, such as a merged one, to the count up to rotation and
    /// reflection. Of the options, only the threads, time limit, flag and progress apply.
    pub fn unique_from(&self, count: Count) -> Result<Count> {
        count.board.allow_unique()?;
        if count.board != self.request.board {
            return Err(Error::invalid(format!("the count is of another board: {}", count.board)));
        }
        if count.unique { Ok(count) } else { self.convert(count, self.options.pool()?) }
    }

    /// Counts the solutions of an empty board that `turn` leaves unchanged. Of the options, only
    /// the threads, time limit, flag and progress apply.
    pub fn count_fixed_by(&self, turn: Turn) -> Result<Count> {
        if self.request.board.is_constrained() {
            return Err(Error::invalid(
                "turned solutions are counted only on a board without placed queens or blocked squares",
            ));
        }
        Algorithm::Auto.allow(&self.request.board)?;
        self.count_turned(turn, self.options.pool()?)
    }

    fn count_turned(&self, turn: Turn, pool: Pool) -> Result<Count> {
        let (board, mut reporter) = (self.request.board.clone(), self.options.reporter(0.0));
        let (n, work) = (board.size(), Turned::new(board.size(), turn));
        let units = UnitSet::all(work.layout());
        let totals = runner::run(&work, &units, pool, &self.options.stop(), |record| {
            record.iter().for_each(|record| {
                reporter.add(record, record.counts.len() as f64 / units.len() as f64)
            });
            reporter.tick();
            Ok(())
        })?;
        if !totals.is_finished {
            return Err(Error::Stopped);
        }
        let published = match turn {
            Turn::Half => published::HALF_TURN,
            Turn::Quarter => published::QUARTER_TURN,
        };
        let total = totals.sum.cast_unsigned();
        let check = checks::against(
            published.get(n as usize).copied(),
            n,
            (&format!("{turn} solutions"), total),
        )?;
        let job = Job { board, method: Method::Backtrack { split_rows: 0, symmetry: true } };
        let run = Run {
            split_rows: None,
            wall: reporter.clock.elapsed(),
            cpu: totals.busy.iter().sum::<Duration>(),
            busy: totals.busy,
            ..Run::new(&job, Kernel::Portable, pool.threads)
        };
        Ok(Count {
            total,
            board: job.board,
            unique: false,
            fixed_by: Some(turn),
            checks: Vec::from_iter(check),
            run,
        })
    }

    /// Burnside's lemma: the classes number the mean, over the eight symmetries, of the solutions
    /// that each leaves unchanged.
    pub(super) fn convert(&self, mut count: Count, pool: Pool) -> Result<Count> {
        let n = count.board.size();
        if count.fixed_by.is_some() {
            return Err(Error::invalid("only a count of all solutions can be made unique"));
        } else if n >= 2 {
            let mut unchanged = count.total;
            for (turn, symmetries) in [(Turn::Quarter, 2), (Turn::Half, 1)] {
                let turned = self.count_turned(turn, pool)?;
                unchanged += symmetries * turned.total;
                count.checks.extend(turned.checks);
                count.run.cpu += turned.run.cpu;
                count.run.wall += turned.run.wall;
            }
            if !unchanged.is_multiple_of(8) {
                return Err(Error::Mismatch(format!(
                    "mismatch: {} solutions for n = {n} do not fall into classes",
                    count.total
                )));
            }
            count.total = unchanged / 8;
        }
        count.checks.extend(checks::against(
            published::count(&count.board, true),
            n,
            ("unique solutions", count.total),
        )?);
        Ok(Count { unique: true, ..count })
    }
}
