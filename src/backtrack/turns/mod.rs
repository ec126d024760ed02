//! Solutions that a half turn or a quarter turn leaves unchanged, which Burnside's lemma needs to
//! count solutions up to symmetry. No reflection leaves one unchanged for n of 2 or more.

pub(crate) mod list;

use fastrand::Rng;

use crate::bits::{all, ones};
use crate::board::{Board, MAX_SIZE};
use crate::engine::layout::Layout;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::Work;
use crate::error::Error;
use crate::names::named;
use crate::system::Stopwatch;

/// The lines in use. Square (r, c) lies on rising diagonal r + c and falling diagonal
/// n - 1 - r + c.
#[derive(Clone, Copy, Default)]
struct Taken {
    rows: u32,
    columns: u32,
    rising: u64,
    falling: u64,
}

impl Taken {
    /// Only the centre square of an odd board stays put in a turn, so it must hold a queen.
    fn centre(n: u32) -> Self {
        if n % 2 == 1 { Self::default().with(n, n / 2, n / 2) } else { Self::default() }
    }

    fn open(self, n: u32, row: u32) -> u32 {
        all(n) & !(self.columns | (self.rising >> row | self.falling >> (n - 1 - row)) as u32)
    }

    fn with(self, n: u32, row: u32, column: u32) -> Self {
        Self {
            rows: self.rows | 1 << row,
            columns: self.columns | 1 << column,
            rising: self.rising | 1 << (row + column),
            falling: self.falling | 1 << (n - 1 - row + column),
        }
    }

    /// The open squares whose half-turn image does not attack them: all but the long diagonals.
    fn open_for_pair(self, n: u32, row: u32) -> u32 {
        self.open(n, row) & !(1 << row | 1 << (n - 1 - row))
    }

    fn with_pair(self, n: u32, row: u32, column: u32) -> Self {
        self.with(n, row, column).with(n, n - 1 - row, n - 1 - column)
    }
}

/// A rotation of the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Turn {
    /// By 180 degrees.
    Half,
    /// By 90 degrees.
    Quarter,
}

named!(Turn, "turn": Half "half-turn", Quarter "quarter-turn");

impl Turn {
    pub(crate) fn allow(self, board: &Board) -> crate::error::Result<()> {
        if board.is_constrained() || board.size() > MAX_SIZE {
            return Err(Error::invalid(format!(
                "the solutions that a {self} fixes are found only up to n = {MAX_SIZE}, on a board without placed queens or blocked squares"
            )));
        }
        Ok(())
    }
}

/// Counts the solutions that a turn leaves unchanged, whose queens come two or four at a time. It
/// fills the upper half from the middle up, since central rows attack the most. A unit is a
/// placement of a few rows that also stands for its mirror image.
pub(crate) struct Turned {
    n: u32,
    turn: Turn,
    subtrees: Vec<Taken>,
    layout: Layout,
}

impl Turned {
    pub fn bytes(&self) -> u64 {
        size_of_val(&self.subtrees[..]) as u64
    }

    pub fn new(n: u32, turn: Turn) -> Self {
        let mut plan =
            Self { n, turn, subtrees: vec![Taken::centre(n)], layout: Layout::default() };
        for allowed in [all(n / 2), !0, !0] {
            let deeper = |&taken: &Taken| match plan.next_row(taken) {
                Some(row) => plan.children(taken, row, allowed).map(|child| child.1).collect(),
                None => vec![taken],
            };
            plan.subtrees = plan.subtrees.iter().flat_map(deeper).collect();
        }
        plan.layout = Layout::uniform(plan.subtrees.len() as u64, 1.0);
        plan
    }

    fn next_row(&self, taken: Taken) -> Option<u32> {
        (all(self.n / 2) & !taken.rows).checked_ilog2()
    }

    /// With a queen on a square that is open for a pair, and with all its images, if they fit.
    #[inline(always)]
    fn child(&self, taken: Taken, row: u32, column: u32) -> Option<Taken> {
        let (n, taken) = (self.n, taken.with_pair(self.n, row, column));
        let (turned_row, turned_column) = (column, n - 1 - row);
        let is_open = || taken.open_for_pair(n, turned_row) >> turned_column & 1 == 1;
        match self.turn {
            Turn::Half => Some(taken),
            Turn::Quarter => is_open().then(|| taken.with_pair(n, turned_row, turned_column)),
        }
    }

    /// Those of `row` on the columns `allowed`, each with its column.
    fn children(&self, taken: Taken, row: u32, allowed: u32) -> impl Iterator<Item = (u32, Taken)> {
        let columns = ones(taken.open_for_pair(self.n, row) & allowed);
        columns.filter_map(move |column| Some((column, self.child(taken, row, column)?)))
    }

    /// The solutions from `taken` on. `visit` gets each queen's square, and whether that is the
    /// last.
    fn search(
        &self,
        taken: Taken,
        row: u32,
        visit: &mut impl FnMut(u32, u32, bool),
        stop: &Stop,
    ) -> Result<u128, Stopped> {
        stop.check()?;
        let mut found = 0;
        for column in ones(taken.open_for_pair(self.n, row)) {
            let Some(child) = self.child(taken, row, column) else { continue };
            let next = self.next_row(child);
            visit(row, column, next.is_none());
            found += match next {
                Some(row) if child.open(self.n, row) == 0 => 0,
                Some(row) => self.search(child, row, visit, stop)?,
                None => 1,
            };
        }
        Ok(found)
    }

    /// The CPU time of the half-turn count, from timed subtrees at the end of random descents. The
    /// quarter-turn count is as nothing beside it.
    pub fn seconds(n: u32, seed: u64) -> f64 {
        const DESCENTS: u32 = 200;
        const TIMED_ROWS: u32 = 7;
        let plan = Self::new(n, Turn::Half);
        let random = &mut Rng::with_seed(seed);
        let mut descend = |_| {
            let mut taken = *random.choice(&plan.subtrees)?;
            let mut ways = plan.subtrees.len() as f64;
            while let row @ TIMED_ROWS.. = plan.next_row(taken)? {
                let children: Vec<_> = plan.children(taken, row, !0).collect();
                ways *= children.len() as f64;
                taken = random.choice(children)?.1;
            }
            let watch = Stopwatch::start();
            plan.search(taken, plan.next_row(taken)?, &mut ignore, &Stop::default()).ok()?;
            Some(ways * watch.elapsed().as_secs_f64())
        };
        (0..DESCENTS).map(|i| descend(i).unwrap_or(0.0)).sum::<f64>() / f64::from(DESCENTS)
    }
}

/// A count has no use for the queens.
fn ignore(_row: u32, _column: u32, _is_last: bool) {}

impl Work for Turned {
    type Shared = ();
    type Scratch = ();

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, unit: u64, _: &mut (), stop: &Stop) -> Result<u128, Stopped> {
        let (taken, images) = (self.subtrees[unit as usize], if self.n < 2 { 1 } else { 2 });
        let Some(row) = self.next_row(taken) else { return Ok(images) };
        Ok(images * self.search(taken, row, &mut ignore, stop)?)
    }
}
