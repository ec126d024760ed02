//! One solution, as soon as any worker has it.

use super::Lister;
use crate::board::open::{Columns, OpenSquares};
use crate::engine::pool::Pool;
use crate::engine::stop::Stop;
use crate::engine::work::Work;
use crate::error::{Error, Result};
use crate::simd::Isa;
use crate::sparse::Sparse;
use crate::sparse::search::Search;
use crate::system;

/// The search is split as one of this many seconds would be: a few hundred ways.
const SPLIT_AS: f64 = 0.1;

impl Lister {
    pub(super) fn find_any(
        &self,
        open: &OpenSquares,
        isa: Isa,
        pool: Pool,
        stop: &Stop,
    ) -> Result<Option<Columns>> {
        if let Some(seed) = self.seed {
            return self.find_by_seed(seed, open, isa, pool, stop);
        }
        let sparse = Sparse::new(open.clone(), None, SPLIT_AS, isa, stop)?;
        let units = sparse.layout().units();
        let mut searched = 0;
        let mut found = None;
        let pool = pool.at_most(units.min(system::cpus() as u64));
        let mut reporter = self.options.reporter(0.0);
        pool.map(0..units, stop, |unit, search| sparse.any(unit, search, stop), &mut |result| {
            searched += u64::from(result.is_some());
            found = found.or(result.flatten());
            if found.is_some() {
                stop.raise();
            }
            reporter.reach(searched as f64 / units.max(1) as f64);
            Ok(())
        })?;
        if found.is_none() && searched < units { Err(Error::Stopped) } else { Ok(found) }
    }

    /// One worker searches, since a race between several would not end the same way every time.
    fn find_by_seed(
        &self,
        seed: u64,
        open: &OpenSquares,
        isa: Isa,
        pool: Pool,
        stop: &Stop,
    ) -> Result<Option<Columns>> {
        let search = |seed, (): &mut ()| Search::in_random_order(seed).any(isa, open, stop);
        let mut found = Err(Error::Stopped);
        pool.at_most(1).map([seed].into_iter(), stop, search, &mut |result| {
            if let Some(columns) = result {
                found = Ok(columns);
            }
            Ok(())
        })?;
        found
    }
}
