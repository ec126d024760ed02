//! Fills tables by search. On a color with many queens, few pairs of the quarters' placements match,
//! so it is cheaper to walk towards those that do than to test all, as the join does.
//!
//! ```text
//! for each column set of the outer quarter:
//!     place the outer quarter on those columns, then all but one row of the inner one on any
//!     tally the open squares of the last row, by the inner columns taken
//!     write one row of the table, and the row of the reflected column set
//! ```
//!
//! A color's next table usually differs in one row only. That row goes last, and so one search
//! fills both tables.

pub(crate) mod cost;
mod descent;
pub(crate) mod groups;
pub(crate) mod route;
mod totals;

use fastrand::Rng;

use self::descent::Descent;
use self::groups::{Group, groups};
use self::route::Route;
use self::totals::Totals;
use super::columns::width;
use super::pattern::Pattern;
use super::plan::Fill;
use super::spread::least_moment;
use super::strip::{Frame, Split};
use super::table::Table;
use crate::bits::reverse;
use crate::engine::stop::{Stop, Stopped};
use crate::simd::vectorised;
use crate::system::Stopwatch;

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
    buffers.run(frame.split, route, groups, &inner.sets[frame.color], tables, stop)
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
        let reversed = |&set: &u16| reverse(set.into(), width(n, 1 - route.outer_parity)) as u16;
        let cells = [inner_sets, &inner_sets.iter().map(reversed).collect::<Vec<_>>()];
        for groups in groups.chunks(Totals::slots(width(n, 0))) {
            totals.reset(width(n, 0));
            vectorised!(isa, |V,
                              descent: &mut Descent,
                              route: &Route,
                              groups: &[Group],
                              totals: &mut Totals,
                              stop: &Stop|
             -> Result<(), Stopped> {
                descent.run::<V>(route, groups, totals, stop)
            })?;
            vectorised!(isa, |V,
                              totals: &Totals,
                              groups: &[Group],
                              cells: [&[u16]; 2],
                              tables: &mut [Table; 2]|
             -> () { totals.write::<V>(groups, cells, tables) });
        }
        Ok(())
    }
}
