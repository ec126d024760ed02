//! The parts into which a job is dealt for several machines.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use itertools::Itertools;

use crate::color_split::Pack;
use crate::engine::layout::Layout;
use crate::engine::units::UnitSet;
use crate::error::{Error, Result};
use crate::names::named;

/// One of several parts of a job, written `I/K`.
///
/// Runs of units are dealt to the shards in turn, so shard `I/K` is exactly shards
/// `I/2K` and `(I+K)/2K` together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shard {
    count: u32,
    index: u32,
}

impl Default for Shard {
    fn default() -> Self {
        Self::WHOLE
    }
}

impl Shard {
    /// The one shard of a job that is not divided.
    pub const WHOLE: Self = Self { count: 1, index: 0 };

    /// Part `index` of `count`, counting from 0.
    pub fn new(index: u32, count: u32) -> Result<Self> {
        if index >= count {
            return Err(Error::invalid(format!(
                "there is no shard {index}/{count}: in I/K, I runs from 0 to K-1"
            )));
        }
        Ok(Self { count, index })
    }

    /// Which part this is, from 0.
    pub fn index(self) -> u32 {
        self.index
    }

    /// How many parts there are.
    pub fn count(self) -> u32 {
        self.count
    }
}

/// What the shards of an empty board of size 25 or more are dealt. Other jobs have only one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Deal {
    /// One ring of units at a time. It makes the most even shards.
    Rings,
    /// Blocks of similar rings, which the popcount filler counts several times as fast.
    Blocks,
}

named!(Deal, "deal": Rings "rings", Blocks "blocks");

/// Says which shard owns which units.
#[derive(Clone, Copy)]
pub(crate) struct Dealer<'a> {
    pub layout: &'a Layout,
    /// Without it, runs of consecutive units are dealt.
    pub pack: Option<&'a Pack>,
}

impl Dealer<'_> {
    pub fn units(self, shard: Shard) -> UnitSet {
        self.units_of_several(shard.index..shard.index + 1, shard.count)
    }

    /// The units of some consecutive shards of `count`.
    pub fn units_of_several(self, indexes: Range<u32>, count: u32) -> UnitSet {
        let (Some(pack), 2..) = (self.pack, count) else {
            return UnitSet::dealt(self.layout, indexes, count);
        };
        let own = pack.blocks().zip(0..).filter(|(_, number)| indexes.contains(&(number % count)));
        own.flat_map(|(laps, _)| laps).sorted_unstable_by_key(|lap| lap.start).collect()
    }

    /// How many blocks it deals, unless it deals runs of units.
    pub fn blocks(self) -> Option<usize> {
        self.pack.map(|pack| pack.blocks().len())
    }

    /// The modelled wall time of a shard that has been dealt only once, and the heaviest units of
    /// `todo`.
    pub fn longest(self, todo: &UnitSet, threads: usize) -> f64 {
        let Self { layout, pack } = self;
        let time = |first: &Range<u64>, units: u64| {
            let strip = &layout.strips[layout.strip_of(first.start)];
            let set_up = strip.steps.div_ceil(threads) as f64 * strip.step_cost;
            let is_due = todo.len_within(first.clone()) > 0;
            f64::from(is_due) * (set_up + strip.grain.waves(units, threads) * strip.unit_cost)
        };
        let len = |units: &Range<u64>| units.end - units.start;
        let times: Vec<f64> = match pack {
            Some(pack) => {
                let blocks = pack.blocks().map(Vec::from_iter);
                blocks.map(|laps| time(&laps[0], laps.iter().map(len).sum())).collect()
            }
            None => {
                let strips = layout
                    .strips
                    .iter()
                    .map(|strip| &strip.units)
                    .filter(|units| !units.is_empty());
                strips.map(|units| time(units, len(units).min(layout.chain))).collect()
            }
        };
        times.into_iter().fold(0.0, f64::max)
    }

    /// The shards of `count` that own any of `units`.
    pub fn owners(self, units: &UnitSet, count: u32) -> Vec<Shard> {
        let owner = |dealt: u64| Shard { count, index: (dealt % u64::from(count)) as u32 };
        let owners: BTreeSet<Shard> = if let Some(pack) = self.pack {
            let are_due = pack.blocks().map(|mut laps| laps.any(|lap| units.len_within(lap) > 0));
            are_due.positions(|is_due| is_due).map(|at| owner(at as u64)).collect()
        } else {
            let len = self.layout.chain;
            let runs = units.ranges().map(|units| units.start / len..units.end.div_ceil(len));
            runs.flat_map(|runs| runs.take(count as usize)).map(owner).collect()
        };
        owners.into_iter().collect()
    }
}

/// A warning, if so many shards are too many for the blocks that they are dealt.
pub(crate) fn unevenness(blocks: Option<usize>, shards: u32) -> Option<String> {
    /// Blocks differ several times in cost, so a shard needs some of them to come near the mean.
    const LEAST_BLOCKS: usize = 5;
    let blocks = blocks.filter(|&blocks| LEAST_BLOCKS * shards as usize > blocks)?;
    let empty = (shards as usize).checked_sub(blocks).filter(|&empty| empty > 0);
    Some(format!(
        "the job has only {blocks} blocks, so {shards} shards are very uneven{}; use up to {}, or --deal rings for all",
        empty.map_or(String::new(), |empty| format!(" and {empty} are empty")),
        blocks / LEAST_BLOCKS
    ))
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}/{}", self.index, self.count))
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('/').map(|(index, count)| (index.parse(), count.parse())) {
            Some((Ok(index), Ok(count))) => Self::new(index, count),
            _ => Err(Error::invalid(format!("'{text}' is not a shard; write one as in 0/16"))),
        }
    }
}
