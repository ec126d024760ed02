//! From all solutions to those that differ up to rotation and reflection.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use crate::backtrack::turns::{HalfTurn, quarter_turn};
use crate::engine::pool::Pool;
use crate::engine::runner;
use crate::engine::stop::Stop;
use crate::engine::units::UnitSet;
use crate::engine::work::Work;
use crate::error::{Error, Result};
use crate::job::published;
use crate::job::results::Count;

impl Count {
    /// Converts a plain count, such as a merged one, to the count up to rotation and reflection.
    /// It stops soon after `cancel` is set.
    pub fn into_unique(self, cancel: Option<Arc<AtomicBool>>) -> Result<Self> {
        self.board.allow_unique()?;
        if self.unique { Ok(self) } else { self.convert(Pool::new(None)?, &Stop::new(cancel)) }
    }

    /// Burnside's lemma: the classes number the mean, over the eight symmetries, of the solutions
    /// that each leaves unchanged.
    pub(super) fn convert(mut self, pool: Pool, stop: &Stop) -> Result<Self> {
        let (n, began) = (self.board.size(), Instant::now());
        if n >= 2 {
            let half_turn = HalfTurn::new(n);
            let totals =
                runner::run(&half_turn, &UnitSet::all(half_turn.layout()), pool, stop, |_| Ok(()))?;
            if !totals.is_finished {
                return Err(Error::Stopped);
            }
            let unchanged = self.total + totals.sum.cast_unsigned() + 2 * quarter_turn(n, stop)?;
            if !unchanged.is_multiple_of(8) {
                return Err(Error::Mismatch(format!(
                    "mismatch: {} solutions for n = {n} do not fall into classes",
                    self.total
                )));
            }
            self.total = unchanged / 8;
            self.run.cpu += totals.busy.iter().sum::<Duration>();
        }
        published::check(&self.board, true, self.total)?;
        self.run.wall += began.elapsed();
        Ok(Self { unique: true, ..self })
    }
}
