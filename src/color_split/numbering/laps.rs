//! Laps: the runs of units of an empty board in which the even rows go round once.

use std::ops::Range;

use itertools::Itertools;

use super::symmetry::rotations;
use super::units::Units;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Lap {
    /// The odd rows of its first unit.
    pub odd: u16,
    pub first: u64,
    len: u32,
}

impl Lap {
    pub fn units(self) -> Range<u64> {
        self.first..self.first + u64::from(self.len)
    }
}

impl Units {
    /// The laps of a strip, by their odd rows. At every step, they all have the same even rows, and
    /// neighbours have most odd rows in common.
    pub fn laps(&self, strip: usize) -> Vec<Lap> {
        let (n, strip) = (self.open.size().max(1), &self.strips[strip]);
        // For even n a ring is one lap. For odd n, each lap leaves the odd rows one turn further
        // on.
        let (len, per_ring, turns) =
            if n % 2 == 0 { (n, 1, 1) } else { (n.div_ceil(2), (n / 2).max(1), 2) };
        let odds = strip.odds.iter().flat_map(|&seed| {
            rotations(seed.into(), n / 2).cycle().skip(turns).take(per_ring as usize)
        });
        let firsts = strip.units.clone().step_by(len as usize);
        let laps = odds.zip(firsts).map(|(odd, first)| Lap { odd: odd as u16, first, len });
        laps.sorted_unstable().collect()
    }
}

/// Cuts laps evenly into as few blocks as `most` allows.
pub(crate) fn cut<T>(laps: &[T], most: usize) -> impl Iterator<Item = &[T]> {
    let blocks = laps.len().div_ceil(most);
    (0..blocks)
        .map(move |block| &laps[laps.len() * block / blocks..laps.len() * (block + 1) / blocks])
}

/// The blocks that are dealt to shards.
pub(crate) struct Pack {
    /// The units in a lap.
    lap: u64,
    /// Each is the numbers of its laps.
    blocks: Vec<Vec<u32>>,
}

impl Pack {
    /// The least size of an empty board whose shards may be dealt blocks.
    pub const LEAST_SIZE: u32 = 25;

    /// Larger blocks are faster, but a job needs many for its shards to come out even.
    pub fn of(units: &Units) -> Self {
        let n = units.open.size();
        let lap = u64::from(if n.is_multiple_of(2) { n } else { n.div_ceil(2) });
        let most = 128 << ((n - Self::LEAST_SIZE) / 2).min(2);
        let numbers = |laps: &[Lap]| laps.iter().map(|each| (each.first / lap) as u32).collect();
        let blocks = (0..units.strips.len())
            .flat_map(|strip| Vec::from_iter(cut(&units.laps(strip), most).map(numbers)));
        Self { lap, blocks: blocks.collect() }
    }

    /// Each block, as the units of its laps.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = impl Iterator<Item = Range<u64>>> {
        let units = |&number: &u32| self.lap * u64::from(number)..self.lap * u64::from(number + 1);
        self.blocks.iter().map(move |laps| laps.iter().map(units))
    }
}
