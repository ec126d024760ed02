//! Finds a cheap cover by ruin and repair.
//!
//! ```text
//! serve every table, greedily
//! for each step:
//!     ruin:   close a few stems that could serve some of the same tables
//!     repair: serve their tables again, in passes that have room or else by new stems
//!     undo all that if the cover got dearer by more than a random allowance, which shrinks to nothing
//! ```

use std::collections::HashMap;

use fastrand::Rng;

use super::prices::{PASS, Prices};
use crate::bits::ones;
use crate::engine::stop::Stop;

/// The mean allowance of the first step, as a share of the cost of a usual stem.
const FIRST_ALLOWANCE: f64 = 0.5;
/// A step closes one stem, and up to this many of its neighbours.
const NEIGHBOURS: usize = 2;
/// A stem is worth this share of a table for each table that it could serve, up to two passes of
/// them, since later steps can move those to it.
const PROSPECT: f32 = 0.15;

/// Tables, stems and parents are indexes into the lists of a [`Search`].
type Index = u32;

struct Table {
    rows: u64,
    /// Every stem that could serve it, and those of them that are open.
    stems: Vec<Index>,
    open_stems: Vec<Index>,
    /// The one that does.
    stem: Option<Index>,
}

/// A possible stem. It is open while it serves a table.
struct Stem {
    rows: u64,
    /// Every table that it could serve, and how many it does.
    tables: Vec<Index>,
    load: usize,
    /// Every parent that it could have, and the one that it has while it is open.
    parents: Vec<Index>,
    parent: Index,
    price: f32,
    pass_price: f32,
}

struct Parent {
    rows: u64,
    open_stems: u32,
    price: f32,
    sift_price: f32,
}

impl Parent {
    /// What one more stem would add to the cover's cost by having this parent.
    fn next_price(&self) -> f32 {
        self.sift_price + if self.open_stems == 0 { self.price } else { 0.0 }
    }
}

/// A stem of the finished cover.
pub(super) struct Chosen {
    pub rows: u64,
    pub parent: u64,
    pub tables: Vec<u64>,
}

pub(super) struct Search {
    tables: Vec<Table>,
    stems: Vec<Stem>,
    parents: Vec<Parent>,
    /// The cost of the cover as it stands.
    cost: f64,
    /// The tables that the repair has yet to look at.
    unserved: Vec<Index>,
    /// Each move of this step: the table, and the stem that it left with that stem's parent.
    moves: Vec<(Index, Option<(Index, Index)>)>,
    random: Rng,
}

impl Search {
    /// Starts from a greedy cover.
    pub fn new(prices: &Prices, row_sets: &[u64]) -> Self {
        let (mut tables, mut stems, mut parents) = (Vec::new(), Vec::<Stem>::new(), Vec::new());
        // Stems and parents differ in their number of rows, so one map can number both.
        let mut numbers = HashMap::<u64, Index>::new();
        for (table, &rows) in (0..).zip(row_sets) {
            let mut own = Vec::new();
            for first in ones(rows) {
                for second in ones(rows).take_while(|&second| second < first) {
                    let rows = rows ^ 1 << first ^ 1 << second;
                    let stem = *numbers.entry(rows).or_insert(stems.len() as Index);
                    if stem as usize == stems.len() {
                        stems.push(Stem::new(prices, rows, &mut numbers, &mut parents));
                    }
                    stems[stem as usize].tables.push(table);
                    own.push(stem);
                }
            }
            tables.push(Table { rows, stems: own, open_stems: Vec::new(), stem: None });
        }
        let unserved = (0..tables.len() as Index).collect();
        let random = Rng::with_seed(0);
        let mut search =
            Self { tables, stems, parents, cost: 0.0, unserved, moves: Vec::new(), random };
        search.repair(f64::INFINITY);
        search
    }

    /// A stop ends the search early, with a cover that is whole.
    pub fn improve(&mut self, steps: usize, stop: &Stop) {
        let open = self.stems.iter().filter(|stem| stem.load > 0).count();
        let usual_stem = self.cost / open as f64;
        for step in (0..steps).take_while(|_| stop.check().is_ok()) {
            let mean = FIRST_ALLOWANCE * usual_stem * (1.0 - step as f64 / steps as f64);
            let most = self.cost - mean * (1.0 - self.random.f64()).ln();
            self.moves.clear();
            self.ruin();
            if !self.repair(most) {
                self.undo();
            }
        }
    }

    pub fn chosen(&self) -> impl Iterator<Item = Chosen> {
        let open = (0..).zip(&self.stems).filter(|(_, stem)| stem.load > 0);
        open.map(|(index, stem)| {
            let tables = stem.tables.iter().map(|&table| &self.tables[table as usize]);
            let served = tables.filter(|table| table.stem == Some(index));
            Chosen {
                rows: stem.rows,
                parent: self.parents[stem.parent as usize].rows,
                tables: served.map(|table| table.rows).collect(),
            }
        })
    }

    fn ruin(&mut self) {
        let table = self.random.usize(..self.tables.len());
        let stem = self.tables[table].stem.expect("every table is served between steps");
        self.close(stem);
        for _ in 0..NEIGHBOURS {
            let tables = &self.stems[stem as usize].tables;
            let table = tables[self.random.usize(..tables.len())];
            if let Some(neighbour) = self.tables[table as usize].stem {
                self.close(neighbour);
            }
        }
    }

    fn close(&mut self, stem: Index) {
        for i in 0..self.stems[stem as usize].tables.len() {
            let table = self.stems[stem as usize].tables[i];
            if self.tables[table as usize].stem == Some(stem) {
                self.assign(table, None);
                self.unserved.push(table);
            }
        }
    }

    /// Serves all unserved tables. Gives up and returns false once the cover costs more than
    /// `most`.
    fn repair(&mut self, most: f64) -> bool {
        let mut unserved = std::mem::take(&mut self.unserved);
        self.random.shuffle(&mut unserved);
        unserved.retain(|&table| !self.serve_for_free(table));
        for table in unserved.drain(..) {
            if self.cost <= most && !self.serve_for_free(table) {
                self.serve_unserved(self.best_stem(table));
            }
        }
        self.unserved = unserved;
        self.cost <= most
    }

    /// Puts a table into a pass that has room, if need be by moving one other table out of its way.
    /// Returns whether the table is now served.
    fn serve_for_free(&mut self, table: Index) -> bool {
        if self.tables[table as usize].stem.is_some() {
            return true;
        }
        if let Some(stem) = self.stem_with_room(table) {
            self.assign(table, Some(stem));
            return true;
        }
        let exchange = self.tables[table as usize].open_stems.iter().find_map(|&full| {
            let tables = self.stems[full as usize].tables.iter();
            let mut served =
                tables.filter(|&&other| self.tables[other as usize].stem == Some(full));
            served.find_map(|&other| Some((full, other, self.stem_with_room(other)?)))
        });
        if let Some((full, other, with_room)) = exchange {
            self.assign(other, Some(with_room));
            self.assign(table, Some(full));
        }
        exchange.is_some()
    }

    fn stem_with_room(&self, table: Index) -> Option<Index> {
        let mut open = self.tables[table as usize].open_stems.iter().copied();
        open.find(|&stem| !self.stems[stem as usize].load.is_multiple_of(PASS))
    }

    /// Of a table's stems, the one that costs least for each unserved table that it would take.
    fn best_stem(&self, table: Index) -> Index {
        let price = |&index: &Index| {
            let stem = &self.stems[index as usize];
            let tables = stem.tables.iter().map(|&table| &self.tables[table as usize]);
            let unserved = tables.filter(|table| table.stem.is_none()).count();
            let worth = unserved as f32 + PROSPECT * stem.tables.len().min(2 * PASS) as f32;
            // Positive floats are ordered as their bits are.
            (self.price_of_adding(stem, unserved) / worth).to_bits()
        };
        let best = self.tables[table as usize].stems.iter().copied().min_by_key(price);
        best.expect("a table has three rows or more")
    }

    fn serve_unserved(&mut self, stem: Index) {
        for i in 0..self.stems[stem as usize].tables.len() {
            let table = self.stems[stem as usize].tables[i];
            if self.tables[table as usize].stem.is_none() {
                self.assign(table, Some(stem));
            }
        }
    }

    fn best_parent(&self, stem: &Stem) -> Index {
        let price = |&parent: &Index| self.parents[parent as usize].next_price().to_bits();
        stem.parents.iter().copied().min_by_key(price).expect("a stem has a row")
    }

    /// What the cover would cost more if a stem served so many more tables.
    fn price_of_adding(&self, stem: &Stem, tables: usize) -> f32 {
        let passes = (stem.load + tables).div_ceil(PASS) - stem.load.div_ceil(PASS);
        let mut price = passes as f32 * stem.pass_price;
        if stem.load == 0 {
            price += stem.price + self.parents[self.best_parent(stem) as usize].next_price();
        }
        price
    }

    /// Moves a table to another stem or to none, and notes how to undo that.
    fn assign(&mut self, table: Index, stem: Option<Index>) {
        let left = self.leave(table);
        self.moves.push((table, left));
        if let Some(stem) = stem {
            self.join(table, stem, None);
        }
    }

    fn undo(&mut self) {
        while let Some((table, left)) = self.moves.pop() {
            self.leave(table);
            if let Some((stem, parent)) = left {
                self.join(table, stem, Some(parent));
            }
        }
    }

    /// Serves an unserved table. If that opens the stem, it takes `parent`, or else the cheapest
    /// one.
    fn join(&mut self, table: Index, index: Index, parent: Option<Index>) {
        if self.stems[index as usize].load == 0 {
            let chosen = parent.unwrap_or_else(|| self.best_parent(&self.stems[index as usize]));
            let (stem, parent) =
                (&mut self.stems[index as usize], &mut self.parents[chosen as usize]);
            self.cost += f64::from(stem.price + parent.next_price());
            stem.parent = chosen;
            parent.open_stems += 1;
            for &other in &stem.tables {
                self.tables[other as usize].open_stems.push(index);
            }
        }
        let stem = &mut self.stems[index as usize];
        if stem.load.is_multiple_of(PASS) {
            self.cost += f64::from(stem.pass_price);
        }
        stem.load += 1;
        self.tables[table as usize].stem = Some(index);
    }

    /// The reverse of [`Self::join`]. Returns the stem that the table had, and that stem's parent.
    fn leave(&mut self, table: Index) -> Option<(Index, Index)> {
        let index = self.tables[table as usize].stem.take()?;
        let stem = &mut self.stems[index as usize];
        stem.load -= 1;
        if stem.load.is_multiple_of(PASS) {
            self.cost -= f64::from(stem.pass_price);
        }
        if stem.load == 0 {
            let parent = &mut self.parents[stem.parent as usize];
            parent.open_stems -= 1;
            self.cost -= f64::from(stem.price + parent.next_price());
            for &other in &stem.tables {
                self.tables[other as usize].open_stems.retain(|&open| open != index);
            }
        }
        Some((index, stem.parent))
    }
}

impl Stem {
    /// A closed stem. Those of its parents that are new are added to `known`, and to `numbers`.
    fn new(
        prices: &Prices,
        rows: u64,
        numbers: &mut HashMap<u64, Index>,
        known: &mut Vec<Parent>,
    ) -> Self {
        let parent = |row: u32| {
            let rows = rows ^ 1 << row;
            *numbers.entry(rows).or_insert_with(|| {
                let (price, sift_price) = prices.parent(rows);
                known.push(Parent { rows, open_stems: 0, price, sift_price });
                known.len() as Index - 1
            })
        };
        let parents = ones(rows).map(parent).collect();
        let (price, pass_price) = prices.stem(rows);
        Self { rows, tables: Vec::new(), load: 0, parents, parent: 0, price, pass_price }
    }
}
