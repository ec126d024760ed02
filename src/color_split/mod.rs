//! The color split. Queens on squares of different colors share no diagonal, so
//!
//! ```text
//! Q(n) = sum over row sets R and column sets C of  Dark(R, C) * Light(not R, not C)
//! ```
//!
//! A unit is one `R`. It fills a table over all `C` for each color, and returns their dot product.
//! Large boards do that for whole blocks of units at once. `docs/algorithms.md` tells the whole
//! story.

mod cost;
pub(crate) mod fillers;
pub(crate) mod fit;
mod numbering;
pub(crate) mod pinned;
mod recount;
mod sample;
mod strips;
mod tables;
#[cfg(test)]
mod tests;
mod unit;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use self::cost::memory;
use self::cost::model::Model;
use self::fillers::join::Allowance;
use self::fillers::popcount::gpu::Helper;
use self::fillers::popcount::{Geometry, Store};
use self::fillers::{Ready, Scratch};
pub(crate) use self::numbering::laps::Pack;
use self::numbering::units::Units;
use self::strips::Split;
use self::strips::size::Thinning;
use self::unit::OpenStrip;
use crate::board::Board;
use crate::engine::layout::{Layout, Strip};
use crate::engine::stop::{Stop, Stopped};
use crate::engine::units::UnitSet;
use crate::engine::work::{Blocks, Emit, Helpers, Work};
use crate::reference::picks::{Picks, Recountable};
use crate::simd::Isa;

/// The time of a unit of an empty strip.
const IDLE_SECONDS: f64 = 2e-7;

/// The units of all terms, one term after another. All but the first are subtracted.
pub(crate) struct ColorSplit {
    /// By strip.
    parts: Vec<Part>,
    layout: Layout,
    /// The units for which the fillers were chosen.
    todo: UnitSet,
    allowance: Allowance,
    /// The expected peak of memory.
    peak: u64,
    /// Whether more memory would let the popcount filler do much more of the work.
    pub is_cramped: bool,
    /// Made for the first block.
    store: OnceLock<Store>,
    pack: Arc<OnceLock<Pack>>,
    /// The card that fills pieces beside the workers.
    pub helper: Option<Arc<Helper>>,
}

/// A strip of one term.
#[derive(Clone)]
struct Part {
    split: Arc<Split>,
    /// Its number in that term.
    strip: usize,
    /// `None` if there is nothing to count.
    model: Option<Model>,
}

impl Part {
    fn units(&self) -> Range<u64> {
        self.split.units.strips[self.strip].units.clone()
    }

    /// With the costs of `model`.
    fn costs(&self, model: Option<Model>) -> Strip {
        let idle = || Strip { units: self.units(), unit_cost: IDLE_SECONDS, ..Strip::default() };
        model.map_or_else(idle, |model| model.strip(self.units()))
    }

    fn geometry(&self) -> Option<Geometry<'_>> {
        let model = self.model?;
        Some(Geometry::new(&self.split, self.strip, model.sizes, model.blocks?))
    }
}

impl ColorSplit {
    pub fn new(board: &Board, isa: Isa, stop: &Stop) -> Result<Self, Stopped> {
        Self::of_terms(&numbering::terms::boards(board), isa, stop)
    }

    fn of_terms(boards: &[Board], isa: Isa, stop: &Stop) -> Result<Self, Stopped> {
        let (mut parts, mut ring) = (Vec::<Part>::new(), None);
        for board in boards {
            let units = Units::of(board, parts.last().map_or(0, |part| part.units().end), stop)?;
            ring.get_or_insert(units.chain());
            let thinning = Thinning::of(&units.open);
            let split = Arc::new(Split::new(units, isa));
            for strip in 0..split.units.strips.len() {
                stop.check_clock()?;
                let model = Model::new(&split, strip, thinning);
                parts.push(Part { split: Arc::clone(&split), strip, model });
            }
        }
        Ok(Self::of_parts(parts, ring.unwrap_or(1)))
    }

    /// `ring` is how many consecutive units pass tables on, and go to one shard.
    fn of_parts(parts: Vec<Part>, ring: u64) -> Self {
        let strips = parts.iter().map(|part| part.costs(part.model)).collect();
        let layout = Layout { strips, chain: ring };
        let todo = UnitSet::all(&layout);
        let allowance = memory::ample();
        Self {
            parts,
            layout,
            todo,
            allowance,
            peak: 0,
            is_cramped: false,
            store: OnceLock::new(),
            pack: Arc::default(),
            helper: None,
        }
    }

    /// The modelled seconds of the whole count. They depend on no kernel, nor on the fillers in
    /// use: `auto` must choose one algorithm on all the machines of a job.
    pub fn cost(&self) -> f64 {
        let cost = |part: &Part| part.costs(part.model.map(Model::neutral)).total_cost();
        self.parts.iter().map(cost).sum()
    }

    /// How many units the first term has, if that is an empty board.
    pub fn empty_board_units(&self) -> Option<u64> {
        let split = &self.parts.first()?.split;
        split.is_empty_board().then(|| split.units.strips.last().map_or(0, |strip| strip.units.end))
    }

    /// Whether the shards of this job may be dealt blocks.
    pub fn has_pack(&self) -> bool {
        let split = self.parts.last().map(|part| &part.split);
        split.is_some_and(|split| split.is_empty_board() && split.n >= Pack::LEAST_SIZE)
    }

    /// Those blocks.
    pub fn pack(&self) -> Option<&Pack> {
        self.has_pack().then(|| self.pack.get_or_init(|| Pack::of(&self.parts[0].split.units)))
    }

    #[cfg(test)]
    pub fn sabotage(&self, saboteur: fillers::popcount::sabotage::Saboteur) {
        let _ = self.store().saboteur.set(saboteur);
    }

    fn store(&self) -> &Store {
        self.store.get_or_init(|| Store::new(memory::store(&self.models())))
    }

    fn part_of(&self, unit: u64) -> &Part {
        &self.parts[self.layout.strip_of(unit)]
    }

    fn models(&self) -> Vec<Model> {
        self.parts.iter().filter_map(|part| part.model).collect()
    }

    /// `None` if all its units are zero.
    fn open(&self, &Part { ref split, strip, model, .. }: &Part) -> Option<OpenStrip> {
        let model = model?;
        let allowance =
            if model.blocks.is_some() { &memory::for_recount(model) } else { &self.allowance };
        OpenStrip::new(Arc::clone(split), strip, split.sides(strip), model, allowance)
    }
}

impl Recountable for ColorSplit {
    fn search(&self, unit: u64, picks: &mut Picks, stop: &Stop) -> Result<(), Stopped> {
        let Part { split, .. } = self.part_of(unit);
        let (_, rows, weight) = split.units.get(unit);
        if weight == 0 {
            return Ok(());
        }
        let (board, has_keys) = (split.units.open.rows(), split.is_empty_board());
        recount::search(board, rows.as_set(), weight, has_keys, picks, stop)
    }
}

impl Work for ColorSplit {
    type Shared = OnceLock<Option<OpenStrip>>;
    type Scratch = Scratch;

    fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The first term, whose units start at 0, is added. The others are subtracted from it.
    fn sign(&self, unit: u64) -> i128 {
        if self.part_of(unit).split.units.strips[0].units.start == 0 { 1 } else { -1 }
    }

    fn set_up(
        &self,
        strip: usize,
        step: usize,
        shared: &Self::Shared,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let part = &self.parts[strip];
        let step = part.model.and_then(|model| model.steps().nth(step));
        let open = shared.get_or_init(|| self.open(part)).as_ref();
        let Some((open, (color, pattern))) = open.zip(step) else { return Ok(()) };
        let Ready::Join(join) = &open.ready[color] else { return Ok(()) };
        join.shared_trees(open.frame(color), pattern, &mut scratch.join, stop).map(drop)
    }

    fn helpers(&self) -> Helpers {
        self.helper.as_ref().map(|helper| helper.feeders()).unwrap_or_default()
    }

    fn equip_helper(&self, scratch: &mut Scratch) {
        self.helper.iter().for_each(|helper| scratch.as_mut().feed(helper));
    }

    fn take_memory_faults(scratch: &mut Scratch) -> u64 {
        std::mem::take(&mut scratch.memory_faults)
    }

    fn blocks<'a>(&'a self, todo: &'a UnitSet) -> Blocks<'a, Scratch> {
        let geometries = self.parts.iter().filter_map(Part::geometry);
        let blocks = geometries.flat_map(move |geometry| geometry.blocks(todo, self.store()));
        Box::new(blocks.map(|block| Arc::new(block) as Arc<_>))
    }

    fn count(&self, unit: u64, scratch: &mut Scratch, stop: &Stop) -> Result<u128, Stopped> {
        let mut found = 0;
        self.count_all(unit..unit + 1, &OnceLock::new(), scratch, stop, &mut |_, count| {
            found = count
        })?;
        Ok(found)
    }

    fn count_all(
        &self,
        units: Range<u64>,
        shared: &Self::Shared,
        scratch: &mut Scratch,
        stop: &Stop,
        emit: Emit,
    ) -> Result<(), Stopped> {
        let Some(open) = shared.get_or_init(|| self.open(self.part_of(units.start))) else {
            units.for_each(|unit| emit(unit, 0));
            return Ok(());
        };
        open.count(units, scratch, stop, emit)
    }
}
