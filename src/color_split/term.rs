//! The color split of one board, which is one term of the count.

use std::ops::Range;
use std::sync::OnceLock;

use super::columns::Columns;
use super::cost::memory::MemoryPlan;
use super::cost::model::{self, TableSize, Thinning};
use super::numbering::units::Units;
use super::recount::{self, Keys};
use super::worker::{Scratch, Shared};
use crate::board::Board;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::{Layout, Work};
use crate::simd::Isa;

pub(crate) struct Term {
    pub isa: Isa,
    pub units: Units,
    pub columns: Columns,
    /// By strip; `None` where there is nothing to count.
    pub sizes: Vec<Option<[TableSize; 2]>>,
    pub layout: Layout,
    pub memory: MemoryPlan,
    /// For recounts.
    keys: OnceLock<Keys>,
}

impl Term {
    pub fn new(board: &Board, isa: Isa, stop: &Stop) -> Result<Self, Stopped> {
        let units = Units::of(board, stop)?;
        let (columns, thinning) = (Columns::of(&units), Thinning::of(&units.open));
        let (sizes, strips) = (0..units.strips.len())
            .map(|strip| {
                stop.check_clock().map(|()| model::strip(&units, &columns, (thinning, isa), strip))
            })
            .collect::<Result<_, _>>()?;
        let layout =
            Layout { strips, task_block: units.shard_block(), shard_block: units.shard_block() };
        Ok(Self {
            isa,
            units,
            columns,
            sizes,
            layout,
            memory: MemoryPlan::default(),
            keys: OnceLock::new(),
        })
    }

    /// The modelled time to build the trees of the colors that are best joined.
    pub fn tree_seconds(&self) -> f64 {
        let strip = |(index, sizes): (usize, &Option<[TableSize; 2]>)| {
            let joined =
                self.units.joined_patterns(index, (*sizes)?.map(|size| size.best_filler(1.0)));
            joined.map(|(color, _)| Some((*sizes)?[color].tree_seconds())).sum::<Option<f64>>()
        };
        self.sizes.iter().enumerate().filter_map(strip).sum()
    }

    /// Counts a unit as an audit does.
    pub fn recount(&self, unit: u64, stop: &Stop) -> Result<u128, Stopped> {
        let ((_, rows, weight), open) = (self.units.get(unit), &self.units.open);
        if weight == 0 {
            return Ok(0);
        }
        let keys =
            self.units.symmetry.as_ref().map(|_| self.keys.get_or_init(|| Keys::new(open.size())));
        Ok(u128::from(weight) * recount::count(open.rows(), rows.as_set(), keys, stop)?)
    }
}

impl Work for Term {
    type Shared = OnceLock<Shared>;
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
        self.open(strip, shared)
            .map_or(Ok(()), |strip| strip.shared_trees(step, scratch, stop).map(drop))
    }

    fn count(
        &self,
        units: Range<u64>,
        shared: &Self::Shared,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<u128, Stopped> {
        let (strip, rows, weight) = self.units.get(units.start);
        match self.open(strip, shared).filter(|_| weight > 0) {
            Some(strip) => Ok(u128::from(weight)
                * strip.count(
                    self.units.patterns(rows),
                    units.start + 1..units.end,
                    scratch,
                    stop,
                )?),
            None => Ok(0),
        }
    }
}
