//! Sets of unit numbers, and the ones that a shard owns.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::work::Layout;
use crate::{Error, Result};

/// Units, as ranges that are sorted, not empty, and do not touch.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct UnitSet(Vec<Range<u64>>);

impl UnitSet {
    pub fn all(layout: &Layout) -> Self {
        std::iter::once(0..layout.units()).collect()
    }

    /// The units in the blocks whose number, modulo `shards`, lies in `indexes`.
    pub fn dealt(layout: &Layout, indexes: Range<u64>, shards: u64) -> Self {
        let start = |block: u64| block.saturating_mul(layout.block).min(layout.units());
        let rounds = (0..layout.units().div_ceil(layout.block)).step_by(shards as usize);
        rounds.map(|round| start(round + indexes.start)..start(round + indexes.end)).collect()
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().cloned()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> u64 {
        self.ranges().map(|range| range.end - range.start).sum()
    }

    pub fn cost(&self, layout: &Layout) -> f64 {
        self.ranges().map(|range| layout.cost(range)).sum()
    }

    /// The parts of the set that lie in `bounds`.
    pub fn within(&self, bounds: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let from = self.0.partition_point(|range| range.end <= bounds.start);
        let overlapping = self.0[from..].iter().take_while(move |range| range.start < bounds.end);
        overlapping.map(move |range| range.start.max(bounds.start)..range.end.min(bounds.end))
    }

    pub fn without(&self, other: &Self) -> Self {
        let mut left = Vec::new();
        for mut range in self.ranges() {
            for taken in other.within(range.clone()) {
                left.push(range.start..taken.start);
                range.start = taken.end;
            }
            left.push(range);
        }
        left.into_iter().collect()
    }
}

/// From ranges in the order of their starts.
impl FromIterator<Range<u64>> for UnitSet {
    fn from_iter<I: IntoIterator<Item = Range<u64>>>(ranges: I) -> Self {
        let mut merged: Vec<Range<u64>> = Vec::new();
        for range in ranges.into_iter().filter(|range| !range.is_empty()) {
            match merged.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => merged.push(range),
            }
        }
        Self(merged)
    }
}

/// One of several parts of a job, written `I/K`.
///
/// Blocks of consecutive units are dealt to the shards in turn, so shard `I/K` is exactly shards
/// `I/2K` and `(I+K)/2K` together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shard {
    count: u32,
    index: u32,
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

    pub(crate) fn units(self, layout: &Layout) -> UnitSet {
        UnitSet::dealt(layout, self.index.into()..u64::from(self.index) + 1, self.count.into())
    }

    /// The shards of `count` that own any of `units`.
    pub(crate) fn owners(units: &UnitSet, layout: &Layout, count: u32) -> Vec<Self> {
        let blocks = |range: Range<u64>| {
            (range.start / layout.block..range.end.div_ceil(layout.block)).take(count as usize)
        };
        let owner = |block| Self { count, index: (block % u64::from(count)) as u32 };
        let owners: std::collections::BTreeSet<Self> =
            units.ranges().flat_map(blocks).map(owner).collect();
        owners.into_iter().collect()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}/{}", self.index, self.count))
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        let (index, count) = numbers.ok_or_else(|| {
            Error::invalid(format!("'{text}' is not a shard; write one as in 0/16"))
        })?;
        Self::new(index, count)
    }
}
