//! The column sets on which a search places its outer quarter.

use crate::color_split::strips::Split;
use crate::color_split::tables::columns::{ColumnSets, Place, width};

/// A column set of the outer quarter, and the rows of the tables that its search fills.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub set: u16,
    /// By the column of the window at which the board starts: a row, and a reflected one.
    pub rows: [[Option<u16>; 2]; 2],
}

impl Group {
    pub fn new(set: u16, row: u16, reflected_row: Option<u16>) -> Self {
        Self { set, rows: [[Some(row), reflected_row], [None; 2]] }
    }

    /// Whether its window of inner columns is one wider than the board.
    pub fn is_wide(&self) -> bool {
        self.rows[1] != [None; 2]
    }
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
        if let Some(row) = rows[usize::from(set)].take()
            && moment + most >= least_moment
        {
            let twin = split.reflected(outer_parity, set);
            groups.push(Group::new(set, row, twin.and_then(|twin| rows[usize::from(twin)].take())));
        }
    }
    groups
}

/// Joins groups of an empty board that are one slide apart, or whose mirror images are. They differ
/// only in which inner columns are on the board, so one search of a wider window serves both.
pub(crate) fn widen(n: u32, outer_parity: usize, groups: &[Group]) -> Vec<Group> {
    let mut places =
        Vec::from_iter(groups.iter().map(|&group| (Place::of(n, outer_parity, group.set), group)));
    places.sort_unstable_by_key(|&(place, _)| place);
    let slides = places.chunk_by(|(a, _), (b, _)| (a.shape, a.start + 1) == (b.shape, b.start));
    let rows = |(place, group): (Place, Group)| {
        let [row, reflected] = group.rows[0];
        if place.is_mirrored { [reflected, row] } else { [row, reflected] }
    };
    let join = |some: &[(Place, Group)]| match *some {
        // No start is above 1, so the first of a pair slides up from column 0.
        [first @ (Place { shape, start, .. }, _), second] => {
            Group { set: (shape << -start) as u16, rows: [first, second].map(rows) }
        }
        _ => some[0].1,
    };
    slides.flat_map(|slides| slides.chunks(2).map(join)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bits::ones;
    use crate::color_split::tables::columns::reflected;

    #[test]
    fn wide_groups_give_each_row_its_own_columns_once() {
        for (n, parity) in (12..=30).flat_map(|n| [(n, 0), (n, 1)]) {
            // Here a set is its own row.
            let sets = (0..1_u16 << width(n, parity)).filter(|set| set.count_ones() == 3);
            let group = |set| match reflected(n, parity, set) {
                Some(twin) if twin < set => None,
                twin => Some(Group::new(set, set, twin.filter(|&twin| twin != set))),
            };
            let narrow = Vec::from_iter(sets.clone().filter_map(group));
            let wide = widen(n, parity, &narrow);
            assert!(4 * wide.len() < 3 * narrow.len(), "n = {n}");

            // Reversing the inner columns takes outer column c to this less c.
            let mirror = width(n, 1 - parity) as i32 - 2 * parity as i32;
            let mut found = Vec::new();
            for Group { set, rows } in wide {
                for (start, is_reflected) in [(0, false), (0, true), (1, false), (1, true)] {
                    let Some(row) = rows[start][usize::from(is_reflected)] else { continue };
                    let columns = ones(u32::from(set)).map(|column| column as i32 - start as i32);
                    let columns = columns.map(|c| if is_reflected { mirror - c } else { c });
                    found.push((row, columns.fold(0, |set, column| set | 1 << column)));
                }
            }
            found.sort_unstable();
            assert_eq!(found, Vec::from_iter(sets.map(|set| (set, set))));
        }
    }
}
