//! Fills tables by search. On a color with many queens, few pairs of the quarters' placements
//! match, so it is cheaper to walk towards those that do than to test all, as the join does.
//!
//! ```text
//! for each column set of the outer quarter:
//!     place the outer quarter on those columns, then all but one row of the inner one on any
//!     tally the open squares of the last row, by the inner columns taken
//!     write one row of the table, and the row of the reflected column set
//! ```
//!
//! A color's next table usually differs in one row only. That row goes last, and so one search
//! fills both tables. On an empty board, it also serves two outer column sets that are one slide
//! apart, by looking at a window of inner columns that is one wider.
//!
//! | Word | Meaning |
//! |---|---|
//! | Outer, inner | The quarter that is placed first, on given columns; the other one |
//! | Route | The rows that one search walks, in order |
//! | Descent | One search along a route, for one set of outer columns |
//! | Twin | The set of outer columns whose row of the table is the reverse of another's |
//!
//! | File | Job |
//! |---|---|
//! | `groups` | Which sets of outer columns are searched, and which rows of the table each gives |
//! | `route` | The order of the rows |
//! | `descent` | The search itself, a vector of partial placements at a time |
//! | `totals` | Its counts, and how rows of a table are written from them |
//! | `cost` | Modelled time |

pub(crate) mod cost;
mod descent;
pub(crate) mod groups;
pub(crate) mod route;
mod totals;

use fastrand::Rng;

use self::descent::Descent;
use self::groups::{Group, groups, widen};
use self::route::Route;
use self::totals::Totals;
use crate::bits::reverse;
use crate::color_split::strips::plan::Fill;
use crate::color_split::strips::{Frame, Split};
use crate::color_split::tables::columns::width;
use crate::color_split::tables::pattern::Pattern;
use crate::color_split::tables::spread::least_moment;
use crate::color_split::tables::table::Table;
use crate::engine::stop::{Stop, Stopped};
use crate::simd::vectorised;
use crate::system::Stopwatch;

/// Fewer groups do not repay the set-up of a second descent, with wide windows.
const LEAST_GROUPS_TO_WIDEN: usize = 80;

/// A worker's buffers.
#[derive(Default)]
pub(crate) struct Buffers {
    descent: Descent,
    totals: Totals,
}

pub(crate) fn fill(
    frame: Frame,
    fill: Fill,
    buffers: &mut Buffers,
    tables: &mut [Table; 2],
    stop: &Stop,
) -> Result<(), Stopped> {
    let (route, groups) = prepare(frame, fill);
    fill_rows(frame, &route, &groups, buffers, tables, stop)
}

/// The seconds for a fill, from a few of its outer groups.
pub(crate) fn sample(
    frame: Frame,
    fill: Fill,
    random: &mut Rng,
    buffers: &mut Buffers,
    tables: &mut [Table; 2],
    stop: &Stop,
) -> Result<f64, Stopped> {
    let (route, groups) = prepare(frame, fill);
    let some = random.choose_multiple(groups.iter().copied(), cost::SAMPLED_GROUPS);
    // The first group pays for clearing the tables, as it does in a whole search.
    let mut seconds = [0.0; 2];
    for (seconds, len) in seconds.iter_mut().zip([some.len().min(1), some.len()]) {
        let watch = Stopwatch::start();
        fill_rows(frame, &route, &some[..len], buffers, tables, stop)?;
        *seconds = watch.elapsed().as_secs_f64();
    }
    let per_group = (seconds[1] - seconds[0]).max(0.0) / some.len().saturating_sub(1).max(1) as f64;
    Ok(seconds[0] + per_group * groups.len().saturating_sub(1) as f64)
}

/// The route, and the outer groups that it must search.
fn prepare(frame: Frame, Fill { pattern, second }: Fill) -> (Route, Vec<Group>) {
    let Frame { split, color, sides, size, .. } = frame;
    let route = match second {
        Some(second) => Route::pair(split, color, [pattern.rows(), second]),
        None => Route::single(split, color, pattern.rows(), color ^ cost::best_outer(size)),
    };
    let least = second.map(|rows| least_moment(Pattern::sliding(rows)));
    let least = frame.least_moment(pattern).min(least.unwrap_or(u32::MAX));
    let groups = groups(split, color, sides, route.outer_parity, least);
    let has_spare_bit = width(split.n, 1 - route.outer_parity) < u16::BITS;
    let is_wide = groups.len() >= LEAST_GROUPS_TO_WIDEN && has_spare_bit && split.is_empty_board();
    let groups = if is_wide { widen(split.n, route.outer_parity, &groups) } else { groups };
    (route, groups)
}

fn fill_rows(
    frame: Frame,
    route: &Route,
    groups: &[Group],
    buffers: &mut Buffers,
    tables: &mut [Table; 2],
    stop: &Stop,
) -> Result<(), Stopped> {
    let (outer, inner) = (&frame.sides[route.outer_parity], &frame.sides[1 - route.outer_parity]);
    tables.iter_mut().for_each(|table| table.reset(route.outer_parity, outer.len(), inner.len()));
    let (split, inner_sets) = (frame.split, &inner.sets[frame.color]);
    if !groups.iter().any(Group::is_wide) {
        return buffers.run(split, route, groups, inner_sets, tables, stop);
    }
    let (wide, narrow): (Vec<Group>, _) = groups.iter().partition(|group| group.is_wide());
    buffers.run(split, &route.widened(split.n), &wide, inner_sets, tables, stop)?;
    buffers.run(split, route, &narrow, inner_sets, tables, stop)
}

impl Buffers {
    /// Adds the rows of `groups` to the route's tables. A row has a cell for each of `inner_sets`.
    pub fn run(
        &mut self,
        &Split { n, isa, .. }: &Split,
        route: &Route,
        groups: &[Group],
        inner_sets: &[u16],
        tables: &mut [Table; 2],
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let Self { descent, totals } = self;
        let reversed = |set: u16| reverse(set.into(), width(n, 1 - route.outer_parity)) as u16;
        let mirrored = Vec::from_iter(inner_sets.iter().copied().map(reversed));
        let slid = |sets: &[u16]| match route.edge {
            0 => Vec::new(),
            _ => sets.iter().map(|set| set << 1).collect(),
        };
        let cells = [inner_sets, &mirrored, &slid(inner_sets), &slid(&mirrored)];
        for groups in groups.chunks(Totals::slots(route.width)) {
            totals.reset(route.width);
            vectorised!(isa, |has| descent.run(has, route, groups, totals, stop))?;
            vectorised!(isa, |has| totals.write(has, groups, cells, tables));
        }
        Ok(())
    }
}
