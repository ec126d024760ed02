//! The order in which a block's tables are filled.
//!
//! Each lap has a lane, which stores one table. A new table is multiplied by the stored one, which has
//! the other color, and then replaces it if the lap's next unit needs the new one. A round fills, for
//! all lanes, the next tables that have one color and one pattern of even rows.

use std::collections::VecDeque;
use std::ops::Range;

use crate::color_split::strips::Split;
use crate::color_split::strips::plan::plan;
use crate::color_split::tables::pattern::{DARK, LIGHT, Pattern};

/// A round fills at most this many tables for one lane.
pub(super) const LAYERS: usize = 2;

/// A lap's first unit, and those of its units that are to be counted.
pub(super) type Lane = (u64, Vec<Range<u64>>);

/// One table to fill.
#[derive(Default)]
pub(super) struct Visit {
    pub lane: usize,
    /// How many earlier visits of this round are to the same lane.
    pub layer: usize,
    pub color: usize,
    pub pattern: Pattern,
    pub is_stored: bool,
    /// The units whose count is its product with the stored table, and their weights.
    pub units: Vec<(u64, u32)>,
    /// Lanes keep in step by it.
    time: u64,
}

pub(super) struct Round {
    pub color: usize,
    pub even_rows: u64,
    pub visits: Vec<Visit>,
}

/// The rounds for these units of each lane, of which there is at least one.
pub(super) fn rounds(split: &Split, lanes: &[Lane]) -> Vec<Round> {
    let of_lane =
        |(lane, (first, units)): (usize, &Lane)| visits(split, lane, *first, units).into();
    let mut waiting: Vec<VecDeque<Visit>> = lanes.iter().enumerate().map(of_lane).collect();
    let mut rounds = Vec::new();
    while let Some(next) = waiting.iter().filter_map(VecDeque::front).min_by_key(|visit| visit.time)
    {
        let color = next.color;
        let even_rows = next.pattern.sliced;
        let mut visits = Vec::new();
        let belongs = |visit: &mut Visit| (visit.color, visit.pattern.sliced) == (color, even_rows);
        for lane in &mut waiting {
            let taken =
                (0..LAYERS).map_while(|layer| Some(Visit { layer, ..lane.pop_front_if(belongs)? }));
            visits.extend(taken);
        }
        rounds.push(Round { color, even_rows, visits });
    }
    rounds
}

fn visits(split: &Split, lane: usize, first: u64, units: &[Range<u64>]) -> Vec<Visit> {
    let (mut visits, mut uncounted) = (Vec::<Visit>::new(), Vec::new());
    let mut latest = [None; 2];
    for step in units.iter().flat_map(|units| plan(split, units.clone(), [false; 2])) {
        if step.weight == 0 {
            uncounted.push((step.unit, 0));
            continue;
        }
        // A table with the same even rows as the one before may join that one's round, so it goes first.
        let fill = |color: usize| {
            let pattern = step.fills[color]?.pattern;
            let is_new =
                latest[color].is_none_or(|i: usize| visits[i].pattern.sliced != pattern.sliced);
            Some((is_new, color, pattern))
        };
        let mut fills = [DARK, LIGHT].map(fill);
        fills.sort_unstable();
        for (is_new, color, pattern) in fills.into_iter().flatten() {
            latest[color] = Some(visits.len());
            let time = 2 * (step.unit - first) + u64::from(is_new);
            visits.push(Visit { lane, color, pattern, time, ..Visit::default() });
        }
        let mut both = latest.map(|visit| visit.expect("a plan starts with both colors"));
        both.sort_unstable();
        visits[both[0]].is_stored = true;
        visits[both[1]].units.push((step.unit, step.weight));
    }
    // Units of weight 0 are reported with any others. On their own, they take any table's place.
    if visits.is_empty() {
        let pattern = split.patterns(split.units.get(first).1)[DARK];
        visits.push(Visit { lane, color: DARK, pattern, ..Visit::default() });
    }
    let last = visits.len() - 1;
    visits[last].units.append(&mut uncounted);
    visits
}
