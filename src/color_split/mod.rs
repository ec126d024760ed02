//! The color split. Queens on squares of different colors share no diagonal, so
//!
//! ```text
//! Q(n) = sum over row sets R and column sets C of  Dark(R, C) * Light(not R, not C)
//! ```
//!
//! A unit is one `R`. It fills a table over all `C` for each color, and returns their dot product.
//! `docs/algorithms.md` tells the whole story.

mod columns;
mod cost;
mod join;
mod numbering;
mod pattern;
mod quarter;
mod recount;
mod search;
mod spread;
mod strip;
mod table;
mod term;
#[cfg(test)]
mod tests;
mod worker;

use std::ops::Range;

use fastrand::Rng;

use self::term::Term;
use self::worker::Scratch;
use crate::board::Board;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::{Countable, Layout, Sample, Sampled, Strip, Work};
use crate::simd::Isa;

/// The colors, as indexes. Each slices the columns of its own parity, and probes with the others.
const DARK: usize = 0;
const LIGHT: usize = 1;

/// The units of all terms, one term after another. All but the first are subtracted.
pub(crate) struct ColorSplit {
    terms: Vec<PlacedTerm>,
    layout: Layout,
}

/// A term, and where its units and strips start among all.
struct PlacedTerm {
    term: Term,
    first_unit: u64,
    first_strip: usize,
}

impl ColorSplit {
    pub fn new(board: &Board, isa: Isa, stop: &Stop) -> Result<Self, Stopped> {
        let (mut terms, mut layout) = (Vec::new(), Layout::default());
        for board in numbering::terms::boards(board)
            .expect("the terms keep the size and squares of a valid board")
        {
            let term = Term::new(&board, isa, stop)?;
            let (first_unit, first_strip) = (layout.units(), layout.strips.len());
            layout.strips.extend(term.layout.strips.iter().map(|strip| Strip {
                units: first_unit + strip.units.start..first_unit + strip.units.end,
                ..*strip
            }));
            terms.push(PlacedTerm { term, first_unit, first_strip });
        }
        let first = &terms[0].term.layout;
        (layout.task_block, layout.shard_block) = (first.task_block, first.shard_block);
        Ok(Self { terms, layout })
    }

    /// The modelled seconds of the whole count, which are the same for every kernel.
    pub fn cost(&self) -> f64 {
        self.layout.cost(0..self.layout.units())
            + self.terms.iter().map(|placed| placed.term.tree_seconds()).sum::<f64>()
    }

    /// A term's index, the term, and the strip's number within it.
    fn strip(&self, strip: usize) -> (usize, &Term, usize) {
        let index = self.terms.partition_point(|term| term.first_strip <= strip) - 1;
        (index, &self.terms[index].term, strip - self.terms[index].first_strip)
    }

    /// Likewise for a unit.
    fn unit(&self, unit: u64) -> (usize, &Term, u64) {
        let index = self.terms.partition_point(|term| term.first_unit <= unit) - 1;
        (index, &self.terms[index].term, unit - self.terms[index].first_unit)
    }
}

impl Countable for ColorSplit {
    fn recount(&self, unit: u64, stop: &Stop) -> Result<u128, Stopped> {
        let (_, term, unit) = self.unit(unit);
        term.recount(unit, stop)
    }

    /// As [`Term::fit`]. The terms' strips mix, so their trees draw on one budget.
    fn fit(&mut self, threads: usize, available: u64) -> u64 {
        let peak = self.terms.iter_mut().map(|placed| placed.term.fit(threads, available)).max();
        let budgets = self.terms.iter().map(|placed| &placed.term.memory.trees);
        if let Some(least) = budgets.min_by_key(|budget| budget.limit).cloned() {
            self.terms.iter_mut().for_each(|placed| placed.term.memory.trees = least.clone());
        }
        peak.unwrap_or(0)
    }
}

/// A worker's buffers, and the term whose tables they hold.
#[derive(Default)]
pub(crate) struct TermScratch(Scratch, usize);

impl TermScratch {
    fn of(&mut self, term: usize) -> &mut Scratch {
        if std::mem::replace(&mut self.1, term) != term {
            self.0.forget_tables();
        }
        &mut self.0
    }
}

impl Work for ColorSplit {
    type Shared = <Term as Work>::Shared;
    type Scratch = TermScratch;

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn sign(&self, unit: u64) -> i128 {
        if self.unit(unit).0 == 0 { 1 } else { -1 }
    }

    fn set_up(
        &self,
        strip: usize,
        step: usize,
        shared: &Self::Shared,
        scratch: &mut TermScratch,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let (index, term, strip) = self.strip(strip);
        term.set_up(strip, step, shared, scratch.of(index), stop)
    }

    fn count(
        &self,
        units: Range<u64>,
        shared: &Self::Shared,
        scratch: &mut TermScratch,
        stop: &Stop,
    ) -> Result<u128, Stopped> {
        let (index, term, unit) = self.unit(units.start);
        term.count(unit..unit + (units.end - units.start), shared, scratch.of(index), stop)
    }
}

impl Sampled for ColorSplit {
    fn least_sample_cost(&self, strip: usize) -> f64 {
        let (_, term, strip) = self.strip(strip);
        term.least_sample_cost(strip)
    }

    fn recount_cost(&self, strip: usize, pace: f64) -> f64 {
        let (_, term, strip) = self.strip(strip);
        term.recount_cost(strip, pace)
    }

    fn sample(
        &self,
        unit: u64,
        seconds: f64,
        random: &mut Rng,
        scratch: &mut TermScratch,
        stop: &Stop,
    ) -> Result<Sample, Stopped> {
        let (sign, (index, term, unit)) = (self.sign(unit), self.unit(unit));
        let sample = term.sample(unit, seconds, random, scratch.of(index), stop)?;
        Ok(Sample { count: sign as f64 * sample.count, ..sample })
    }
}
