//! Fills the tables of many laps at once, by popcount. The join and the search pay for every match;
//! this counts the last two queens of a vector of placements, in eight tables, with a few instructions.
//!
//! A block is some laps of one strip. It runs in rounds, and all workers share each round's pieces.

pub(crate) mod cost;
mod cover;
mod form;
mod lines;
mod lists;
mod piece;
mod rounds;
pub(crate) mod store;
mod vectors;
mod window;

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use self::form::Totals;
use self::piece::{Lists, Order, Stems, lists};
use self::rounds::{Round, rounds};
use self::store::{Deposit, Products, Routing, Store};
use self::window::{MAX_EXTRA, Piece, Window, pieces};
use crate::color_split::strips::size::TableSize;
use crate::color_split::strips::{Frame, Split};
use crate::color_split::tables::columns::ColumnSets;
use crate::engine::stop::{Stop, Stopped};

/// A lap's first unit, and those of its units that are to be counted.
pub(crate) type Lane = (u64, Vec<Range<u64>>);

/// A worker's buffers.
#[derive(Default)]
pub(crate) struct Buffers {
    lists: Option<Box<dyn Lists>>,
    totals: Vec<Totals>,
}

/// What the blocks of a strip share.
pub(crate) struct Geometry<'a> {
    split: &'a Split,
    strip: usize,
    sides: [ColumnSets; 2],
    /// By color.
    sizes: [TableSize; 2],
    pieces: [Vec<Piece>; 2],
    /// By color and extra width.
    windows: [[OnceLock<Window>; MAX_EXTRA + 1]; 2],
}

impl<'a> Geometry<'a> {
    pub fn new(split: &'a Split, strip: usize, sizes: [TableSize; 2]) -> Self {
        let (pieces_of, windows) = Default::default();
        let mut geometry =
            Self { split, strip, sides: split.sides(strip), sizes, pieces: pieces_of, windows };
        geometry.pieces = [0, 1].map(|color| pieces(geometry.frame(color)));
        geometry
    }

    fn frame(&self, color: usize) -> Frame<'_> {
        Frame {
            split: self.split,
            strip: self.strip,
            color,
            sides: &self.sides,
            size: self.sizes[color],
        }
    }

    fn piece(&self, color: usize, piece: usize) -> (&Piece, &Window) {
        let piece = &self.pieces[color][piece];
        (
            piece,
            self.windows[color][piece.extra]
                .get_or_init(|| Window::new(self.frame(color), piece.extra)),
        )
    }
}

pub(crate) struct Block<'a> {
    geometry: Arc<Geometry<'a>>,
    lanes: usize,
    rounds: Vec<(Round, State)>,
}

/// What the workers make of a round.
#[derive(Default)]
struct State {
    prepared: OnceLock<(Stems, Routing)>,
    /// The sum of the pieces so far.
    products: Mutex<Vec<Products>>,
}

impl<'a> Block<'a> {
    pub fn new(geometry: Arc<Geometry<'a>>, lanes: &[Lane]) -> Self {
        let rounds =
            rounds(geometry.split, lanes).into_iter().map(|round| (round, State::default()));
        Self { lanes: lanes.len(), rounds: rounds.collect(), geometry }
    }

    pub fn units(&self) -> u64 {
        self.rounds
            .iter()
            .flat_map(|(round, _)| &round.visits)
            .map(|visit| visit.units.len() as u64)
            .sum()
    }

    /// The size of the store that it needs.
    pub fn bytes(&self) -> u64 {
        cost::store_bytes(self.geometry.sizes[0], self.lanes)
    }

    /// By round: how many pieces it has.
    pub fn pieces(&self) -> impl Iterator<Item = usize> {
        self.rounds.iter().map(|(round, _)| self.geometry.pieces[round.color].len())
    }

    /// Chooses a round's stems, unless that has been done.
    pub fn prepare(&self, round: usize) {
        self.prepared(round);
    }

    fn prepared(&self, round: usize) -> &(Stems, Routing) {
        let (Round { color, even_rows, visits }, state) = &self.rounds[round];
        state.prepared.get_or_init(|| {
            // A pattern's rows run from -32 to 31.
            let from_top = |rows: u64| rows.rotate_left(32);
            let mut tables =
                Vec::from_iter(visits.iter().map(|visit| from_top(visit.pattern.probing)));
            tables.sort_unstable();
            tables.dedup();
            let cover = cover::cover(self.geometry.split.n, from_top(*even_rows), &tables);
            let stems = Stems::new(from_top(*even_rows), 1 - *color as u32, cover);
            let routing = Routing::new(self.lanes, visits, stems.tables.len(), |visit| {
                let place =
                    stems.tables.iter().position(|&rows| rows == from_top(visit.pattern.probing));
                place.expect("the stems cover every table")
            });
            (stems, routing)
        })
    }

    /// Fills a piece of a round's tables, into `buffers`.
    pub fn fill(
        &self,
        round: usize,
        piece: usize,
        buffers: &mut Buffers,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let (geometry, color) = (&self.geometry, self.rounds[round].0.color);
        let (piece, window) = geometry.piece(color, piece);
        let part = geometry.sizes[color].blocks.expect("the strip runs in blocks").part;
        let order = Order { stems: &self.prepared(round).0, piece, window, part };
        let lists = buffers.lists.get_or_insert_with(|| lists(geometry.split.isa));
        lists.fill(order, &mut buffers.totals, stop)
    }

    /// Takes that piece to the store, which must hold all that earlier rounds left.
    pub fn deposit(&self, round: usize, piece: usize, buffers: &Buffers, store: &Store) {
        let ((Round { color, .. }, state), routing) =
            (&self.rounds[round], &self.prepared(round).1);
        let (frame, (piece, window)) =
            (self.geometry.frame(*color), self.geometry.piece(*color, piece));
        let lists = buffers.lists.as_ref().expect("the piece was filled");
        let new = lists
            .deposit(Deposit { frame, piece, window, routing, totals: &buffers.totals }, store);
        let mut products = state.products.lock().expect("no worker has panicked");
        products.resize(new.len(), Products::default());
        products.iter_mut().zip(&new).for_each(|(sum, new)| sum.add(new));
    }

    /// The units that a finished round completes, and their counts. One that met a cell too large
    /// for 16 bits has none.
    pub fn counts(&self, round: usize) -> Vec<(u64, Option<u128>)> {
        let (Round { visits, .. }, state) = &self.rounds[round];
        let products = state.products.lock().expect("no worker has panicked");
        let mut counts = Vec::new();
        for visit in visits {
            let product = Products::of(&products, visit);
            let count =
                |weight: u32| product.map(|product| u128::from(weight) * u128::from(product));
            counts.extend(visit.units.iter().map(|&(unit, weight)| (unit, count(weight))));
        }
        counts
    }
}
