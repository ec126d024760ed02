//! A job is a board and a method: all that the numbers and counts of its units depend on.
//!
//! This is where algorithms plug in. A new one is a folder that implements
//! [`Countable`](crate::engine::work::Countable) and
//! [`Recountable`](crate::reference::picks::Recountable), and a variant of [`Algorithm`] and of
//! [`Plan`](plan::Plan). The compiler then names every place in the library that must decide about
//! it.

pub(crate) mod checks;
pub(crate) mod plan;
pub(crate) mod published;
pub(crate) mod request;
pub(crate) mod results;
pub(crate) mod saving;
pub(crate) mod shard;
#[cfg(test)]
mod tests;

use std::fmt;

use crate::board::{Board, MAX_SIZE, too_large};
use crate::color_split::Pack;
use crate::error::{Error, Result};
use crate::names::named;

/// The way to count. All give the same result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// Whichever is expected to be faster on the board.
    #[default]
    Auto,
    /// Visits every solution, one row at a time.
    Backtrack,
    /// Joins the placements on dark squares with those on light ones. Far faster on large boards.
    ColorSplit,
    /// Branches where the choices are fewest. It is for boards with few open squares, and the only
    /// one for sizes above [`MAX_SIZE`](crate::MAX_SIZE).
    Sparse,
}

named!(Algorithm, "algorithm": Auto "auto", ColorSplit "color-split", Backtrack "backtrack", Sparse "sparse");

impl Algorithm {
    /// Whether its units are the subtrees at some depth, which is then part of its method.
    pub(crate) fn has_subtrees(self) -> bool {
        match self {
            Self::Backtrack | Self::Sparse => true,
            Self::ColorSplit | Self::Auto => false,
        }
    }

    pub(crate) fn allow(self, board: &Board) -> Result<()> {
        match (self, board.size()) {
            (_, ..=MAX_SIZE) => Ok(()),
            (_, n) if !board.is_constrained() => Err(too_large(n)),
            (Self::Auto | Self::Sparse, _) => Ok(()),
            (Self::ColorSplit | Self::Backtrack, n) => Err(Error::invalid(format!(
                "{self} takes sizes up to {MAX_SIZE}; for size {n}, choose sparse"
            ))),
        }
    }
}

/// An algorithm, with the choices that shape its units. A new shard joins the least of a folder's
/// jobs, so the order must be the same in every release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Method {
    /// Never `Auto`.
    pub algorithm: Algorithm,
    /// The depth of the subtrees, of which the color split has none.
    pub split_rows: Option<u32>,
    /// Whether units also stand for their mirror images.
    pub symmetry: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Job {
    pub board: Board,
    pub method: Method,
}

impl Job {
    /// Only backtracking has a choice of `symmetry`, and only on an empty board.
    pub fn new(
        board: &Board,
        algorithm: Algorithm,
        split_rows: Option<u32>,
        symmetry: bool,
    ) -> Self {
        let is_wanted = match algorithm {
            Algorithm::ColorSplit => true,
            Algorithm::Backtrack => symmetry,
            Algorithm::Sparse | Algorithm::Auto => false,
        };
        let symmetry = is_wanted && !board.is_constrained();
        Self { board: board.clone(), method: Method { algorithm, split_rows, symmetry } }
    }

    /// Whether its shards can be dealt in more than one way.
    pub fn has_deals(&self) -> bool {
        self.method.algorithm == Algorithm::ColorSplit
            && !self.board.is_constrained()
            && self.board.size() >= Pack::LEAST_SIZE
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Method { algorithm, split_rows, symmetry } = self.method;
        write!(f, "{}, by {algorithm}", self.board)?;
        match (split_rows, algorithm) {
            (None, _) => Ok(()),
            (Some(depth), Algorithm::Sparse) => write!(f, " on {depth} lines"),
            (Some(rows), _) if symmetry => write!(f, " on {rows} rows"),
            (Some(rows), _) => write!(f, " on {rows} rows without symmetry"),
        }
    }
}
