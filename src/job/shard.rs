//! The parts into which a job is dealt for several machines.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::engine::units::UnitSet;
use crate::engine::work::Layout;
use crate::error::{Error, Result};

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
            (range.start / layout.shard_block..range.end.div_ceil(layout.shard_block))
                .take(count as usize)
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
