//! A whole search below one branch: plainly while lines are long, and in lanes from there on.

use fastrand::Rng;

use super::branch::choices;
use super::lines::{Branch, Lines};
use crate::board::open::{Columns, OpenSquares};
use crate::engine::stop::{Stop, Stopped};
use crate::simd::{Isa, vectorised};

/// A plain branch takes about as long as this many in lanes.
const PLAIN_BRANCH: u64 = 16;
/// A random try gives up after this many branches: enough to go down a large board a few times.
const TRY_BRANCHES: u64 = 4000;

/// Why a search did not finish.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ended {
    Stopped,
    EnoughSolutions,
    OutOfBranches,
}

/// What a search has found, and when it should give up.
pub(super) struct Found {
    pub count: u128,
    pub branches: u64,
    most_branches: u64,
    /// Solutions are kept if a number of them is wanted.
    wanted: Option<usize>,
    solutions: Vec<Columns>,
    /// Tries the squares of each line in random order.
    random: Option<Rng>,
}

impl Found {
    pub fn within(most_branches: u64) -> Self {
        Self {
            count: 0,
            branches: 0,
            most_branches,
            wanted: None,
            solutions: Vec::new(),
            random: None,
        }
    }

    #[inline(always)]
    pub fn add_branch(&mut self, stop: &Stop) -> Result<(), Ended> {
        stop.check().map_err(|Stopped| Ended::Stopped)?;
        self.branches += 1;
        if self.branches > self.most_branches { Err(Ended::OutOfBranches) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn add_solution(&mut self, columns: impl FnOnce() -> Columns) -> Result<(), Ended> {
        self.count += 1;
        let Some(wanted) = self.wanted else { return Ok(()) };
        self.solutions.push(columns());
        if self.solutions.len() < wanted { Ok(()) } else { Err(Ended::EnoughSolutions) }
    }

    #[inline(always)]
    pub fn shuffle<T>(&mut self, choices: &mut [T]) {
        if let Some(random) = &mut self.random {
            random.shuffle(choices);
        }
    }
}

/// The result of [`Search::look_for`].
pub(crate) enum Sighting {
    /// Every solution, in no order. They are fewer than were wanted.
    All(Vec<Columns>),
    /// One solution, of a board that may have many more.
    One(Columns),
}

/// A worker's buffers, for the branches of one board.
#[derive(Default)]
pub(crate) struct Search {
    lines: Option<Lines>,
    stack: Vec<Branch>,
}

impl Search {
    /// Makes the masks for a board and all the branches below it, if its lines are short enough.
    pub(super) fn prepare(&mut self, open: &OpenSquares) -> bool {
        let covers = self.lines.as_ref().is_some_and(|lines| lines.covers(open));
        covers || Lines::of(open).map(|lines| self.lines = Some(lines)).is_some()
    }

    pub(super) fn run(
        &mut self,
        isa: Isa,
        open: &OpenSquares,
        found: &mut Found,
        stop: &Stop,
    ) -> Result<(), Ended> {
        if open.is_shut() {
            return Ok(());
        } else if self.prepare(open)
            && let Self { lines: Some(lines), stack } = self
        {
            stack.clear();
            stack.push(lines.branch(open));
            return vectorised!(isa, |V,
                                     lines: &Lines,
                                     stack: &mut Vec<Branch>,
                                     found: &mut Found,
                                     stop: &Stop|
             -> Result<(), Ended> {
                lines.search::<V>(stack, found, stop)
            });
        }
        found.branches += PLAIN_BRANCH;
        found.add_branch(stop)?;
        let mut queens = choices(open);
        found.shuffle(&mut queens);
        queens
            .into_iter()
            .try_for_each(|queen| self.run(isa, &open.with_queens([queen]), found, stop))
    }

    /// Finds all the solutions if they are fewer than `wanted`, and otherwise one.
    ///
    /// On a board with many, one early choice can lead a whole search into a vast dead end. So it
    /// is given ever more branches, and quick random tries get a tenth as many in between.
    pub fn look_for(
        &mut self,
        isa: Isa,
        open: &OpenSquares,
        wanted: usize,
        stop: &Stop,
    ) -> Result<Sighting, Stopped> {
        let mut branches = 10 * TRY_BRANCHES;
        loop {
            let whole = Found { wanted: Some(wanted), ..Found::within(branches) };
            let tries = (0..branches / 10 / TRY_BRANCHES).map(|seed| Found {
                wanted: Some(wanted),
                random: Some(Rng::with_seed(branches + seed)),
                ..Found::within(TRY_BRANCHES)
            });
            for mut found in std::iter::once(whole).chain(tries) {
                match self.run(isa, open, &mut found, stop) {
                    Ok(()) => return Ok(Sighting::All(found.solutions)),
                    Err(Ended::EnoughSolutions) => return Ok(Sighting::One(found.solutions[0])),
                    Err(Ended::Stopped) => return Err(Stopped),
                    Err(Ended::OutOfBranches) => {}
                }
            }
            branches = branches.saturating_mul(8);
        }
    }

    pub fn any(
        &mut self,
        isa: Isa,
        open: &OpenSquares,
        stop: &Stop,
    ) -> Result<Option<Columns>, Stopped> {
        Ok(match self.look_for(isa, open, 1, stop)? {
            Sighting::All(_) => None,
            Sighting::One(solution) => Some(solution),
        })
    }
}
