//! Which tables some consecutive units need. Runs, samples and the cost model all follow this plan.

use std::ops::Range;

use super::Split;
use crate::color_split::tables::pattern::Pattern;

/// The tables of one color that are filled at once.
#[derive(Clone, Copy)]
pub(crate) struct Fill {
    pub pattern: Pattern,
    /// The color's next pattern, placed so that its rows differ in only one, if it is filled too.
    pub second: Option<u64>,
}

/// A unit, and where it finds its two tables.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub unit: u64,
    /// A unit of weight 0 needs no table.
    pub weight: u32,
    /// By color: what to fill, unless the latest fill has the table.
    pub fills: [Option<Fill>; 2],
    /// By color: which table of the latest fill it is.
    pub tables: [usize; 2],
}

/// The steps of some units of one strip. `pairs` says of each color whether its filler can fill two
/// tables at once.
pub(crate) fn plan(split: &Split, units: Range<u64>, pairs: [bool; 2]) -> Vec<Step> {
    let (mut steps, mut counted) = (Vec::new(), Vec::new());
    for unit in units {
        let (_, rows, weight) = split.units.get(unit);
        if weight > 0 {
            counted.push((steps.len(), split.patterns(rows)));
        }
        steps.push(Step { unit, weight, fills: [None; 2], tables: [0; 2] });
    }
    for color in 0..2 {
        let mut held = [None; 2];
        for (i, &(step, patterns)) in counted.iter().enumerate() {
            let pattern = patterns[color];
            if !held.contains(&Some(pattern)) {
                let mut later = counted[i..].iter().map(|(_, patterns)| patterns[color]);
                let next = if pairs[color] { later.find(|&next| next != pattern) } else { None };
                let second = next.and_then(|next| beside(split, pattern, next));
                held = [Some(pattern), second.and(next)];
                steps[step].fills[color] = Some(Fill { pattern, second });
            }
            steps[step].tables[color] = usize::from(held[0] != Some(pattern));
        }
    }
    steps
}

/// The rows of `second`, moved to where they differ from `first` in only one, within 32 rows in
/// all.
fn beside(split: &Split, first: Pattern, second: Pattern) -> Option<u64> {
    let first = first.rows();
    let height = |rows: u64| rows.ilog2() - rows.trailing_zeros();
    split.find_move(second, |second| {
        (first ^ second).count_ones() == 2 && height(first | second) <= 32
    })
}
