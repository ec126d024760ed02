//! The column sets that index a strip's tables.

use std::cmp::Reverse;
use std::ops::Range;

use super::DARK;
use super::numbering::symmetry::Symmetry;
use super::numbering::units::{Units, dark_sets};
use super::spread::moment;
use super::table::WeightClass;
use crate::bits::{all, reverse};

/// How many columns of a board have this parity.
pub(crate) fn width(n: u32, parity: usize) -> u32 {
    (n + 1 - parity as u32) / 2
}

/// What becomes of some columns of one parity when those of the other are reversed. That keeps
/// every square's color. For even n, it moves the outermost column off the board.
pub(crate) fn reflected(n: u32, parity: usize, set: u16) -> Option<u16> {
    let reversed = reverse(set.into(), width(n, parity));
    let reflected = match (n % 2, parity) {
        (1, _) => reversed,
        (_, 0) => reversed << 1 & all(width(n, parity)),
        _ => reversed >> 1,
    };
    (reflected.count_ones() == set.count_ones()).then_some(reflected as u16)
}

/// The groups along one side of the tables: sets of even, or of odd, columns.
///
/// For even n, reflecting the columns about the one next to the middle keeps every square's color.
/// So on an empty board, a color that leaves the outermost of its probing columns free has the
/// same count in the reflected cell. Groups that are such reflections come last, after their
/// originals and in the same order, and a join copies their cells.
#[derive(Clone, Default)]
pub(crate) struct ColumnSets {
    /// By color: the set that its queens use.
    pub sets: [Vec<u16>; 2],
    pub classes: Vec<WeightClass>,
    /// Of the crowded color's sets. They mostly fall along the probed groups, so the spread bound
    /// cuts off a tail of those.
    pub moments: Vec<u32>,
    /// How many groups are copied.
    copies: usize,
    /// For each group: its reflection when it is sliced. Empty where nothing is copied.
    pub reversed: Vec<u16>,
}

#[derive(Clone, Copy)]
struct Group {
    sets: [u16; 2],
    class: WeightClass,
    moment: u32,
    role: Role,
}

/// Each pair of reflections is named by the lesser set.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Alone,
    Original(u16),
    Copy(u16),
}

impl ColumnSets {
    fn new(mut groups: Vec<Group>) -> Self {
        groups.sort_unstable_by_key(|group| (group.role, Reverse((group.moment, group.sets))));
        Self {
            sets: [0, 1].map(|color| groups.iter().map(|group| group.sets[color]).collect()),
            classes: groups.iter().map(|group| group.class).collect(),
            moments: groups.iter().map(|group| group.moment).collect(),
            copies: groups.iter().filter(|group| matches!(group.role, Role::Copy(_))).count(),
            reversed: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.classes.len()
    }

    /// How many groups have probes of their own.
    pub fn probed(&self) -> usize {
        self.len() - self.copies
    }

    /// The groups whose cells are copied to the last ones.
    pub fn originals(&self) -> Range<usize> {
        self.probed() - self.copies..self.probed()
    }

    /// How many groups to probe: the later ones cannot reach `least_moment` with any of `sliced`.
    pub fn possible(&self, sliced: &[u32], least_moment: u32) -> usize {
        let most = sliced.iter().max().unwrap_or(&0);
        let last =
            self.moments[..self.probed()].iter().rposition(|moment| moment + most >= least_moment);
        last.map_or(0, |last| last + 1)
    }

    /// Some of the groups, none of them copied.
    pub fn pick(&self, groups: &[usize]) -> Self {
        let group = |&i: &usize| Group {
            sets: [0, 1].map(|color| self.sets[color][i]),
            class: self.classes[i],
            moment: self.moments[i],
            role: Role::Alone,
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
        let width = width(n, parity);
        let by_color = |dark: u16| [dark, dark ^ all(width) as u16];
        let reflects = units.symmetry.as_ref().is_some_and(Symmetry::is_even);
        let role = |probes: u16| match reflected(n, parity, probes).filter(|_| reflects) {
            Some(twin) if twin < probes => Role::Copy(twin),
            Some(twin) if twin > probes => Role::Original(probes),
            _ => Role::Alone,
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
                role: role(sets[1 - parity]),
            })
        };
        let mut side = ColumnSets::new(
            self.candidates(units, strip, parity).iter().filter_map(group).collect(),
        );
        if reflects {
            // Reflections keep a set's key, so they are on the side too.
            let mut position = vec![0; 1 << width];
            side.sets[DARK].iter().zip(0..).for_each(|(&set, i)| position[usize::from(set)] = i);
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
    let mirror = if is_halved { reverse(set, width(units.open.size(), parity)) } else { set };
    let is_kept = set <= mirror && (!has_key || symmetry.key(set) >= row_key);
    is_kept.then(|| WeightClass::new(!has_key || symmetry.key(set) > row_key, set != mirror))
}
