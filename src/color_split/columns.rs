//! The column sets that index a strip's tables.

use std::cmp::Reverse;

use super::DARK;
use super::numbering::symmetry::Symmetry;
use super::numbering::units::{Units, dark_sets};
use super::spread::moment;
use super::table::WeightClass;
use crate::bits::{all, reverse};

/// The groups along one side of the tables: sets of even, or of odd, columns.
///
/// For even n, reflecting the columns about the one next to the middle keeps every square's color.
/// So on an empty board, a color that leaves the outermost of its probing columns free has the
/// same count in the reflected cell. Groups that are such reflections come last, and are copied.
#[derive(Clone, Default)]
pub(crate) struct ColumnSets {
    /// By color: the set that its queens use.
    pub sets: [Vec<u16>; 2],
    pub classes: Vec<WeightClass>,
    /// Of the crowded color's sets. They fall along the probed groups, so the spread bound cuts off
    /// a tail of those.
    pub moments: Vec<u32>,
    /// For each of the last groups: the one whose probes serve for it.
    pub originals: Vec<u16>,
    /// For each group: its reflection when it is sliced. Empty where nothing is copied.
    pub reversed: Vec<u16>,
}

#[derive(Clone, Copy)]
struct Group {
    sets: [u16; 2],
    class: WeightClass,
    moment: u32,
    /// The dark set of the group that this one is copied from.
    original: Option<u16>,
}

impl ColumnSets {
    fn new(mut groups: Vec<Group>) -> Self {
        groups.sort_unstable_by_key(|group| {
            (group.original.is_some(), Reverse((group.moment, group.sets)))
        });
        Self {
            sets: [0, 1].map(|color| groups.iter().map(|group| group.sets[color]).collect()),
            classes: groups.iter().map(|group| group.class).collect(),
            moments: groups.iter().map(|group| group.moment).collect(),
            originals: groups.iter().filter_map(|group| group.original).collect(),
            reversed: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.classes.len()
    }

    /// How many groups have probes of their own.
    pub fn probed(&self) -> usize {
        self.len() - self.originals.len()
    }

    /// How many of the probed groups can reach `least_moment` together with any of `sliced`.
    pub fn possible(&self, sliced: &[u32], least_moment: u32) -> usize {
        let most = sliced.iter().max().unwrap_or(&0);
        self.moments[..self.probed()].partition_point(|moment| moment + most >= least_moment)
    }

    /// Some of the groups, none of them copied.
    pub fn pick(&self, groups: &[usize]) -> Self {
        let group = |&i: &usize| Group {
            sets: [0, 1].map(|color| self.sets[color][i]),
            class: self.classes[i],
            moment: self.moments[i],
            original: None,
        };
        Self::new(groups.iter().map(group).collect())
    }
}

/// By parity and size: the column sets that dark can use.
pub(crate) struct Columns([Vec<Vec<u16>>; 2]);

impl Columns {
    pub fn of(Units { open, .. }: &Units) -> Self {
        Self([0, 1].map(|parity| dark_sets(open.size(), parity, |column| open.column(column))))
    }

    /// The dark sets that a strip could have on one side.
    pub fn candidates(&self, units: &Units, strip: usize, parity: usize) -> &[u16] {
        &self.0[parity][units.queens(strip)[DARK][parity] as usize]
    }

    pub fn side(&self, units: &Units, strip: usize, parity: usize) -> ColumnSets {
        let (n, crowded) = (units.open.size(), units.crowded(strip));
        let width = (n + 1 - parity as u32) / 2;
        let by_color = |dark: u16| [dark, dark ^ all(width) as u16];
        let reflects = units.symmetry.as_ref().is_some_and(Symmetry::is_even);
        let original = |sets: [u16; 2]| {
            let (prober, reversed) = (1 - parity, reverse(sets[1 - parity].into(), width));
            let reflected = if parity == 0 { reversed << 1 } else { reversed >> 1 };
            let is_copy = reflects
                && reflected.count_ones() == reversed.count_ones()
                && reflected < sets[prober].into();
            is_copy.then(|| by_color(reflected as u16)[prober])
        };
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
            let class = match &units.symmetry {
                Some(symmetry) => class(symmetry, units, strip, parity, dark.into())?,
                None => reachable
                    .iter()
                    .any(|reached| reached[usize::from(sets[parity])])
                    .then(WeightClass::default)?,
            };
            Some(Group {
                sets,
                class,
                moment: moment(n, parity as u32, sets[crowded]),
                original: original(sets),
            })
        };
        let mut side = ColumnSets::new(
            self.candidates(units, strip, parity).iter().filter_map(group).collect(),
        );
        if reflects {
            // Reflections keep a set's key, so they are on the side too.
            let mut position = vec![0; 1 << width];
            side.sets[DARK].iter().zip(0..).for_each(|(&set, i)| position[usize::from(set)] = i);
            side.originals.iter_mut().for_each(|set| *set = position[usize::from(*set)]);
            side.reversed = side.sets[DARK]
                .iter()
                .map(|&set| position[reverse(set.into(), width) as usize])
                .collect();
        }
        side
    }
}

/// Uses the symmetries that remain once the rows are fixed. Returns `None` for a set of columns
/// that another one stands for.
///
/// Transposing swaps the keys of rows and columns, so columns need a key no less than the rows'.
/// For odd n only even lines have keys, and the left-right flip halves one side as well. That side
/// is the one that probes for the crowded color, whose tree gains most from being large.
fn class(
    symmetry: &Symmetry,
    units: &Units,
    strip: usize,
    parity: usize,
    set: u32,
) -> Option<WeightClass> {
    let row_key = u32::from(units.strips[strip].evens[0]);
    let has_key = parity == 0 || symmetry.is_even();
    let is_halved = !symmetry.is_even() && parity != units.crowded(strip);
    let mirror =
        if is_halved { reverse(set, (units.open.size() + 1 - parity as u32) / 2) } else { set };
    let is_kept = set <= mirror && (!has_key || symmetry.key(set) >= row_key);
    is_kept.then(|| WeightClass::new(!has_key || symmetry.key(set) > row_key, set != mirror))
}
