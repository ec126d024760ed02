//! A block, as the engine runs it: the life of a round, from choosing its stems to its units'
//! counts.

use std::collections::HashMap;
use std::mem::take;
use std::sync::{Arc, Mutex, OnceLock};

use itertools::Itertools;

use super::cost::BlockSize;
use super::cover::{Prices, cover};
use super::deposit::{Deposit, Deposited, Products, Routing};
use super::fill::{Filling, Lists, Stems, lists};
use super::form::Totals;
use super::gpu::Helper;
use super::guard::{StoreGuard, sums_by_pass};
use super::pieces::{Piece, pieces};
use super::rounds::{LapToDo, Round, rounds};
#[cfg(test)]
use super::sabotage::Fault;
use super::sizing::laps_to_do;
use super::store::Store;
use super::window::{MAX_EXTRA, Window};
use crate::color_split::numbering::laps::{Lap, cut};
use crate::color_split::strips::size::TableSize;
use crate::color_split::strips::{Frame, Split};
use crate::color_split::tables::columns::ColumnSets;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::units::UnitSet;
use crate::engine::work::{self, RoundEnd};
use crate::simd::vectorised;

/// A worker's buffers.
#[derive(Default)]
pub(crate) struct Buffers {
    lists: Option<Box<dyn Lists>>,
    /// The memory of the latest piece that it deposited.
    pub(super) totals: Vec<Totals>,
    /// The store of its samples.
    pub(super) stand_in: Option<Arc<Store>>,
}

impl Buffers {
    /// Makes its worker a feeder of a card.
    pub fn feed(&mut self, helper: &Arc<Helper>) {
        self.lists = Some(helper.lists());
    }
}

/// What the blocks of a strip share. Its arrays are by color, and are filled when first needed.
pub(crate) struct Geometry<'a> {
    pub(super) split: &'a Split,
    strip: usize,
    pub(super) tables: [TableSize; 2],
    pub(super) size: BlockSize,
    sides: OnceLock<[ColumnSets; 2]>,
    pieces: [OnceLock<Vec<Piece>>; 2],
    /// By color, and by how many columns wider than the board they are.
    windows: [[OnceLock<Window>; MAX_EXTRA + 1]; 2],
}

impl<'a> Geometry<'a> {
    pub fn new(split: &'a Split, strip: usize, tables: [TableSize; 2], size: BlockSize) -> Self {
        let (sides, pieces, windows) = Default::default();
        Self { split, strip, tables, size, sides, pieces, windows }
    }

    /// The blocks that hold the strip's share of `todo`.
    pub fn blocks(self, todo: &UnitSet, store: &'a Store) -> Vec<Block<'a>> {
        let laps = laps_to_do(self.split, self.strip, todo);
        let geometry = Arc::new(self);
        let to_do =
            |lap: &Lap| LapToDo { first: lap.first, units: todo.within(lap.units()).collect() };
        let block = |laps: &[Lap]| Block {
            geometry: Arc::clone(&geometry),
            store,
            laps: laps.iter().map(to_do).collect(),
            rounds: OnceLock::new(),
            guard: StoreGuard::new(laps.len()).into(),
        };
        cut(&laps, geometry.size.laps).map(block).collect()
    }

    fn frame(&self, color: usize) -> Frame<'_> {
        let (split, strip) = (self.split, self.strip);
        let sides = self.sides.get_or_init(|| split.sides(strip));
        Frame { split, strip, color, sides, size: self.tables[color] }
    }

    pub(super) fn pieces(&self, color: usize) -> &[Piece] {
        self.pieces[color].get_or_init(|| pieces(self.frame(color)))
    }

    pub(super) fn piece(&self, color: usize, piece: usize) -> (&Piece, &Window) {
        let piece @ &Piece { extra, .. } = &self.pieces(color)[piece];
        (piece, self.windows[color][extra].get_or_init(|| Window::new(self.frame(color), extra)))
    }
}

pub(crate) struct Block<'a> {
    pub(super) geometry: Arc<Geometry<'a>>,
    store: &'a Store,
    laps: Vec<LapToDo>,
    rounds: OnceLock<Vec<(Round, State)>>,
    guard: Mutex<StoreGuard>,
}

/// What the workers make of a round.
#[derive(Default)]
struct State {
    prepared: OnceLock<(Stems, Routing)>,
    /// By piece: what waits to be deposited.
    filled: Mutex<HashMap<usize, Filled>>,
    /// The sum of the pieces that have been.
    deposited: Mutex<Deposited>,
}

struct Filled {
    totals: Vec<Totals>,
    /// By pass, for the guard.
    sums: Vec<Totals>,
}

const UNPOISONED: &str = "no worker has panicked";

impl Block<'_> {
    pub(super) fn has(&self, unit: u64) -> bool {
        self.laps.iter().flat_map(|lap| &lap.units).any(|units| units.contains(&unit))
    }

    #[cfg(test)]
    fn sabotage(&self, now: Fault, totals: &mut [Totals]) {
        if let Some(saboteur) = self.store.saboteur.get() {
            saboteur.strike(now, totals, |random| self.store.flip_a_bit(random));
        }
    }

    fn planned(&self) -> &[(Round, State)] {
        let all = || rounds(self.geometry.split, &self.laps).into_iter();
        self.rounds.get_or_init(|| all().map(|round| (round, State::default())).collect())
    }

    pub(super) fn rounds(&self) -> impl Iterator<Item = &Round> {
        self.planned().iter().map(|(round, _)| round)
    }

    pub(super) fn filling(&self, round: usize, piece: usize, stop: &Stop) -> Filling<'_> {
        let (piece, window) = self.geometry.piece(self.planned()[round].0.color, piece);
        let (stems, part) = (&self.prepared(round, stop).0, self.geometry.size.part);
        Filling { stems, piece, window, part, unit: self.laps[0].units[0].start }
    }

    fn prepared(&self, round: usize, stop: &Stop) -> &(Stems, Routing) {
        self.prepared_after(round, round, stop)
    }

    /// Chooses a round's stems, unless that has been done. It takes as long over that as it may if
    /// so many rounds keep the workers busy meanwhile.
    pub(super) fn prepared_after(
        &self,
        round: usize,
        rounds_before: usize,
        stop: &Stop,
    ) -> &(Stems, Routing) {
        let (Round { color, outer_rows, visits }, state) = &self.planned()[round];
        state.prepared.get_or_init(|| {
            // A pattern numbers its rows modulo 64 from its first even one, so those above that
            // have wrapped around. Moving all down by 32 puts them in order.
            let from_top = |rows: u64| rows.rotate_left(32);
            let tables = visits.iter().map(|visit| from_top(visit.inner_rows));
            let tables = tables.sorted_unstable().dedup().collect_vec();
            let Geometry { split, size, .. } = *self.geometry;
            let table = self.geometry.tables[*color];
            let prices = Prices::new(split.n, from_top(*outer_rows), size.usual_piece(table));
            let pieces = self.geometry.pieces(*color).len();
            let steps = size.cover_steps(table, tables.len(), pieces, rounds_before);
            let cover = cover(&prices, &tables, steps, stop);
            let stems = Stems::new(from_top(*outer_rows), 1 - *color as u32, cover);
            let places = HashMap::<_, _>::from_iter(stems.tables.iter().copied().zip(0..));
            let routing = Routing::new(self.laps.len(), visits, stems.tables.len(), |visit| {
                places[&from_top(visit.inner_rows)]
            });
            (stems, routing)
        })
    }
}

impl<S: AsMut<Buffers>> work::Block<S> for Block<'_> {
    fn plan(&self) -> Vec<usize> {
        self.rounds().map(|round| self.geometry.pieces(round.color).len()).collect()
    }

    fn prepare(&self, round: usize, stop: &Stop) {
        self.prepared(round, stop);
    }

    fn fill(
        &self,
        round: usize,
        piece: usize,
        scratch: &mut S,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let (Round { color, .. }, state) = &self.planned()[round];
        let geometry = &self.geometry;
        let [evens, odds] = geometry.frame(*color).sides;
        self.store.claim(evens.len() * odds.len(), self.laps.len(), stop)?;
        let Buffers { lists: own, totals, .. } = scratch.as_mut();
        let filling = self.filling(round, piece, stop);
        own.get_or_insert_with(|| lists(geometry.split.isa)).fill(filling, totals, stop)?;
        #[cfg(test)]
        self.sabotage(Fault::Kernel, totals);
        let sums = sums_by_pass(totals, filling.window.cells.len());
        #[cfg(test)]
        [Fault::Waiting, Fault::Store].into_iter().for_each(|fault| self.sabotage(fault, totals));
        state.filled.lock().expect(UNPOISONED).insert(piece, Filled { totals: take(totals), sums });
        Ok(())
    }

    fn deposit(&self, round: usize, piece: usize, scratch: &mut S) {
        let (Round { color, .. }, state) = &self.planned()[round];
        let geometry = &self.geometry;
        let totals = &mut scratch.as_mut().totals;
        let filled = state.filled.lock().expect(UNPOISONED).remove(&piece).expect("it was filled");
        *totals = filled.totals;
        let frame = geometry.frame(*color);
        let (piece, window) = geometry.piece(*color, piece);
        let (_, routing) = state.prepared.get().expect("it was filled");
        let deposit = Deposit { frame, piece, window, routing, totals, sums: &filled.sums };
        let new = vectorised!(geometry.split.isa, |_has| deposit.multiply(self.store));
        state.deposited.lock().expect(UNPOISONED).add(new);
    }

    /// A unit has no count if it met a cell too large for 16 bits, or a table that changed in
    /// memory.
    fn end(&self, round: usize) -> RoundEnd {
        let (Round { visits, .. }, state) = &self.planned()[round];
        let (_, routing) = state.prepared.get().expect("it was filled");
        let Deposited { products, spoilt } = take(&mut *state.deposited.lock().expect(UNPOISONED));
        let mut guard = self.guard.lock().expect(UNPOISONED);
        let memory_faults =
            spoilt.len() as u64 + guard.compare(|slot| routing.sums(&products, slot));
        let mut counts = Vec::new();
        for visit in visits {
            let is_spoilt = guard.is_spoilt(visit) || spoilt.contains(&routing.place(visit));
            let product = if is_spoilt { None } else { Products::of(&products, visit) };
            let count =
                |weight: u32| product.map(|product| u128::from(weight) * u128::from(product));
            counts.extend(visit.units.iter().map(|&(unit, weight)| (unit, count(weight))));
        }
        for visit in visits.iter().filter(|visit| visit.is_stored) {
            guard.replace(visit, spoilt.contains(&routing.place(visit)));
        }
        RoundEnd { counts, memory_faults }
    }
}
