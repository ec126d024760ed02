//! Multiplies the totals of a piece by the stored tables, and stores those that are needed again.
//!
//! ```text
//! for each cell of the window:
//!     gather that cell of every table from the totals, which are by pass, into the order of the slots
//!     for each cell of a table that it stands for, and each slot:
//!         add new cell x stored cell x weight to the slot's product
//!         if the slot's new table is to be stored, replace the stored cell
//! ```

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};

use super::cover::PASS;
use super::form::Totals;
use super::guard::{self, SlotSums};
use super::pieces::Piece;
use super::rounds::{LAYERS, Visit};
use super::store::{self, Cells, SHELF, Store};
use super::window::{NO_CELL, Window};
use crate::color_split::strips::Frame;
use crate::color_split::tables::pattern::DARK;
use crate::color_split::tables::table::MAX_GROUPS;
use crate::simd::prefetch;

/// A cell that has this value may be too small.
const SATURATED: u16 = u16::MAX;

// A product has at most this many terms, with weights up to 8.
const _: () = assert!(8 * (MAX_GROUPS as u128 * SATURATED as u128).pow(2) <= u64::MAX as u128);

/// Which table of a round goes to which slot, by shelf.
pub(super) struct Routing(Vec<Route>);

/// For one shelf. Its arrays are by layer and slot.
#[derive(Clone, Default)]
struct Route {
    /// The place of the new table among the totals of all passes.
    places: [[u16; SHELF]; LAYERS],
    /// All ones if the new table is to be stored.
    stored: [[u16; SHELF]; LAYERS],
    /// How many layers are in use. With none, the round passes this shelf by.
    layers: usize,
}

impl Routing {
    /// `place` finds a visit's table among the totals. Slots without a visit get the zeros at
    /// `none`.
    pub fn new(
        slots: usize,
        visits: &[Visit],
        none: usize,
        place: impl Fn(&Visit) -> usize,
    ) -> Self {
        assert!(none <= u16::MAX.into(), "a place has 16 bits");
        let idle = Route { places: [[none as u16; _]; _], ..Route::default() };
        let mut routes = vec![idle; slots.div_ceil(SHELF)];
        for visit in visits {
            let (route, slot) = (&mut routes[visit.slot / SHELF], visit.slot % SHELF);
            route.places[visit.layer][slot] = place(visit) as u16;
            route.stored[visit.layer][slot] = if visit.is_stored { !0 } else { 0 };
            route.layers = route.layers.max(visit.layer + 1);
        }
        Self(routes)
    }

    /// Where a visit's table is among the totals.
    pub fn place(&self, visit: &Visit) -> usize {
        self.0[visit.slot / SHELF].places[visit.layer][visit.slot % SHELF].into()
    }

    /// The sums of a slot's stored cells, unless the round passed its shelf by.
    pub fn sums(&self, products: &[Products], slot: usize) -> Option<SlotSums> {
        let (shelf, slot) = (slot / SHELF, slot % SHELF);
        let Products { found, left, .. } = &products[shelf];
        (self.0[shelf].layers > 0).then(|| SlotSums { found: found[slot], left: left[slot] })
    }
}

/// For one shelf.
#[derive(Clone, Default)]
pub(super) struct Products {
    /// By layer and slot: the weighted sum of the new cells times the stored ones, and the largest
    /// cell.
    sums: [[u64; SHELF]; LAYERS],
    largest: [[u16; SHELF]; LAYERS],
    /// By slot, for the guard: the sums of the stored cells as they were read, and as they were
    /// written.
    found: [u16; SHELF],
    left: [u16; SHELF],
}

impl Products {
    /// A visit's product, unless a cell of either table is saturated.
    pub fn of(shelves: &[Self], visit: &Visit) -> Option<u64> {
        let (shelf, slot) = (&shelves[visit.slot / SHELF], visit.slot % SHELF);
        (shelf.largest[visit.layer][slot] < SATURATED).then_some(shelf.sums[visit.layer][slot])
    }

    /// Takes one cell of the new tables, whose weight is 2 to the power `shift`. Sums wrap, to keep
    /// the loop in vectors; the assertion on [`SATURATED`] shows that a product never does.
    #[inline(always)]
    fn take(&mut self, new: &[[u16; SHELF]; LAYERS], shift: u32, route: &Route, cells: &Cells) {
        let old = store::read(cells);
        let mut kept = old;
        // The 16-bit steps have loops of their own, so that they fill whole vectors.
        for layer in 0..route.layers.min(LAYERS) {
            let (new, stored) = (&new[layer], &route.stored[layer]);
            for slot in 0..SHELF {
                self.largest[layer][slot] = self.largest[layer][slot].max(new[slot].max(old[slot]));
                kept[slot] = kept[slot] & !stored[slot] | new[slot] & stored[slot];
            }
            for slot in 0..SHELF {
                let product = u64::from(u32::from(new[slot]) * u32::from(old[slot])) << shift;
                self.sums[layer][slot] = self.sums[layer][slot].wrapping_add(product);
            }
        }
        for slot in 0..SHELF {
            self.found[slot] = self.found[slot].wrapping_add(old[slot]);
            self.left[slot] = self.left[slot].wrapping_add(kept[slot]);
        }
        store::write(cells, kept);
    }

    fn add(&mut self, other: &Self) {
        for (layer, slot) in iproduct!(0..LAYERS, 0..SHELF) {
            self.sums[layer][slot] += other.sums[layer][slot];
            self.largest[layer][slot] = self.largest[layer][slot].max(other.largest[layer][slot]);
        }
        for slot in 0..SHELF {
            self.found[slot] = self.found[slot].wrapping_add(other.found[slot]);
            self.left[slot] = self.left[slot].wrapping_add(other.left[slot]);
        }
    }
}

/// What came of depositing one piece, or all the pieces of a round so far.
#[derive(Default)]
pub(super) struct Deposited {
    /// By shelf.
    pub products: Vec<Products>,
    /// The places, among the totals, of the tables that changed while they waited.
    pub spoilt: BTreeSet<usize>,
}

impl Deposited {
    pub fn add(&mut self, other: Self) {
        self.products.resize(other.products.len(), Products::default());
        self.products.iter_mut().zip(&other.products).for_each(|(sum, new)| sum.add(new));
        self.spoilt.extend(other.spoilt);
    }
}

/// A piece's totals, and all that says where they go.
pub(super) struct Deposit<'a> {
    pub frame: Frame<'a>,
    pub piece: &'a Piece,
    pub window: &'a Window,
    pub routing: &'a Routing,
    /// By pass and cell of the window.
    pub totals: &'a [Totals],
    /// By pass: the sums of those, as they were when the piece was filled.
    pub sums: &'a [Totals],
}

impl Deposit<'_> {
    #[inline(always)]
    pub fn multiply(&self, store: &Store) -> Deposited {
        /// How many cells ahead the store is prefetched.
        const AHEAD: usize = 2;
        /// The same for the totals, of which four fill a cache line.
        const TOTALS_AHEAD: usize = 4;
        let (Routing(routes), cells) = (self.routing, self.window.cells.len());
        let mut products = vec![Products::default(); routes.len()];
        let mut sums = vec![[0; PASS]; self.sums.len()];
        let mut targets = Vec::new();
        // It has a place for every 16-bit index, which spares the lookups below a check.
        let mut by_place: Box<[Totals; (1 << 16) / PASS]> = bytemuck::zeroed_box();
        for cell in 0..cells {
            for (shelves, _) in self.targets(cell + AHEAD, store) {
                shelves.iter().for_each(|cells| prefetch(cells));
            }
            targets.clear();
            targets.extend(self.targets(cell, store));
            for (pass, totals) in self.totals[cell..].iter().step_by(cells).enumerate() {
                prefetch(std::ptr::from_ref(totals).wrapping_add(TOTALS_AHEAD));
                by_place[pass] = *totals;
                guard::add(&mut sums[pass], &by_place[pass]);
            }
            let by_place = by_place.as_flattened();
            for (shelf, (route, products)) in routes.iter().zip(&mut products).enumerate() {
                if route.layers == 0 {
                    continue;
                }
                let mut new = [[0; SHELF]; LAYERS];
                for layer in 0..route.layers.min(LAYERS) {
                    for slot in 0..SHELF {
                        new[layer][slot] = by_place[usize::from(route.places[layer][slot])];
                    }
                }
                for &(shelves, shift) in &targets {
                    products.take(&new, shift, route, &shelves[shelf]);
                }
            }
        }
        let both = sums.as_flattened().iter().zip(self.sums.as_flattened());
        Deposited { products, spoilt: both.positions(|(now, before)| now != before).collect() }
    }

    /// The cells of a table that one cell of the window stands for, at most one for each of the
    /// piece's groups: where each is stored, and the logarithm of its weight.
    #[inline(always)]
    fn targets<'s>(
        &self,
        cell: usize,
        store: &'s Store,
    ) -> impl Iterator<Item = (&'s [Cells], u32)> {
        let Frame { sides: [evens, odds], color, .. } = self.frame;
        let shelves = self.routing.0.len();
        let by_view = self.window.cells.get(cell).copied().unwrap_or([NO_CELL; _]);
        let groups = self.piece.groups.iter().filter(move |viewed| by_view[viewed.view] != NO_CELL);
        groups.map(move |viewed| {
            // Outer queens stand in even rows: on even columns if they are dark, and on odd ones if
            // light.
            let (outer, inner) = (viewed.group, usize::from(by_view[viewed.view]));
            let (even, odd) = if color == DARK { (outer, inner) } else { (inner, outer) };
            let weight = evens.classes[even].weight(odds.classes[odd]);
            (store.cell(even * odds.len() + odd, shelves), weight.ilog2())
        })
    }
}
