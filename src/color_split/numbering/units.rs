//! The numbering of units. It follows from the board alone: no bound or cost model enters it.

use std::ops::Range;
use std::sync::Arc;

use super::symmetry::{Rows, Symmetry};
use crate::bits::all;
use crate::board::Board;
use crate::board::open::OpenSquares;
use crate::engine::stop::{Stop, Stopped};

/// The dark squares of an even row; those of an odd row are the others.
const EVEN_LINES: u32 = 0x5555_5555;

/// On a constrained board, this many sets of even rows take each set of odd rows in turn, so that a
/// list of probes serves them all. It is part of the stored format, not a tuning knob.
const EVENS_PER_STRIP: usize = 8;

/// Consecutive units that draw on the same few sets of even rows.
#[derive(Clone)]
pub(crate) struct RowSets {
    pub units: Range<u64>,
    /// On an empty board there is one: the key, from which every ring starts.
    pub evens: Vec<u16>,
    /// Each starts a ring on an empty board, and is paired with all `evens` on a constrained one.
    pub odds: Arc<[u16]>,
}

#[derive(Clone)]
pub(crate) struct Units {
    pub open: OpenSquares,
    /// `None` on a constrained board.
    pub symmetry: Option<Symmetry>,
    pub strips: Vec<RowSets>,
}

/// The sets of lines of one parity that the dark queens can use, grouped by size. `line` gives a
/// line's open squares.
pub(crate) fn dark_sets(n: u32, parity: u32, line: impl Fn(u32) -> u32) -> Vec<Vec<u16>> {
    let width = (n + 1 - parity) / 2;
    let having = |squares: u32| {
        (0..width).fold(0, |set, i| set | u32::from(line(2 * i + parity) & squares != 0) << i)
    };
    let may_be_dark = having(EVEN_LINES << parity);
    let may_be_light = having(!(EVEN_LINES << parity));
    let mut by_size = vec![Vec::new(); width as usize + 1];
    for set in
        (0..=all(width)).filter(|set| set & !may_be_dark == 0 && set | may_be_light == all(width))
    {
        by_size[set.count_ones() as usize].push(set as u16);
    }
    by_size
}

impl Units {
    /// They are numbered from `first`, where those of the earlier terms end.
    pub fn of(board: &Board, first: u64, stop: &Stop) -> Result<Self, Stopped> {
        let (n, open) = (board.size(), OpenSquares::of(board));
        let symmetry = (!board.is_constrained()).then(|| Symmetry::new(n));
        let [evens, odds] = [0, 1].map(|parity| dark_sets(n, parity, |row| open.row(row)));
        let (mut strips, mut end) = (Vec::new(), first);
        let mut add = |evens: &[u16], odds: Arc<[u16]>, per_odd: usize| {
            let units = end..end + (odds.len() * per_odd) as u64;
            end = units.end;
            let evens = evens.to_vec();
            if !units.is_empty() {
                strips.push(RowSets { units, evens, odds });
            }
        };
        // Counting lines shows that dark has one more even row than odd rows if n is odd.
        for (evens, odds) in evens.iter().skip(n as usize % 2).zip(odds) {
            if let Some(symmetry) = &symmetry {
                for &key in evens.iter().filter(|&&set| symmetry.key(set.into()) == u32::from(set))
                {
                    stop.check_clock()?;
                    let seeds = symmetry.seeds(key.into(), &odds);
                    add(&[key], seeds.into(), symmetry.ring_length() as usize);
                }
            } else {
                let odds: Arc<[u16]> = odds.into();
                evens
                    .chunks(EVENS_PER_STRIP)
                    .for_each(|evens| add(evens, Arc::clone(&odds), evens.len()));
            }
        }
        Ok(Self { open, symmetry, strips })
    }

    /// How many consecutive units go to one shard: a ring, so that its tables can be reused.
    pub fn chain(&self) -> u64 {
        self.symmetry.as_ref().map_or(self.open.size(), Symmetry::ring_length).into()
    }

    /// A unit's strip, its dark rows, and its weight.
    pub fn get(&self, unit: u64) -> (usize, Rows, u32) {
        let index = self.strips.partition_point(|strip| strip.units.end <= unit);
        let RowSets { units, evens, odds } = &self.strips[index];
        let offset = (unit - units.start) as usize;
        let per_odd = (units.end - units.start) as usize / odds.len();
        let odd = odds[offset / per_odd].into();
        let turns = offset % per_odd;
        let (rows, weight) = match &self.symmetry {
            Some(symmetry) => symmetry.member(Rows { even: evens[0].into(), odd }, turns as u32),
            None => (Rows { even: evens[turns].into(), odd }, 1),
        };
        (index, rows, weight)
    }
}
