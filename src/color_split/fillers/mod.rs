//! The ways to fill a table. Each has a folder.
//!
//! The join and the search fill one table at a time, behind [`Single`] and [`Ready`] here. The
//! popcount filler fills those of a whole block, so it reaches the engine as a `Block` of its own.

pub(super) mod join;
pub(crate) mod popcount;
pub(super) mod search;

use fastrand::Rng;

use self::join::cost::Tiling;
use self::join::{Allowance, Join};
use super::strips::Frame;
use super::strips::plan::Fill;
use super::strips::size::TableSize;
use super::tables::table::Table;
use crate::engine::stop::{Stop, Stopped};
use crate::names::named;
use crate::simd::Kernel;

/// How the color split fills its tables. It is for tests and benchmarks, and may change in any
/// release.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filler {
    /// Tests the placements of one quarter against those of the other.
    Join,
    /// Backtracks through both quarters.
    Search,
    /// Counts the last two queens in bulk, for a block of laps at once.
    Popcount,
}

named!(Filler, "filler": Join "join", Search "search", Popcount "popcount");

/// The fillers that take a table on its own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Single {
    Join,
    Search,
}

impl Single {
    pub fn filler(self) -> Filler {
        match self {
            Self::Join => Filler::Join,
            Self::Search => Filler::Search,
        }
    }

    /// The modelled time for one table, if it can fill tables of this size.
    pub fn seconds(self, size: TableSize) -> Option<f64> {
        match self {
            Self::Join => Some(join::cost::seconds(size)),
            Self::Search => search::cost::seconds(size),
        }
    }

    /// The fastest, or `forced` if that is one of these and can be used.
    pub fn best(size: TableSize, kernel: Kernel, forced: Option<Filler>) -> Self {
        // Plain Rust packs lanes one by one, which slows the search but hardly the join.
        let handicap = if kernel == Kernel::Portable { 3.0 } else { 1.0 };
        match (search::cost::seconds(size), forced) {
            (Some(_), Some(Filler::Search)) => Self::Search,
            (None, _) | (_, Some(Filler::Join)) => Self::Join,
            (Some(search), _) if handicap * search < join::cost::seconds(size) => Self::Search,
            _ => Self::Join,
        }
    }

    /// A worker's memory: what it takes of `budget`, or the least that it needs.
    pub fn bytes(self, size: TableSize, budget: u64) -> u64 {
        match self {
            Self::Join => Tiling::within(size, budget).bytes(size),
            Self::Search => size.table_bytes(),
        }
    }

    /// The modelled time of [`Ready::sample`].
    pub fn sample_seconds(self, size: TableSize, budget: u64) -> f64 {
        match self {
            Self::Join => join::cost::sample_seconds(size, Tiling::within(size, budget).sliced),
            Self::Search => search::cost::sample_seconds(size),
        }
    }

    pub fn ready(self, frame: Frame, allowance: &Allowance) -> Ready {
        match self {
            Self::Join => Ready::Join(Join::new(frame, allowance)),
            Self::Search => Ready::Search,
        }
    }
}

/// A worker's tables, and its buffers for every filler.
#[derive(Default)]
pub(crate) struct Scratch {
    /// By color: the one or two tables of the latest fill.
    pub tables: [[Table; 2]; 2],
    pub join: join::Buffers,
    search: search::Buffers,
    popcount: popcount::Buffers,
    /// How often its tables were spoilt by a flipped bit, since the engine last asked.
    pub memory_faults: u64,
    /// With the latest unit that it struck.
    #[cfg(test)]
    pub saboteur: Option<(Saboteur, u64)>,
}

#[cfg(test)]
pub(crate) type Saboteur = fn(&[Ready; 2], &mut Scratch, &mut Rng);

#[cfg(test)]
impl Scratch {
    /// Strikes before one unit in three, but not when that is counted again.
    pub fn sabotage(&mut self, ready: &[Ready; 2], unit: u64) {
        if let Some((strike, _)) = self.saboteur.filter(|&(_, latest)| unit >= latest + 3) {
            self.saboteur = Some((strike, unit));
            strike(ready, self, &mut Rng::with_seed(unit));
        }
    }
}

impl AsMut<popcount::Buffers> for Scratch {
    fn as_mut(&mut self) -> &mut popcount::Buffers {
        &mut self.popcount
    }
}

/// A filler with what it shares between the tables of one color of a strip.
pub(crate) enum Ready {
    Join(Join),
    Search,
}

impl Ready {
    /// Whether it can fill two tables at once.
    pub fn pairs(&self) -> bool {
        matches!(self, Self::Search)
    }

    pub fn fill(
        &self,
        frame: Frame,
        fill: Fill,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let tables = &mut scratch.tables[frame.color];
        match self {
            Self::Join(join) => join.fill(frame, fill, &mut scratch.join, &mut tables[0], stop),
            Self::Search => search::fill(frame, fill, &mut scratch.search, tables, stop),
        }
    }

    /// The seconds of a fill and of its set-up, from a random part of each.
    pub fn sample(
        &self,
        frame: Frame,
        fill: Fill,
        random: &mut Rng,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<[f64; 2], Stopped> {
        let Scratch { tables, join: joins, search: searches, .. } = scratch;
        let tables = &mut tables[frame.color];
        match self {
            Self::Join(join) => join.sample(frame, fill, random, joins, &mut tables[0], stop),
            Self::Search => Ok([search::sample(frame, fill, random, searches, tables, stop)?, 0.0]),
        }
    }
}
