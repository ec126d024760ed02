//! Running one unit: its two tables, by join or by search, and their dot product.

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::columns::ColumnSets;
use super::cost::memory::Tiling;
use super::cost::model::{Filler, TableSize};
use super::join::cache::{SharedTrees, Slot};
use super::join::placements::{Placements, Wanted};
use super::join::tree::Tree;
use super::join::{Corner, Join};
use super::pattern::Pattern;
use super::search::route::Route;
use super::search::{self, Group, Search};
use super::spread::least_moment;
use super::table::{BATCH, Table, dot};
use super::term::Term;
use crate::engine::stop::{Stop, Stopped};
use crate::system::Stopwatch;

/// What the units of a strip share.
pub(crate) struct Shared {
    /// The even and the odd columns.
    pub sides: [ColumnSets; 2],
    /// By color.
    pub fillers: [Filler; 2],
    pub tilings: [Tiling; 2],
    /// One for each joined color and pattern of even rows.
    slots: Vec<((usize, u64), Slot)>,
}

impl Shared {
    pub fn new(term: &Term, strip: usize, sizes: [TableSize; 2], sides: [ColumnSets; 2]) -> Self {
        let fillers = sizes.map(|size| size.filler);
        let slots = term.units.joined_patterns(strip, fillers).map(|tree| (tree, Slot::default()));
        let tilings = sizes.map(|size| size.tiling(term.memory.per_worker));
        Self { sides, fillers, tilings, slots: slots.collect() }
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    /// The CPU time spent building trees, which samples account for apart.
    pub tree_time: Duration,
    placements: Placements,
    join: Join,
    search: Search,
    /// By color: the table in use, and the next one if a search has filled it too. They outlast a
    /// unit, because the next unit can often use one of them.
    tables: [[Table; 2]; 2],
    /// The strips and patterns of those tables that are finished.
    held: [[Option<(usize, Pattern)>; 2]; 2],
}

impl Scratch {
    /// Call this before and after running units on other columns than their strip's own.
    pub fn forget_tables(&mut self) {
        self.held = Default::default();
    }
}

/// Fills the tables of a strip that has cells.
pub(crate) struct StripTables<'a> {
    term: &'a Term,
    index: usize,
    pub sizes: [TableSize; 2],
    pub shared: &'a Shared,
}

impl Term {
    pub fn open<'a>(
        &'a self,
        index: usize,
        shared: &'a OnceLock<Shared>,
    ) -> Option<StripTables<'a>> {
        let sizes = self.sizes[index]?;
        let side = |parity| self.columns.side(&self.units, index, parity);
        let shared = shared.get_or_init(|| Shared::new(self, index, sizes, [0, 1].map(side)));
        let has_cells = shared.sides.iter().all(|side| side.len() > 0);
        has_cells.then_some(StripTables { term: self, index, sizes, shared })
    }
}

impl StripTables<'_> {
    /// The weighted dot product of the two colors' tables. `later` are the worker's next units.
    pub fn count(
        &self,
        patterns: [Pattern; 2],
        later: Range<u64>,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<u128, Stopped> {
        // Only the crowded color is likely to come out empty, which spares the other.
        let crowded = self.term.units.crowded(self.index);
        for color in [crowded, 1 - crowded] {
            let (pattern, wanted) = (patterns[color], Some((self.index, patterns[color])));
            if scratch.held[color][0] != wanted && scratch.held[color][1] == wanted {
                scratch.held[color].swap(0, 1);
                scratch.tables[color].swap(0, 1);
            } else if scratch.held[color][0] != wanted {
                scratch.held[color] = [None; 2];
                let mut next = None;

                match self.shared.fillers[color] {
                    Filler::Join => self.join(color, pattern, scratch, stop)?,
                    Filler::Search => {
                        let route;
                        (route, next) = self.route(color, pattern, later.clone());
                        let groups = self.groups(color, &route, [Some(pattern), next]);
                        self.search(color, &route, &groups, scratch, stop)?;
                    }
                }
                scratch.held[color] = [wanted, next.map(|next| (self.index, next))];
            }
            if scratch.tables[color][0].is_zero() {
                return Ok(0);
            }
        }
        let [dark, light] = scratch.tables.each_ref().map(|tables| &tables[0]);
        Ok(dot(
            self.term.isa,
            dark,
            light,
            self.shared.sides.each_ref().map(|side| &side.classes[..]),
        ))
    }

    fn least_moment(&self, color: usize, pattern: Pattern) -> u32 {
        // The column sets have the moments of the crowded color only.
        if color == self.term.units.crowded(self.index) { least_moment(pattern) } else { 0 }
    }

    /// The search for a table, and the color's next table among `later` if it can fill that too.
    pub fn route(
        &self,
        color: usize,
        pattern: Pattern,
        later: Range<u64>,
    ) -> (Route, Option<Pattern>) {
        let units = &self.term.units;
        let next = units
            .counted_patterns(later)
            .map(|patterns| patterns[color])
            .find(|&next| next != pattern);
        match next.and_then(|next| Route::pair(units, color, [pattern, next])) {
            Some(route) => (route, next),
            None => {
                (Route::single(units, color, pattern, color ^ self.sizes[color].best_outer()), None)
            }
        }
    }

    /// The outer groups that a route must search to fill the tables of `patterns`.
    pub fn groups(
        &self,
        color: usize,
        route: &Route,
        patterns: [Option<Pattern>; 2],
    ) -> Vec<Group> {
        let least =
            patterns.into_iter().flatten().map(|pattern| self.least_moment(color, pattern)).min();
        search::groups(
            &self.term.units,
            color,
            &self.shared.sides,
            route.outer_parity,
            least.unwrap_or(0),
        )
    }

    pub fn search(
        &self,
        color: usize,
        route: &Route,
        groups: &[Group],
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let (sides, tables) = (&self.shared.sides, &mut scratch.tables[color]);
        let (outer, inner) = (&sides[route.outer_parity], &sides[1 - route.outer_parity]);
        tables
            .iter_mut()
            .for_each(|table| table.reset(route.outer_parity, outer.len(), inner.len()));
        let board = (self.term.isa, self.term.units.open.size());
        scratch.search.run(board, route, (groups, &inner.sets[color]), tables, stop)
    }

    /// Fills a table tile by tile.
    pub fn join(
        &self,
        color: usize,
        pattern: Pattern,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let (sliced, probing) = (&self.shared.sides[color], &self.shared.sides[1 - color]);
        let (tiling, least_moment) =
            (self.shared.tilings[color], self.least_moment(color, pattern));
        let quarter = &self.term.units.quarter(pattern.probing, 1 - color);
        let slot = self.shared.slots.iter().position(|(tree, _)| *tree == (color, pattern.sliced));
        let slot = slot.expect("a strip has a slot for each of its trees");

        scratch.join.keep_probes(self.term.memory.kept_probes);
        scratch.tables[color][0].reset(color, sliced.len(), probing.len());
        for (tile, first) in (0..sliced.len()).step_by(tiling.sliced).enumerate() {
            let moments = &sliced.moments[first..sliced.len().min(first + tiling.sliced)];
            let possible = probing.possible(moments, least_moment);
            if possible == 0 {
                continue;
            }
            let shared_trees = self.shared_trees(slot, scratch, stop)?;
            let tree = match &shared_trees {
                Some(shared) => &shared.trees[tile],
                None => &self.tree(slot, first, scratch, stop)?,
            };
            let Scratch { placements, join, tables, .. } = scratch;
            let probing_tiles = probing.sets[color][..possible].chunks(tiling.probing);
            for (groups, batch) in probing_tiles.zip((0..).step_by(tiling.probing / BATCH)) {
                let probes = Wanted { quarter, groups, at_once: tiling.at_once };
                let cells = (&mut tables[color][0], Corner { sliced_group: first, batch });
                join.run(self.term.isa, tree, probes, placements, cells, stop)?;
            }
        }
        scratch.tables[color][0].reflect(probing.originals(), &sliced.reversed);
        Ok(())
    }

    /// The shared trees of one of the strip's slots, if there is room for them.
    pub fn shared_trees(
        &self,
        slot: usize,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<Option<Arc<SharedTrees>>, Stopped> {
        let ((color, _), trees) = &self.shared.slots[slot];
        trees.share(&self.term.memory.trees, self.sizes[*color].tree_bytes(), || {
            let tiles =
                (0..self.shared.sides[*color].len()).step_by(self.shared.tilings[*color].sliced);
            tiles.map(|first| self.tree(slot, first, scratch, stop)).collect()
        })
    }

    /// A slot's tree for the tile of groups from `first` on.
    fn tree(
        &self,
        slot: usize,
        first: usize,
        scratch: &mut Scratch,
        stop: &Stop,
    ) -> Result<Tree, Stopped> {
        let (watch, ((color, rows), _)) = (Stopwatch::start(), &self.shared.slots[slot]);
        let (Tiling { sliced, at_once, .. }, groups) =
            (self.shared.tilings[*color], &self.shared.sides[*color].sets[*color][first..]);
        let quarter = &self.term.units.quarter(*rows, *color);
        let wanted = Wanted { quarter, groups: &groups[..sliced.min(groups.len())], at_once };
        let tree = Tree::new(self.term.isa, wanted, &mut scratch.placements, stop);
        scratch.tree_time += watch.elapsed();
        tree
    }
}
