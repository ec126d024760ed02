//! The column sets on which a search places its outer quarter.

use crate::color_split::columns::{ColumnSets, width};
use crate::color_split::strip::Split;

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
    split: &Split,
    color: usize,
    sides: &[ColumnSets; 2],
    outer_parity: usize,
    least_moment: u32,
) -> Vec<Group> {
    let (n, outer, inner) = (split.n, &sides[outer_parity], &sides[1 - outer_parity]);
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
            let twin = split.kind.reflected(outer_parity, set);
            let reflected_row =
                twin.and_then(|twin| rows[usize::from(twin)].take()).map(usize::from);
            groups.push(Group { set, row: row.into(), reflected_row });
        }
    }
    groups
}
