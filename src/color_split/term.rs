//! The color split of one board, which is one term of the count.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::block::{self, Running};
use super::cost::lanes::{Limits, full_blocks};
use super::cost::memory;
use super::cost::model::Model;
use super::fillers::Filler;
use super::fillers::join::Allowance;
use super::fillers::popcount::Geometry;
use super::fillers::popcount::store::Store;
use super::kind::Kind;
use super::kind::constrained::Constrained;
use super::kind::empty::Empty;
use super::numbering::laps::cut;
use super::numbering::units::Units;
use super::recount;
use super::strips::Split;
use super::strips::size::Thinning;
use super::tables::columns::ColumnSets;
use super::unit::{OpenStrip, Scratch};
use crate::board::Board;
use crate::engine::layout::{Layout, Strip};
use crate::engine::stop::{Stop, Stopped};
use crate::engine::units::UnitSet;
use crate::engine::work::{Blocks, Emit, Work, one_by_one};
use crate::simd::Isa;

/// The time of a unit of an empty strip.
const IDLE_SECONDS: f64 = 2e-7;

pub(crate) struct Term {
    pub split: Split,
    /// By strip; `None` where there is nothing to count.
    pub models: Vec<Option<Model>>,
    pub layout: Layout,
    pub allowance: Allowance,
    /// The filler to use wherever it can be used.
    pub forced: Option<Filler>,
    /// The units for which the fillers were chosen.
    pub todo: UnitSet,
    /// Made for the first block.
    pub store: OnceLock<Store>,
}

impl Term {
    pub fn new(board: &Board, isa: Isa, stop: &Stop) -> Result<Self, Stopped> {
        let units = Units::of(board, stop)?;
        let kind: Box<dyn Kind> = match &units.symmetry {
            Some(symmetry) => Box::new(Empty::new(board.size(), symmetry.clone())),
            None => Box::new(Constrained(units.open.clone())),
        };
        let (thinning, split) = (Thinning::of(&units.open), Split::new(units, kind, isa));
        let model = |strip| {
            stop.check_clock()?;
            Ok(split.extent(strip).map(|extent| Model::new(&split, strip, &extent, thinning)))
        };
        let models = (0..split.units.strips.len()).map(model).collect::<Result<_, _>>()?;
        let mut term = Self {
            split,
            models,
            layout: Layout::default(),
            allowance: memory::ample(),
            forced: None,
            todo: UnitSet::default(),
            store: OnceLock::new(),
        };
        term.lay_out();
        Ok(term)
    }

    /// The units of each strip, with its model.
    fn strips(&self) -> impl Iterator<Item = (Range<u64>, Option<Model>)> {
        self.split
            .units
            .strips
            .iter()
            .map(|strip| strip.units.clone())
            .zip(self.models.iter().copied())
    }

    fn lay_out(&mut self) {
        let strips = self.strips().map(|(units, model)| match model {
            Some(model) => model.strip(units),
            None => Strip { units, unit_cost: IDLE_SECONDS, ..Strip::default() },
        });
        let block = self.split.units.shard_block();
        self.layout = Layout { strips: strips.collect(), chain: block, shard_block: block };
    }

    /// The modelled seconds of the whole term, which are the same for every kernel.
    pub fn cost(&self) -> f64 {
        let cost = |(units, model): (Range<u64>, Option<Model>)| match model {
            Some(model) => model.neutral_seconds(units),
            None => (units.end - units.start) as f64 * IDLE_SECONDS,
        };
        self.strips().map(cost).sum()
    }

    /// Chooses the fillers of each strip, for a run of `todo` that may use blocks within `limits`.
    pub fn choose(&mut self, todo: &UnitSet, limits: Option<Limits>) {
        let (split, forced) = (&self.split, self.forced);
        for (strip, model) in self.models.iter_mut().enumerate() {
            let Some(model) = model else { continue };
            let choose = |blocks| model.choose(split.isa.kernel(), forced, blocks);
            // Sorting the laps takes a while, so it is left out where no blocks could win.
            let limits = limits.filter(|_| {
                split.kind.has_laps() && choose(Some(full_blocks(split.isa))).lanes > 0
            });
            let most = limits.and_then(|limits| limits.largest(model.sizes, split.isa));
            *model = choose(
                most.and_then(|most| block::size(&block::laps_to_do(split, strip, todo), most)),
            );
        }
        (self.todo, self.store) = (todo.clone(), OnceLock::new());
        self.lay_out();
    }

    /// Counts a unit as an audit does.
    pub fn recount(&self, unit: u64, stop: &Stop) -> Result<u128, Stopped> {
        let ((_, rows, weight), Split { units, kind, .. }) =
            (self.split.units.get(unit), &self.split);
        if weight == 0 {
            return Ok(0);
        }
        Ok(u128::from(weight)
            * recount::count(units.open.rows(), rows.as_set(), kind.keys(), stop)?)
    }

    /// `None` if all its units are zero.
    pub fn open(&self, strip: usize) -> Option<OpenStrip> {
        self.open_on(strip, self.models[strip]?.fillers, self.split.sides(strip))
    }

    pub fn open_on(
        &self,
        strip: usize,
        fillers: [Filler; 2],
        sides: [ColumnSets; 2],
    ) -> Option<OpenStrip> {
        OpenStrip::new(
            &self.split,
            strip,
            sides,
            self.models[strip]?.sizes,
            fillers,
            &self.allowance,
        )
    }
}

impl Work for Term {
    type Shared = OnceLock<Option<OpenStrip>>;
    type Scratch = Scratch;

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn set_up(
        &self,
        strip: usize,
        step: usize,
        shared: &Self::Shared,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let step = self.models[strip].and_then(|model| model.steps().nth(step));
        let (Some(open), Some((color, pattern, _))) =
            (shared.get_or_init(|| self.open(strip)), step)
        else {
            return Ok(());
        };
        open.ready[color].set_up(
            open.frame(&self.split, color),
            pattern,
            &mut scratch.buffers,
            stop,
        )
    }

    fn blocks<'a>(&'a self, strip: usize, todo: &UnitSet) -> Option<Blocks<'a, Scratch>> {
        let model = self.models[strip].filter(|model| model.lanes > 0)?;
        let geometry = Arc::new(Geometry::new(&self.split, strip, model.sizes));
        let store = self.store.get_or_init(|| {
            Store::new(memory::store(&Vec::from_iter(self.models.iter().flatten().copied())))
        });
        let laps = block::laps_to_do(&self.split, strip, todo);
        let blocks = Vec::from_iter(cut(&laps, model.lanes).map(|laps| block::lanes(laps, todo)));
        Some(Box::new(blocks.into_iter().map(move |lanes| {
            Arc::new(Running::new(self, Arc::clone(&geometry), &lanes, store)) as Arc<_>
        })))
    }

    fn count(
        &self,
        units: Range<u64>,
        shared: &Self::Shared,
        scratch: &mut Scratch,
        stop: &Stop,
        emit: Emit,
    ) -> Result<(), Stopped> {
        match shared.get_or_init(|| self.open(self.split.units.get(units.start).0)) {
            Some(open) => open.count(&self.split, units, scratch, stop, emit),
            None => one_by_one(units, stop, emit, |_| Ok(0)),
        }
    }
}
