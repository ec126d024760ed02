//! The column sets that index a strip's tables.

use super::DARK;
use super::spread::moment;
use super::symmetry::Symmetry;
use super::table::Kind;
use super::units::{Units, dark_sets};
use crate::bits::{all, reverse};

/// The groups along one side of the tables: sets of even, or of odd, columns.
#[derive(Clone, Default)]
pub(super) struct Side {
    /// By color: the set that its queens use.
    pub sets: [Vec<u16>; 2],
    pub kinds: Vec<Kind>,
    /// Of the crowded color's sets. They fall, so the spread bound cuts off a tail.
    pub moments: Vec<u32>,
}

impl Side {
    pub fn len(&self) -> usize {
        self.kinds.len()
    }

    /// Some of the groups, by their positions in rising order.
    pub fn pick(&self, groups: &[usize]) -> Self {
        Self {
            sets: self.sets.each_ref().map(|sets| groups.iter().map(|&i| sets[i]).collect()),
            kinds: groups.iter().map(|&i| self.kinds[i]).collect(),
            moments: groups.iter().map(|&i| self.moments[i]).collect(),
        }
    }
}

/// By parity and size: the column sets that dark can use.
pub(super) struct Columns([Vec<Vec<u16>>; 2]);

impl Columns {
    pub fn of(Units { open, .. }: &Units) -> Self {
        Self([0, 1].map(|parity| dark_sets(open.size(), parity, |column| open.column(column))))
    }

    /// The dark sets that a strip could have on one side.
    pub fn candidates(&self, units: &Units, strip: usize, parity: usize) -> &[u16] {
        &self.0[parity][units.queens(strip)[DARK][parity] as usize]
    }

    pub fn side(&self, units: &Units, strip: usize, parity: usize) -> Side {
        let (n, crowded) = (units.open.size(), units.crowded(strip));
        let by_color = |dark: u16| [dark, dark ^ all((n + 1 - parity as u32) / 2) as u16];
        // Under constraints, the groups that no tree can fill are zero in every unit.
        let reachable: Vec<Vec<bool>> = match units.symmetry {
            Some(_) => Vec::new(),
            None => {
                let trees =
                    units.tree_patterns(strip).into_iter().filter(|&(color, _)| color == parity);
                trees.map(|(_, rows)| units.quarter(rows, parity).reachable()).collect()
            }
        };
        let group = |&dark: &u16| {
            let sets = by_color(dark);
            let kind = match &units.symmetry {
                Some(symmetry) => kind(symmetry, units, strip, parity, dark.into())?,
                None => reachable
                    .iter()
                    .any(|reached| reached[usize::from(sets[parity])])
                    .then(Kind::default)?,
            };
            Some((moment(n, parity as u32, sets[crowded]), sets, kind))
        };
        let mut groups: Vec<_> =
            self.candidates(units, strip, parity).iter().filter_map(group).collect();
        groups.sort_unstable_by_key(|&(moment, sets, _)| std::cmp::Reverse((moment, sets)));
        Side {
            sets: [0, 1].map(|color| groups.iter().map(|group| group.1[color]).collect()),
            kinds: groups.iter().map(|group| group.2).collect(),
            moments: groups.iter().map(|group| group.0).collect(),
        }
    }
}

/// Uses the symmetries that remain once the rows are fixed. Returns `None` for a set of columns
/// that another one stands for.
///
/// Transposing swaps the keys of rows and columns, so columns need a key no less than the rows'.
/// For odd n only even lines have keys, and the left-right flip halves one side as well. That side
/// is the one that probes for the crowded color, whose tree gains most from being large.
fn kind(symmetry: &Symmetry, units: &Units, strip: usize, parity: usize, set: u32) -> Option<Kind> {
    let row_key = u32::from(units.strips[strip].evens[0]);
    let has_key = parity == 0 || symmetry.is_even();
    let is_halved = !symmetry.is_even() && parity != units.crowded(strip);
    let mirror =
        if is_halved { reverse(set, (units.open.size() + 1 - parity as u32) / 2) } else { set };
    let is_kept = set <= mirror && (!has_key || symmetry.key(set) >= row_key);
    is_kept.then(|| Kind::new(!has_key || symmetry.key(set) > row_key, set != mirror))
}
