//! The color split. Queens on squares of different colors share no diagonal, so
//!
//! ```text
//! Q(n) = sum over row sets R and column sets C of  Dark(R, C) * Light(not R, not C)
//! ```
//!
//! A unit is one `R`. It fills a table over all `C` for each color, and returns their dot product.
//! Large boards do that for whole blocks of units at once. `docs/algorithms.md` tells the whole story.

mod block;
mod cost;
pub(crate) mod fillers;
mod kind;
mod numbering;
mod recount;
mod sample;
mod strips;
mod tables;
mod term;
#[cfg(test)]
mod tests;
mod unit;

use std::ops::Range;
use std::sync::OnceLock;

use fastrand::Rng;

use self::cost::lanes::Limits;
use self::cost::memory;
use self::cost::model::Model;
use self::fillers::Filler;
pub(crate) use self::numbering::laps::Pack;
use self::term::Term;
use self::unit::Scratch;
use crate::board::Board;
use crate::engine::layout::{Layout, Strip};
use crate::engine::stop::{Stop, Stopped};
use crate::engine::units::UnitSet;
use crate::engine::work::{Blocks, Countable, Emit, Room, Sample, Sampled, Work};
use crate::simd::Isa;

/// The units of all terms, one term after another. All but the first are subtracted.
pub(crate) struct ColorSplit {
    terms: Vec<PlacedTerm>,
    layout: Layout,
    pack: OnceLock<Pack>,
}

/// A term, and where its units and strips start among all.
struct PlacedTerm {
    term: Term,
    first_unit: u64,
    first_strip: usize,
}

impl ColorSplit {
    pub fn new(board: &Board, isa: Isa, stop: &Stop) -> Result<Self, Stopped> {
        let boards = numbering::terms::boards(board);
        let (mut terms, mut first_unit, mut first_strip) = (Vec::new(), 0, 0);
        for board in boards.expect("the terms keep the size and squares of a valid board") {
            let term = Term::new(&board, isa, stop)?;
            let (units, strips) = (term.layout.units(), term.layout.strips.len());
            terms.push(PlacedTerm { term, first_unit, first_strip });
            (first_unit, first_strip) = (first_unit + units, first_strip + strips);
        }
        Ok(Self { layout: lay_out(&terms), terms, pack: OnceLock::new() })
    }

    /// The modelled seconds of the whole count, which are the same for every kernel.
    pub fn cost(&self) -> f64 {
        self.terms.iter().map(|placed| placed.term.cost()).sum()
    }

    /// From the next [`Countable::fit`] on, uses `filler` wherever it can be used.
    pub fn force(&mut self, filler: Filler) {
        self.terms.iter_mut().for_each(|placed| placed.term.forced = Some(filler));
    }

    /// Gives the layout the costs of a run with blocks of up to `lanes` laps, on any machine.
    pub fn assume_blocks(&mut self, lanes: usize) {
        self.choose(&UnitSet::all(&self.layout), Some(Limits::of_lanes(lanes)));
    }

    /// Chooses the fillers, and returns the models of all strips.
    fn choose(&mut self, todo: &UnitSet, limits: Option<Limits>) -> Vec<Model> {
        for PlacedTerm { term, first_unit, .. } in &mut self.terms {
            let own = todo.within(*first_unit..*first_unit + term.layout.units());
            term.choose(
                &own.map(|units| units.start - *first_unit..units.end - *first_unit).collect(),
                limits,
            );
        }
        self.layout = lay_out(&self.terms);
        self.terms.iter().flat_map(|placed| &placed.term.models).flatten().copied().collect()
    }

    /// Whether the shards of this job may be dealt blocks.
    pub fn has_pack(&self) -> bool {
        matches!(&self.terms[..], [PlacedTerm { term: Term { split, .. }, .. }] if split.kind.has_laps() && split.n >= Pack::LEAST_SIZE)
    }

    /// Those blocks.
    pub fn pack(&self) -> Option<&Pack> {
        self.has_pack().then(|| self.pack.get_or_init(|| Pack::of(&self.terms[0].term.split.units)))
    }

    /// A strip's term, and its number within that.
    fn strip(&self, strip: usize) -> (&Term, usize) {
        let placed = &self.terms[self.terms.partition_point(|term| term.first_strip <= strip) - 1];
        (&placed.term, strip - placed.first_strip)
    }

    /// Likewise for a unit.
    fn unit(&self, unit: u64) -> (&Term, u64) {
        let placed = &self.terms[self.terms.partition_point(|term| term.first_unit <= unit) - 1];
        (&placed.term, unit - placed.first_unit)
    }
}

fn lay_out(terms: &[PlacedTerm]) -> Layout {
    let strips = terms.iter().flat_map(|PlacedTerm { term, first_unit, .. }| {
        let moved = move |units: &Range<u64>| first_unit + units.start..first_unit + units.end;
        term.layout.strips.iter().map(move |strip| Strip { units: moved(&strip.units), ..*strip })
    });
    Layout { strips: strips.collect(), ..terms[0].term.layout }
}

impl Countable for ColorSplit {
    fn recount(&self, unit: u64, stop: &Stop) -> Result<u128, Stopped> {
        let (term, unit) = self.unit(unit);
        term.recount(unit, stop)
    }

    /// Blocks shrink to fit, and then give way to the other fillers, which must always fit.
    fn fit(&mut self, room: Room) -> u64 {
        let (Term { split, forced, .. }, threads) = (&self.terms[0].term, room.threads as u64);
        let has_blocks = room.has_one_queue && forced.is_none_or(Filler::needs_blocks);
        let limits = Limits::of(split.n, room);
        let mut models = self.choose(room.todo, None);
        if has_blocks && memory::least_for_workers(&models, threads) <= room.bytes {
            models = self.choose(room.todo, Some(limits));
            // A quarter of what is spare goes to the tiles of the other fillers.
            let spare = room.bytes.saturating_sub(memory::least_for_workers(&models, threads));
            if memory::store(&models) > spare / 4 * 3 {
                models = self.choose(room.todo, Some(Limits { store: spare / 4 * 3, ..limits }));
            }
            if memory::store(&models) + memory::least_for_workers(&models, threads) > room.bytes {
                models = self.choose(room.todo, None);
            }
        }
        // The terms' strips mix, so they draw on one allowance.
        let (allowance, peak) = memory::divide(&models, threads, room.bytes);
        self.terms.iter_mut().for_each(|placed| placed.term.allowance = allowance.clone());
        peak
    }
}

impl Work for ColorSplit {
    type Shared = <Term as Work>::Shared;
    type Scratch = Scratch;

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn sign(&self, unit: u64) -> i128 {
        if unit < self.terms[0].term.layout.units() { 1 } else { -1 }
    }

    fn set_up(
        &self,
        strip: usize,
        step: usize,
        shared: &Self::Shared,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let (term, strip) = self.strip(strip);
        term.set_up(strip, step, shared, scratch, stop)
    }

    /// Only an empty board has blocks, and that is the first term.
    fn blocks<'a>(&'a self, strip: usize, todo: &UnitSet) -> Option<Blocks<'a, Scratch>> {
        let (term, strip) = self.strip(strip);
        term.blocks(strip, todo)
    }

    fn count(
        &self,
        units: Range<u64>,
        shared: &Self::Shared,
        scratch: &mut Scratch,
        stop: &Stop,
        emit: Emit,
    ) -> Result<(), Stopped> {
        let (term, start) = self.unit(units.start);
        let offset = units.start - start;
        term.count(start..units.end - offset, shared, scratch, stop, &mut |unit, count| {
            emit(offset + unit, count)
        })
    }
}

impl Sampled for ColorSplit {
    fn least_sample_cost(&self, strip: usize) -> f64 {
        let (term, strip) = self.strip(strip);
        term.least_sample_cost(strip)
    }

    fn recount_cost(&self, strip: usize, pace: f64) -> f64 {
        let (term, strip) = self.strip(strip);
        term.recount_cost(strip, pace)
    }

    fn sample(
        &self,
        unit: u64,
        seconds: f64,
        random: &mut Rng,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<Sample, Stopped> {
        let (sign, (term, unit)) = (self.sign(unit), self.unit(unit));
        let sample = term.sample(unit, seconds, random, scratch, stop)?;
        Ok(Sample { count: sign as f64 * sample.count, ..sample })
    }
}
