//! The order in which a block's tables are filled.
//!
//! A unit is the product of a dark and a light table, and the next unit of its lap keeps one of the
//! two. So each lap stores one table in its slot. A new table is multiplied by the stored one,
//! which has the other color, and then replaces it if the lap's next unit needs the new one.
//!
//! A round takes the next tables of all laps that have one color and one pattern of outer rows.

use std::collections::VecDeque;
use std::ops::Range;

use crate::color_split::strips::Split;
use crate::color_split::strips::plan::plan;
use crate::color_split::tables::pattern::{DARK, LIGHT};

/// The most visits of one lap in a round. Two units in a row can need new tables of the same color
/// and outer rows. Both are then multiplied by the same stored table, since that has the other
/// color, so neither has to wait for the other. Any further one is simply left to the next round.
pub(super) const LAYERS: usize = 2;

/// A lap, and those of its units that are to be counted.
pub(super) struct LapToDo {
    pub first: u64,
    pub units: Vec<Range<u64>>,
}

/// One table to fill for one lap.
#[derive(Default)]
pub(super) struct Visit {
    /// The lap's number in the block, which is also its place in the store.
    pub slot: usize,
    /// How many earlier visits of this round are for the same lap.
    pub layer: usize,
    color: usize,
    outer_rows: u64,
    pub inner_rows: u64,
    /// Whether the table replaces the stored one.
    pub is_stored: bool,
    /// The units whose count is its product with the stored table, and their weights.
    pub units: Vec<(u64, u32)>,
    due: Due,
}

/// When in its lap a table is first needed. All laps have the same even rows at the same step, so
/// taking the earliest visit next keeps them together, and the rounds large.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Due {
    step: u64,
    /// Within a step, a table that can still join the latest round of its color goes first.
    has_new_outer_rows: bool,
}

pub(super) struct Round {
    pub color: usize,
    pub outer_rows: u64,
    pub visits: Vec<Visit>,
}

/// The rounds of one or more laps.
pub(super) fn rounds(split: &Split, laps: &[LapToDo]) -> Vec<Round> {
    let of_lap = |(slot, lap)| visits(split, slot, lap).into();
    let mut waiting: Vec<VecDeque<Visit>> = laps.iter().enumerate().map(of_lap).collect();
    let mut rounds = Vec::new();
    while let Some(&Visit { color, outer_rows, .. }) =
        waiting.iter().filter_map(VecDeque::front).min_by_key(|visit| visit.due)
    {
        let belongs = |visit: &mut Visit| visit.color == color && visit.outer_rows == outer_rows;
        let mut visits = Vec::new();
        for lap in &mut waiting {
            for layer in 0..LAYERS {
                visits.extend(lap.pop_front_if(belongs).map(|visit| Visit { layer, ..visit }));
            }
        }
        rounds.push(Round { color, outer_rows, visits });
    }
    rounds
}

/// The tables that one lap needs, in order.
fn visits(split: &Split, slot: usize, lap: &LapToDo) -> Vec<Visit> {
    let (mut visits, mut weightless) = (Vec::<Visit>::new(), Vec::new());
    // By color: its latest visit.
    let mut latest: [Option<usize>; 2] = [None; 2];
    for step in lap.units.iter().flat_map(|units| plan(split, units.clone(), [false; 2])) {
        if step.weight == 0 {
            weightless.push((step.unit, 0));
            continue;
        }
        let mut new = Vec::new();
        for color in [DARK, LIGHT] {
            let Some(fill) = step.fills[color] else { continue };
            let (outer_rows, inner_rows) = (fill.pattern.even_rows, fill.pattern.odd_rows);
            let has_new_outer_rows =
                latest[color].is_none_or(|i| visits[i].outer_rows != outer_rows);
            let due = Due { step: step.unit - lap.first, has_new_outer_rows };
            new.push(Visit { slot, color, outer_rows, inner_rows, due, ..Visit::default() });
        }
        new.sort_by_key(|visit| visit.due);
        for visit in new {
            latest[visit.color] = Some(visits.len());
            visits.push(visit);
        }
        // Of the unit's two tables, the earlier is stored, and the later is multiplied by it.
        let [dark, light] = latest.map(|visit| visit.expect("a plan starts with both colors"));
        visits[dark.min(light)].is_stored = true;
        visits[dark.max(light)].units.push((step.unit, step.weight));
    }

    // Units of weight 0 need no table, and are reported with the last. If there is none, any will
    // do.
    if visits.is_empty() {
        let pattern = split.patterns(split.units.get(lap.first).1)[DARK];
        let (outer_rows, inner_rows) = (pattern.even_rows, pattern.odd_rows);
        visits.push(Visit { slot, color: DARK, outer_rows, inner_rows, ..Visit::default() });
    }
    let last = visits.len() - 1;
    visits[last].units.append(&mut weightless);
    visits
}
