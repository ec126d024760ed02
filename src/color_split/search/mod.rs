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

mod descent;
pub(crate) mod route;
mod tally;

use self::descent::Descent;
use self::route::Route;
use self::tally::Tally;
use super::columns::{ColumnSets, reflected, width};
use super::numbering::units::Units;
use super::table::Table;
use crate::bits::reverse;
use crate::engine::stop::{Stop, Stopped};
use crate::simd::{Isa, vectorised};

/// A column set of the outer quarter, and the rows of the tables that its search fills.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub set: u16,
    pub row: usize,
    pub reflected_row: Option<usize>,
}

/// The outer groups that need a search: those that no reflection stands for, and that can reach
/// `least_moment`.
pub(crate) fn groups(
    units: &Units,
    color: usize,
    sides: &[ColumnSets; 2],
    outer_parity: usize,
    least_moment: u32,
) -> Vec<Group> {
    let (n, outer, inner) = (units.open.size(), &sides[outer_parity], &sides[1 - outer_parity]);
    let most = inner.moments.iter().max().unwrap_or(&0);
    // By column set: its row, until a group has taken that on.
    let mut rows = vec![None; 1 << width(n, outer_parity)];
    outer.sets[color]
        .iter()
        .zip(0_u16..)
        .for_each(|(&set, row)| rows[usize::from(set)] = Some(row));
    let mut groups = Vec::new();
    for (&set, moment) in outer.sets[color].iter().zip(&outer.moments) {
        if let Some(row) = rows[usize::from(set)].take().filter(|_| moment + most >= least_moment) {
            let twin = units.symmetry.as_ref().and_then(|_| reflected(n, outer_parity, set));
            let reflected_row =
                twin.and_then(|twin| rows[usize::from(twin)].take()).map(usize::from);
            groups.push(Group { set, row: row.into(), reflected_row });
        }
    }
    groups
}

/// A worker's buffers.
#[derive(Default)]
pub(crate) struct Search {
    descent: Descent,
    tally: Tally,
}

impl Search {
    /// Adds the rows of `groups` to the route's tables. A row has a cell for each of `inner_sets`.
    pub fn run(
        &mut self,
        (isa, n): (Isa, u32),
        route: &Route,
        (groups, inner_sets): (&[Group], &[u16]),
        tables: &mut [Table; 2],
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let Self { descent, tally } = self;
        let reversed = |&set: &u16| reverse(set.into(), width(n, 1 - route.outer_parity)) as u16;
        let cells = [inner_sets, &inner_sets.iter().map(reversed).collect::<Vec<_>>()];
        for groups in groups.chunks(Tally::slots(width(n, 0))) {
            tally.reset(width(n, 0));
            vectorised!(isa, |V,
                              descent: &mut Descent,
                              route: &Route,
                              groups: &[Group],
                              tally: &mut Tally,
                              stop: &Stop|
             -> Result<(), Stopped> {
                descent.run::<V>(route, groups, tally, stop)
            })?;
            vectorised!(isa, |V,
                              tally: &Tally,
                              groups: &[Group],
                              cells: [&[u16]; 2],
                              tables: &mut [Table; 2]|
             -> () { tally.write::<V>(groups, cells, tables) });
        }
        Ok(())
    }
}
