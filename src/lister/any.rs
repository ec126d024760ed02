//! One solution, as soon as any worker has it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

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
        let sparse = Sparse::new(open.clone(), None, SPLIT_AS, isa, stop)?;
        let (units, next, found) = (sparse.layout().units(), AtomicU64::new(0), OnceLock::new());
        let (mut searched, mut reporter) = (0, self.options.reporter(0.0));
        pool.at_most(units.min(system::cpus() as u64)).run(
            stop,
            |_, empty_units| {
                let mut search = Search::default();
                while let unit = next.fetch_add(1, Relaxed)
                    && unit < units
                    && let Ok(solution) = sparse.any(unit, &mut search, stop)
                {
                    match solution {
                        Some(solution) => found.set(solution).map_or((), |()| stop.raise()),
                        None => _ = empty_units.send(()),
                    }
                }
            },
            |empty_unit| {
                searched += u64::from(empty_unit.is_some());
                reporter.done = searched as f64 / units.max(1) as f64;
                reporter.tick();
                Ok(())
            },
        )?;
        match found.into_inner() {
            None if searched < units => Err(Error::Stopped),
            found => Ok(found),
        }
    }
}
