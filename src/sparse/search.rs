//! A whole search below one branch: plainly while lines are long, and in lanes from there on.

use fastrand::Rng;

use super::branch::choices;
use super::found::{Ended, Found};
use super::lines::{InLanes, in_lanes};
use crate::board::open::{Columns, OpenSquares};
use crate::engine::stop::{Stop, Stopped};
use crate::simd::Isa;

/// A plain branch takes about as long as this many in lanes.
const PLAIN_BRANCH: u64 = 16;
/// A random try gives up after this many branches: enough to go down a large board a few times.
const TRY_BRANCHES: u64 = 4000;

/// Every solution, in no order, or else one of a board that may have many more.
pub(crate) type Sighting = Result<Vec<Columns>, Columns>;

/// A search that can pause and go on.
#[derive(Default)]
pub(super) struct Descent {
    in_lanes: Option<Box<dyn InLanes>>,
    /// The branches to search after those in lanes. The next is last.
    plain: Vec<OpenSquares>,
}

impl Descent {
    /// Makes the masks for a board and all the branches below it, if its lines are short enough.
    pub fn prepare(&mut self, open: &OpenSquares) -> bool {
        let covers = self.in_lanes.as_ref().is_some_and(|lanes| lanes.covers(open));
        if !covers {
            let Some(lanes) = in_lanes(open) else { return false };
            self.in_lanes = Some(lanes);
        }
        true
    }

    pub fn start(&mut self, open: &OpenSquares) -> &mut Self {
        self.in_lanes.iter_mut().for_each(|lanes| lanes.start(None));
        self.plain = vec![open.clone()];
        self
    }

    pub fn go_on(&mut self, isa: Isa, found: &mut Found, stop: &Stop) -> Result<(), Ended> {
        loop {
            self.in_lanes.iter_mut().try_for_each(|lanes| lanes.go_on(isa, found, stop))?;
            found.branches += PLAIN_BRANCH;
            found.add_branch(stop)?;
            match self.plain.pop() {
                None => return Ok(()),
                Some(open) if open.is_shut() => {}
                Some(open) if self.prepare(&open) => {
                    self.in_lanes.iter_mut().for_each(|lanes| lanes.start(Some(&open)))
                }
                Some(open) => {
                    let mut queens = choices(&open);
                    found.shuffle(&mut queens);
                    self.plain
                        .extend(queens.into_iter().rev().map(|queen| open.with_queens([queen])));
                }
            }
        }
    }
}

/// A worker's buffers, for the branches of one board.
#[derive(Default)]
pub(crate) struct Search {
    pub(super) whole: Descent,
    tries: Descent,
    /// The latest solution that [`Self::any`] found. It answers for every branch that it lies in.
    witness: Option<Columns>,
    /// With a seed, even the whole search takes its choices in random order.
    seed: Option<u64>,
}

impl Search {
    pub fn in_random_order(seed: u64) -> Self {
        Self { seed: Some(seed), ..Self::default() }
    }
    /// Finds all the solutions if they are fewer than `wanted`, and otherwise one.
    ///
    /// On a board with many, one early choice can lead a whole search into a vast dead end. So it
    /// pauses now and then for a quick random try.
    pub fn look_for(
        &mut self,
        isa: Isa,
        open: &OpenSquares,
        wanted: usize,
        stop: &Stop,
    ) -> Result<Sighting, Stopped> {
        let new = |branches| Found { wanted: Some(wanted), ..Found::within(branches) };
        let mut random = Rng::with_seed(self.seed.unwrap_or(0));
        let mut whole = Found { random: self.seed.map(|_| random.fork()), ..new(TRY_BRANCHES) };
        self.whole.start(open);
        loop {
            let mut found = Found { random: Some(random.fork()), ..new(TRY_BRANCHES) };
            self.tries.start(open);
            for (descent, found) in [(&mut self.whole, &mut whole), (&mut self.tries, &mut found)] {
                match descent.go_on(isa, found, stop) {
                    Ok(()) => return Ok(Ok(std::mem::take(&mut found.solutions))),
                    Err(Ended::EnoughSolutions) => return Ok(Err(found.solutions[0])),
                    Err(Ended::OutOfBranches) => {}
                    Err(Ended::Stopped) => return Err(Stopped),
                }
            }
            // The longer tries have failed, the less likely the next is to succeed.
            whole.most_branches += (TRY_BRANCHES + whole.branches / 4).min(32 * TRY_BRANCHES);
        }
    }

    pub fn any(
        &mut self,
        isa: Isa,
        open: &OpenSquares,
        stop: &Stop,
    ) -> Result<Option<Columns>, Stopped> {
        let is_open = |columns: &Columns| {
            open.rows().iter().zip(columns).all(|(open, column)| open >> column & 1 == 1)
        };
        if !self.witness.as_ref().is_some_and(is_open) {
            let Err(solution) = self.look_for(isa, open, 1, stop)? else { return Ok(None) };
            self.witness = Some(solution);
        }
        Ok(self.witness)
    }
}
