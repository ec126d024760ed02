//! The units that an audit recounts.
//!
//! A wrong total most likely comes from a large count, and many units are zero, so most draws are
//! in proportion to the recorded counts. The others are even, so that a false zero can be found
//! too.

use std::collections::HashSet;

use fastrand::Rng;

use super::counts::Counts;

pub(crate) const DEFAULT_SAMPLE: u64 = 32;
/// One draw in this many is even.
const EVEN_EVERY: u64 = 4;
/// A weighted draw becomes an even one after this many repeats.
const RETRIES: usize = 4;

/// The cost of a default audit, given those of a weighted draw and of an even one.
pub(crate) fn default_cost(units: u64, [weighted, even]: [f64; 2]) -> f64 {
    DEFAULT_SAMPLE.min(units) as f64 * (weighted + (even - weighted) / EVEN_EVERY as f64)
}

/// Whether the draw that follows so many others is an even one.
pub(crate) fn is_even(earlier: u64) -> bool {
    (earlier + 1).is_multiple_of(EVEN_EVERY)
}

/// Some counts laid end to end, without their signs.
pub(crate) struct EndToEnd<'a> {
    counts: &'a Counts,
    /// The length up to every [`Self::STRIDE`]th place.
    marks: Vec<u128>,
    pub len: u128,
}

impl<'a> EndToEnd<'a> {
    const STRIDE: u64 = 32;

    /// Of the first so many `places`.
    pub fn new(counts: &'a Counts, places: u64) -> Self {
        let (mut marks, mut len) = (Vec::new(), 0_u128);
        for place in 0..places {
            if place.is_multiple_of(Self::STRIDE) {
                marks.push(len);
            }
            len = len.saturating_add(counts.at(place).unsigned_abs());
        }
        Self { counts, marks, len }
    }

    /// The place whose count covers `point`, and how far into that count the point lies.
    pub fn find(&self, point: u128) -> Option<(u64, u128)> {
        if point >= self.len {
            return None;
        }
        let mark = self.marks.partition_point(|&start| start <= point) - 1;
        let (mut place, mut offset) = (mark as u64 * Self::STRIDE, point - self.marks[mark]);
        while let Some(rest) = offset.checked_sub(self.counts.at(place).unsigned_abs()) {
            (place, offset) = (place + 1, rest);
        }
        Some((place, offset))
    }
}

/// Draws places from 0 to `len`, none twice.
pub(crate) struct Draws {
    random: Rng,
    /// Even draws go round the places by a step that is coprime to `len`, so that none repeats.
    len: u64,
    step: u64,
    even: u64,
    drawn: HashSet<u64>,
}

impl Draws {
    pub fn new(len: u64, seed: u64) -> Self {
        fn gcd(a: u64, b: u64) -> u64 {
            if b == 0 { a } else { gcd(b, a % b) }
        }
        let (len, mut random) = (len.max(1), Rng::with_seed(seed));
        let step = std::iter::repeat_with(|| random.u64(1..=len)).find(|&step| gcd(len, step) == 1);
        let (step, even) = (step.unwrap_or(1), random.u64(..len));
        Self { random: Rng::with_seed(!seed), len, step, even, drawn: HashSet::new() }
    }

    /// Without `weights`, every draw is even. There must be a place left.
    pub fn next(&mut self, weights: Option<&EndToEnd>) -> u64 {
        if let Some(weights) = weights
            && !is_even(self.drawn.len() as u64)
        {
            for _ in 0..RETRIES {
                let point = (self.random.f64() * weights.len as f64) as u128;
                if let Some((place, _)) = weights.find(point)
                    && self.drawn.insert(place)
                {
                    return place;
                }
            }
        }
        while !self.drawn.insert(self.even) {
            self.even = (self.even + self.step) % self.len;
        }
        self.even
    }
}
