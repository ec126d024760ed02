//! Picks solutions out of a search by their number.

use crate::board::open::Columns;
use crate::engine::stop::{Stop, Stopped};

/// An algorithm's units, as audits and random draws see them.
pub(crate) trait Recountable {
    /// Offers each solution of a unit to `picks` with its weight, by code that shares no search
    /// with a run. The order depends on the unit alone.
    fn search(&self, unit: u64, picks: &mut Picks, stop: &Stop) -> Result<(), Stopped>;

    /// The unit's count by that search, without its sign.
    fn recount(&self, unit: u64, stop: &Stop) -> Result<u128, Stopped> {
        let mut picks = Picks::default();
        self.search(unit, &mut picks, stop)?;
        Ok(picks.passed)
    }
}

/// A search lays its solutions end to end, each as long as its weight. This keeps those that cover
/// some given points. With no points, it only counts.
#[derive(Default)]
pub(crate) struct Picks<'a> {
    /// Those that have not been passed yet, in rising order.
    points: &'a [u128],
    /// The length of all solutions so far.
    pub passed: u128,
    /// A solution for each point that has been passed.
    pub found: Vec<Columns>,
}

impl<'a> Picks<'a> {
    pub fn new(points: &'a [u128]) -> Self {
        Self { points, ..Self::default() }
    }

    pub fn has_points(&self) -> bool {
        !self.points.is_empty()
    }

    /// Passes one solution.
    #[inline]
    pub fn offer(&mut self, weight: u128, columns: &Columns) {
        for _ in self.pass(weight) {
            self.found.push(*columns);
        }
    }

    /// Passes a stretch of solutions, and returns how far into it each of its points lies. The
    /// caller adds a solution for each to `found`.
    #[inline]
    pub fn pass(&mut self, len: u128) -> impl ExactSizeIterator<Item = u128> + use<'a> {
        let start = self.passed;
        self.passed += len;
        let within = self.points.iter().take_while(|&&point| point < self.passed).count();
        let (own, later) = self.points.split_at(within);
        self.points = later;
        own.iter().map(move |point| point - start)
    }
}
