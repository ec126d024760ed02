//! The units that an audit recounts.
//!
//! A wrong total most likely comes from a large count, and many units are zero, so most draws are
//! in proportion to the recorded counts. The others are even, so that a false zero can be found too.

use std::collections::HashSet;

use fastrand::Rng;

use crate::error::Result;

pub(crate) const DEFAULT_SAMPLE: u64 = 32;
/// One draw in this many is even.
const EVEN_EVERY: u64 = 4;
/// A weighted draw becomes an even one after this many repeats.
const RETRIES: usize = 4;

/// The cost of a default audit, given those of a weighted draw and of an even one.
pub(crate) fn default_cost(units: u64, [weighted, even]: [f64; 2]) -> f64 {
    DEFAULT_SAMPLE.min(units) as f64 * (weighted + (even - weighted) / EVEN_EVERY as f64)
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

    /// `weighted` gives the place at a point from 0 to 1 of all counts laid end to end, unless they
    /// are all zero. There must be a place left.
    pub fn next(&mut self, weighted: impl Fn(f64) -> Result<Option<u64>>) -> Result<u64> {
        let is_even = (self.drawn.len() as u64 + 1).is_multiple_of(EVEN_EVERY);
        for _ in 0..if is_even { 0 } else { RETRIES } {
            if let Some(place) = weighted(self.random.f64())?
                && self.drawn.insert(place)
            {
                return Ok(place);
            }
        }
        while !self.drawn.insert(self.even) {
            self.even = (self.even + self.step) % self.len;
        }
        Ok(self.even)
    }
}
