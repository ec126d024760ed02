//! Sets of unit numbers.

use std::ops::Range;

use itertools::Itertools;

use crate::engine::layout::Layout;

/// Units, as ranges that are sorted, not empty, and do not touch.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct UnitSet(Vec<Range<u64>>);

impl UnitSet {
    pub fn all(layout: &Layout) -> Self {
        std::iter::once(0..layout.units()).collect()
    }

    /// The units in the chains whose number, modulo `shards`, lies in `indexes`.
    pub fn dealt(layout: &Layout, indexes: Range<u32>, shards: u32) -> Self {
        let start = |chain: u64| chain.saturating_mul(layout.chain).min(layout.units());
        let rounds = (0..layout.units().div_ceil(layout.chain)).step_by(shards as usize);
        let [first, end] = [indexes.start, indexes.end].map(u64::from);
        rounds.map(|round| start(round + first)..start(round + end)).collect()
    }

    /// From ranges in any order.
    pub fn union(ranges: impl IntoIterator<Item = Range<u64>>) -> Self {
        ranges.into_iter().sorted_by_key(|range| range.start).collect()
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().cloned()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> u64 {
        self.len_within(0..u64::MAX)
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

    pub fn len_within(&self, bounds: Range<u64>) -> u64 {
        self.within(bounds).map(|range| range.end - range.start).sum()
    }

    /// The units that are in both.
    pub fn shared_with(&self, other: &Self) -> Self {
        self.ranges().flat_map(|range| other.within(range)).collect()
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

/// Gathers ranges that come in any order, and notes the units that come more than once. It merges
/// them now and then, so its memory follows the gaps between them, not their number.
#[derive(Default)]
pub(crate) struct Gatherer {
    all: Vec<Range<u64>>,
    repeated: Vec<Range<u64>>,
    /// How many ranges the latest merge left.
    merged: usize,
}

impl Gatherer {
    pub fn add(&mut self, units: Range<u64>) {
        const LEAST_BATCH: usize = 1 << 14;
        self.all.push(units);
        if self.all.len() >= 2 * self.merged + LEAST_BATCH {
            self.merge();
        }
    }

    /// All units, and those that came more than once.
    pub fn finish(mut self) -> (UnitSet, UnitSet) {
        self.merge();
        self.all.shrink_to_fit();
        (UnitSet(self.all), UnitSet(self.repeated))
    }

    fn merge(&mut self) {
        self.all.sort_by_key(|range| range.start);
        let mut end = 0;
        for range in &self.all {
            if range.start < end {
                self.repeated.push(range.start..range.end.min(end));
            }
            end = end.max(range.end);
        }
        self.all = UnitSet::from_iter(self.all.drain(..)).0;
        self.repeated = UnitSet::union(self.repeated.drain(..)).0;
        self.merged = self.all.len() + self.repeated.len();
    }
}

impl FromIterator<Range<u64>> for Gatherer {
    fn from_iter<I: IntoIterator<Item = Range<u64>>>(ranges: I) -> Self {
        let mut gatherer = Self::default();
        ranges.into_iter().for_each(|range| gatherer.add(range));
        gatherer
    }
}
