//! The column sets that index a strip's tables.

use std::cmp::Reverse;
use std::ops::Range;

use super::pattern::DARK;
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

/// Some columns of one parity as a *shape*, which all their slides and mirror images share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// The columns, slid to 0 and seen the way round that gives the lesser set.
    pub shape: u32,
    /// Where the board's columns of the other parity then start.
    pub start: i32,
    pub is_mirrored: bool,
}

impl Place {
    /// `set` is not empty.
    pub fn of(n: u32, parity: usize, set: u16) -> Self {
        let (slide, top) = (set.trailing_zeros(), set.ilog2());
        let upright =
            Self { shape: u32::from(set) >> slide, start: -(slide as i32), is_mirrored: false };
        let start = top as i32 + 2 * parity as i32 - width(n, 1 - parity) as i32;
        upright.min(Self { shape: reverse(set.into(), top + 1), start, is_mirrored: true })
    }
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
    /// The moment of the set that the crowded color uses. Groups come mostly by falling moment, so
    /// those that the spread bound rules out are the last ones to be probed.
    pub moments: Vec<u32>,
    /// How many groups are copied.
    copies: usize,
    /// For each group: its reflection when it is sliced. Empty where nothing is copied.
    pub reversed: Vec<u16>,
}

/// One set of columns, and what the other color leaves of them.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub sets: [u16; 2],
    pub class: WeightClass,
    pub moment: u32,
}

/// Each pair of reflections is named by the lesser set.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Alone,
    Original(u16),
    Copy(u16),
}

impl ColumnSets {
    /// Groups of which none is copied.
    pub fn new(groups: impl Iterator<Item = Group>) -> Self {
        Self::with_roles(groups.map(|group| (Role::Alone, group)).collect())
    }

    /// Groups of an empty board of even size, which must hold the reflections of each.
    pub fn with_copies(n: u32, parity: usize, groups: impl Iterator<Item = Group>) -> Self {
        let role = |probes: u16| match reflected(n, parity, probes) {
            Some(twin) if twin < probes => Role::Copy(twin),
            Some(twin) if twin > probes => Role::Original(probes),
            _ => Role::Alone,
        };
        let side =
            Self::with_roles(groups.map(|group| (role(group.sets[1 - parity]), group)).collect());
        let (width, sets) = (width(n, parity), &side.sets[DARK]);
        let mut position = vec![0; 1 << width];
        sets.iter().zip(0..).for_each(|(&set, i)| position[usize::from(set)] = i);
        let reversed =
            sets.iter().map(|&set| position[reverse(set.into(), width) as usize]).collect();
        Self { reversed, ..side }
    }

    fn with_roles(mut groups: Vec<(Role, Group)>) -> Self {
        groups.sort_unstable_by_key(|&(role, group)| (role, Reverse((group.moment, group.sets))));
        Self {
            sets: [0, 1].map(|color| groups.iter().map(|(_, group)| group.sets[color]).collect()),
            classes: groups.iter().map(|(_, group)| group.class).collect(),
            moments: groups.iter().map(|(_, group)| group.moment).collect(),
            copies: groups.iter().filter(|(role, _)| matches!(role, Role::Copy(_))).count(),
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

    /// Up to `len` random groups among the first `among`, and how many each of them stands for.
    pub fn thin(&self, among: usize, len: usize, random: &mut fastrand::Rng) -> (Self, f64) {
        let picked = random.choose_multiple(0..among, len.min(among));
        let group = |&i: &usize| Group {
            sets: [0, 1].map(|color| self.sets[color][i]),
            class: self.classes[i],
            moment: self.moments[i],
        };
        (Self::new(picked.iter().map(group)), among as f64 / picked.len() as f64)
    }
}
