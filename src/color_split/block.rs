//! Running units in blocks, which all workers share.

use std::sync::Arc;

use super::fillers::popcount::store::Store;
use super::fillers::popcount::{self, Geometry, Lane};
use super::numbering::laps::{Lap, cut};
use super::strips::Split;
use super::strips::size::BlockSize;
use super::unit::Scratch;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::units::UnitSet;
use crate::engine::work::{Block, Emit, Work};

/// The laps of a strip that have units in `todo`.
pub(crate) fn laps_to_do(split: &Split, strip: usize, todo: &UnitSet) -> Vec<Lap> {
    let mut laps = split.units.laps(strip);
    laps.retain(|lap| todo.within(lap.units()).next().is_some());
    laps
}

pub(crate) fn lanes(laps: &[Lap], todo: &UnitSet) -> Vec<Lane> {
    laps.iter().map(|lap| (lap.first, todo.within(lap.units()).collect())).collect()
}

/// What a strip's laps make, in blocks no larger than `most`.
pub(crate) fn size(laps: &[Lap], most: BlockSize) -> Option<BlockSize> {
    let lanes = cut(laps, most.lanes).map(<[Lap]>::len).max()?;
    let middle = cut(laps, lanes).nth(laps.len().div_ceil(lanes) / 2)?;
    let is_near = |a: &Lap, b: &Lap| (a.odd ^ b.odd).count_ones() == 2;
    let some = middle.iter().step_by(middle.len().div_ceil(32));
    let near: usize = some.clone().map(|a| middle.iter().filter(|b| is_near(a, b)).count()).sum();
    Some(BlockSize { lanes, neighbours: near as f64 / some.len() as f64, ..most })
}

/// A block of the popcount filler, as the engine runs it.
pub(crate) struct Running<'a, W> {
    /// It counts the units that the block cannot.
    work: &'a W,
    block: popcount::Block<'a>,
    store: &'a Store,
}

impl<'a, W> Running<'a, W> {
    pub fn new(work: &'a W, geometry: Arc<Geometry<'a>>, lanes: &[Lane], store: &'a Store) -> Self {
        let block = popcount::Block::new(geometry, lanes);
        assert!(block.bytes() <= store.bytes(), "the store holds every block");
        Self { work, block, store }
    }
}

impl<W: Work<Scratch = Scratch>> Block<Scratch> for Running<'_, W> {
    fn units(&self) -> u64 {
        self.block.units()
    }

    fn pieces(&self) -> Vec<usize> {
        self.block.pieces().collect()
    }

    fn prepare(&self, round: usize) {
        self.block.prepare(round);
    }

    fn fill(
        &self,
        round: usize,
        piece: usize,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        self.block.fill(round, piece, &mut scratch.buffers.popcount, stop)
    }

    fn deposit(&self, round: usize, piece: usize, scratch: &mut Scratch) {
        self.block.deposit(round, piece, &scratch.buffers.popcount, self.store);
    }

    fn finish(
        &self,
        round: usize,
        _: &mut Scratch,
        stop: &Stop,
        emit: Emit,
    ) -> Result<(), Stopped> {
        self.block.counts(round).into_iter().try_for_each(|(unit, count)| match count {
            Some(count) => {
                emit(unit, count);
                Ok(())
            }
            // Tables of single units cannot overflow. Their memory is returned at once.
            None => self.work.count(
                unit..unit + 1,
                &Default::default(),
                &mut Scratch::default(),
                stop,
                emit,
            ),
        })
    }
}
