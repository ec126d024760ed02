//! The search once lines are short: every row and column is a 16-bit lane, with a bit for each of
//! its open squares, and a queen is one AND with a mask made beforehand.
//!
//! ```text
//! while some lanes have one bit left: AND the masks of those squares
//! if a lane is zero: drop the branch
//! else: branch on a lane with the fewest bits, the one whose masks touch the most tight lanes
//! ```

use super::found::{Ended, Found};
use crate::bits::ones;
use crate::board::open::{Columns, OpenSquares};
use crate::board::square::Square;
use crate::engine::stop::Stop;
use crate::simd::{Has, Isa, Vector, vectorised};

/// The most open squares that a lane can hold.
const LONGEST: usize = 16;
/// Lanes with up to this many squares are tight.
const TIGHT: usize = 5;

/// The masks for a board and all the branches below it, and the branches still to search.
pub(super) trait InLanes: Send {
    fn covers(&self, open: &OpenSquares) -> bool;

    /// Replaces the branches to search with a board that is covered, or with none.
    fn start(&mut self, open: Option<&OpenSquares>);

    fn go_on(&mut self, isa: Isa, found: &mut Found, stop: &Stop) -> Result<(), Ended>;
}

/// `None` unless all rows or all columns are short. Those then decide what is a solution, and a
/// long line that crosses them can go without a lane.
pub(super) fn in_lanes(root: &OpenSquares) -> Option<Box<dyn InLanes>> {
    // The rows, and from 64 on the columns.
    let mut sizes = [0; 128];
    for Square { row, column } in root.free_rows().flat_map(|row| root.squares_of(row)) {
        sizes[row as usize] += 1;
        sizes[64 + column as usize] += 1;
    }
    if sizes.chunks(64).all(|sizes| sizes.iter().any(|&size| size > LONGEST)) {
        return None;
    }
    let mut lanes = 0..128;
    let lane_of = sizes.map(|size| (1..=LONGEST).contains(&size).then(|| lanes.next()).flatten());
    Some(match lanes.start {
        ..=64 => Box::new(Lines::<64>::new(root, lane_of)),
        _ => Box::new(Lines::<128>::new(root, lane_of)),
    })
}

impl<const LANES: usize> InLanes for Lines<LANES> {
    fn covers(&self, open: &OpenSquares) -> bool {
        self.root.rows().iter().zip(open.rows()).all(|(root, open)| open & !root == 0)
    }

    fn start(&mut self, open: Option<&OpenSquares>) {
        self.stack = Vec::from_iter(open.map(|open| self.branch(open)));
    }

    fn go_on(&mut self, isa: Isa, found: &mut Found, stop: &Stop) -> Result<(), Ended> {
        vectorised!(isa, |has| self.search(has, found, stop))
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Lanes<const LANES: usize>([u16; LANES]);

type LaneSet = u128;

#[derive(Clone, Copy)]
struct Branch<const LANES: usize> {
    lanes: Lanes<LANES>,
    /// The lanes in use that have no queen yet.
    free: LaneSet,
}

/// An open square.
#[derive(Clone, Copy)]
struct Place {
    square: Square,
    /// Its lane and its bit there: in its row, and in its column. A line without a lane gives no
    /// bit.
    bits: [(usize, u16); 2],
    /// Those lanes.
    lanes: LaneSet,
}

struct Lines<const LANES: usize> {
    root: OpenSquares,
    used: LaneSet,
    places: Vec<Place>,
    /// By place: the squares that a queen there leaves open, its own included.
    masks: Vec<Lanes<LANES>>,
    /// By lane and bit: its place.
    place_of: [[u16; LONGEST]; LANES],
    /// The next is last.
    stack: Vec<Branch<LANES>>,
}

/// The lanes that are zero in the vectors that `$vector` makes of each part. A closure might not be
/// inlined.
macro_rules! zero_lanes {
    (|$part:ident| $vector:expr) => {{
        let mut zero = 0;
        for $part in 0..LANES / V::LANES16 {
            zero |= LaneSet::from($vector.zero16()) << ($part * V::LANES16);
        }
        zero
    }};
}

impl<const LANES: usize> Lines<LANES> {
    /// Masking with this lets the compiler drop the upper half of a set that has none.
    const ALL: LaneSet = LaneSet::MAX >> (128 - LANES);

    fn new(root: &OpenSquares, lane_of: [Option<usize>; 128]) -> Self {
        let (mut used, mut lens, mut place_of) = (0, [0; LANES], [[0; LONGEST]; LANES]);
        // The places on each row, column, rising diagonal and falling one.
        let (mut places, mut on_line) = (Vec::new(), vec![Vec::new(); 384]);
        let lines = |Square { row, column }| {
            [row, 64 + column, 128 + row + column, 320 + row - column].map(|line| line as usize)
        };
        for (square, index) in root.free_rows().flat_map(|row| root.squares_of(row)).zip(0..) {
            let mut place = Place { square, bits: [(0, 0); 2], lanes: 0 };
            for (bits, line) in place.bits.iter_mut().zip(lines(square)) {
                let Some(lane) = lane_of[line] else { continue };
                (*bits, place_of[lane][lens[lane]]) = ((lane, 1 << lens[lane]), index);
                lens[lane] += 1;
                place.lanes |= 1 << lane;
            }
            used |= place.lanes;
            lines(square).into_iter().for_each(|line| on_line[line].push(place.bits));
            places.push(place);
        }
        let mask = |queen: &Place| {
            let mut mask = Lanes([!0; LANES]);
            let attacked =
                lines(queen.square).into_iter().flat_map(|line| on_line[line].as_flattened());
            attacked.for_each(|&(lane, bit)| mask.0[lane] &= !bit);
            queen.bits.into_iter().for_each(|(lane, bit)| mask.0[lane] |= bit);
            mask
        };
        let masks = places.iter().map(mask).collect();
        Self { root: root.clone(), used, places, masks, place_of, stack: Vec::new() }
    }

    fn branch(&self, open: &OpenSquares) -> Branch<LANES> {
        let mut lanes = Lanes(std::array::from_fn(|lane| u16::from(self.used >> lane & 1 == 0)));
        let is_open = |Square { row, column }| open.rows()[row as usize] >> column & 1 == 1;
        for place in self.places.iter().filter(|place| is_open(place.square)) {
            place.bits.into_iter().for_each(|(lane, bit)| lanes.0[lane] |= bit);
        }
        Branch { lanes, free: self.used }
    }

    #[inline(always)]
    fn search<V: Vector>(
        &mut self,
        _: Has<V>,
        found: &mut Found,
        stop: &Stop,
    ) -> Result<(), Ended> {
        while let Some(mut branch) = self.stack.last().copied() {
            found.add_branch(stop)?;
            self.stack.pop();
            branch.free &= Self::ALL;
            if !self.settle::<V>(&mut branch) {
                continue;
            } else if branch.free == 0 {
                found.add_solution(|| self.columns(&branch.lanes))?;
                continue;
            }
            let lane = self.best_lane::<V>(&branch);
            let first = self.stack.len();
            for bit in ones(branch.lanes.0[lane]) {
                let mut child = branch;
                self.place::<V>(&mut child, self.place_at(lane, bit));
                self.stack.push(child);
            }
            found.shuffle(&mut self.stack[first..]);
        }
        Ok(())
    }

    #[inline(always)]
    fn place_at(&self, lane: usize, bit: u32) -> usize {
        self.place_of[lane % LANES][bit as usize % LONGEST].into()
    }

    #[inline(always)]
    fn place<V: Vector>(&self, branch: &mut Branch<LANES>, place: usize) {
        let mask = &self.masks[place];
        for part in 0..LANES / V::LANES16 {
            (branch.lanes.part::<V>(part) & mask.part(part))
                .store(&mut branch.lanes.0[part * V::LANES16..]);
        }
        branch.free &= !self.places[place].lanes;
    }

    /// Places all forced queens, and returns whether every lane still has a square. Two that attack
    /// each other empty each other's lanes, so a whole round of them needs only one test.
    #[inline(always)]
    fn settle<V: Vector>(&self, branch: &mut Branch<LANES>) -> bool {
        loop {
            let before = branch.lanes;
            if zero_lanes!(|part| before.part::<V>(part)) != 0 {
                return false;
            }
            let mut forced =
                zero_lanes!(|part| without_lowest::<V>(before.part(part))) & branch.free;
            if forced == 0 {
                return true;
            }
            while forced != 0 {
                let lane = forced.trailing_zeros() as usize % LANES;
                self.place::<V>(branch, self.place_at(lane, before.0[lane].trailing_zeros()));
                forced &= branch.free;
            }
        }
    }

    #[inline(always)]
    fn best_lane<V: Vector>(&self, Branch { lanes, free }: &Branch<LANES>) -> usize {
        // By size less 2: the free lanes with no more squares than that.
        let mut tight = [0; TIGHT - 1];
        for part in 0..LANES / V::LANES16 {
            let mut rest = without_lowest::<V>(lanes.part(part));
            for at_most in &mut tight {
                rest = without_lowest(rest);
                *at_most |= LaneSet::from(rest.zero16()) << (part * V::LANES16) & free;
            }
        }
        let Some(mut fewest) = tight.into_iter().find(|&lanes| lanes != 0) else {
            let free = (0..LANES).filter(|lane| free >> lane & 1 == 1);
            return free.min_by_key(|&lane| lanes.0[lane].count_ones()).unwrap_or(0);
        };
        let mut best = (0, fewest.trailing_zeros() as usize);
        if fewest.is_power_of_two() {
            return best.1;
        }
        while fewest != 0 {
            let lane = fewest.trailing_zeros() as usize % LANES;
            let mut score = 1;
            fewest &= fewest - 1;
            for bit in ones(lanes.0[lane]) {
                let mask = &self.masks[self.place_at(lane, bit)];
                let touched =
                    Self::ALL ^ zero_lanes!(|part| lanes.part::<V>(part).and_not(mask.part(part)));
                // A lane weighs twice as much for each square that it has fewer.
                let mut weight = touched.count_ones();
                for (i, at_most) in tight.into_iter().enumerate() {
                    weight += (touched & at_most).count_ones() << (TIGHT - 2 - i);
                }
                score *= u64::from(weight);
            }
            best = best.max((score, lane));
        }
        best.1
    }

    fn columns(&self, solved: &Lanes<LANES>) -> Columns {
        let mut columns = self.root.columns();
        for lane in (0..LANES).filter(|lane| self.used >> lane & 1 == 1) {
            let queen = self.places[self.place_at(lane, solved.0[lane].trailing_zeros())].square;
            columns[queen.row as usize] = queen.column as u8;
        }
        columns
    }
}

impl<const LANES: usize> Lanes<LANES> {
    #[inline(always)]
    fn part<V: Vector>(&self, part: usize) -> V {
        V::load(&self.0[part * V::LANES16..])
    }
}

#[inline(always)]
fn without_lowest<V: Vector>(lanes: V) -> V {
    lanes & lanes.sub16(V::splat32(0x0001_0001))
}
