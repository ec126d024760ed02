//! A board's count as a difference of color splits.
//!
//! One blocked square costs all the symmetry of an empty board. So where there are only a few, it is
//! faster to count the empty board, and take away for each of them in turn the solutions that
//! have a queen there and none on the earlier ones. Any other board is its own single term.

use fastrand::Rng;

use super::ColorSplit;
use super::worker::Scratch;
use crate::board::Board;
use crate::simd::Isa;
use crate::stop::{Stop, Stopped};
use crate::work::{Layout, Sample, Sampled, Strip, Work};

/// At n = 20, a blocked board costs over ten times the empty one, and one with a placed queen under
/// twice. Stored ledgers depend on this number.
const FEW_BLOCKED: usize = 5;

/// The units of all terms, one term after another. All but the first are subtracted.
pub(crate) struct Terms {
    terms: Vec<Term>,
    layout: Layout,
}

struct Term {
    split: ColorSplit,
    first_unit: u64,
    first_strip: usize,
}

fn boards(board: &Board) -> crate::Result<Vec<Board>> {
    if board.queens().next().is_some() || board.blocked().count() > FEW_BLOCKED {
        return Ok(vec![board.clone()]);
    }
    let mut earlier = Board::new(board.size())?;
    let mut boards = vec![earlier.clone()];
    for square in board.blocked() {
        boards.push(earlier.clone().with_queen(square)?);
        earlier = earlier.with_blocked(square)?;
    }
    Ok(boards)
}

impl Terms {
    pub fn new(board: &Board, isa: Isa) -> Self {
        let (mut terms, mut layout) = (Vec::new(), Layout { strips: Vec::new(), block: 1 });
        for board in boards(board).expect("the terms keep the size and squares of a valid board") {
            let split = ColorSplit::new(&board, isa);
            let (first_unit, first_strip) = (layout.units(), layout.strips.len());
            layout.strips.extend(split.layout.strips.iter().map(|strip| Strip {
                units: first_unit + strip.units.start..first_unit + strip.units.end,
                ..*strip
            }));
            terms.push(Term { split, first_unit, first_strip });
        }
        layout.block = terms[0].split.layout.block;
        Self { terms, layout }
    }

    /// A term's number, its color split, and the strip's number within it.
    fn strip(&self, strip: usize) -> (usize, &ColorSplit, usize) {
        let index = self.terms.partition_point(|term| term.first_strip <= strip) - 1;
        (index, &self.terms[index].split, strip - self.terms[index].first_strip)
    }

    /// Likewise for a unit.
    fn unit(&self, unit: u64) -> (usize, &ColorSplit, u64) {
        let index = self.terms.partition_point(|term| term.first_unit <= unit) - 1;
        (index, &self.terms[index].split, unit - self.terms[index].first_unit)
    }

    /// Counts a unit with the plain reference.
    pub fn recount(&self, unit: u64, stop: &Stop) -> Result<u128, Stopped> {
        let (_, split, unit) = self.unit(unit);
        split.recount(unit, stop)
    }

    /// As [`ColorSplit::fit`]. The terms' strips mix, so their trees draw on one budget.
    pub fn fit(&mut self, threads: usize, available: u64) -> u64 {
        let peak = self.terms.iter_mut().map(|term| term.split.fit(threads, available)).max();
        let budgets = self.terms.iter().map(|term| &term.split.allowance.trees);
        if let Some(least) = budgets.min_by_key(|budget| budget.limit).cloned() {
            self.terms.iter_mut().for_each(|term| term.split.allowance.trees = least.clone());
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

impl Work for Terms {
    type Shared = <ColorSplit as Work>::Shared;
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
        let (term, split, strip) = self.strip(strip);
        split.set_up(strip, step, shared, scratch.of(term), stop)
    }

    fn count(
        &self,
        unit: u64,
        shared: &Self::Shared,
        scratch: &mut TermScratch,
        stop: &Stop,
    ) -> Result<u128, Stopped> {
        let (term, split, unit) = self.unit(unit);
        split.count(unit, shared, scratch.of(term), stop)
    }
}

impl Sampled for Terms {
    fn least_sample_cost(&self, strip: usize) -> f64 {
        let (_, split, strip) = self.strip(strip);
        split.least_sample_cost(strip)
    }

    fn sample(
        &self,
        unit: u64,
        seconds: f64,
        random: &mut Rng,
        scratch: &mut TermScratch,
        stop: &Stop,
    ) -> Result<Sample, Stopped> {
        let (sign, (term, split, unit)) = (self.sign(unit), self.unit(unit));
        let sample = split.sample(unit, seconds, random, scratch.of(term), stop)?;
        Ok(Sample { count: sign as f64 * sample.count, ..sample })
    }
}
