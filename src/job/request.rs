//! What a caller asks of a job, and the choice of the rest.

use std::cell::LazyCell;

use super::plan::Plan;
use super::{Algorithm, Job, Method};
use crate::backtrack::{self, Backtrack};
use crate::board::open::OpenSquares;
use crate::board::{Board, MAX_SIZE};
use crate::color_split::ColorSplit;
use crate::engine::stop::Stop;
use crate::error::{Error, Result};
use crate::simd::Isa;
use crate::sparse::{self, Sparse};

/// Backtracking this short is not worth planning a color split for.
const BRIEF: f64 = 100e-6;
/// Nor is a sparse search this short.
const BRIEF_SEARCH: f64 = 50e-3;

/// The options that say which job a board becomes, and what is made of its total.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Request {
    pub algorithm: Algorithm,
    pub split_rows: Option<u32>,
    pub symmetry: Option<bool>,
    pub unique: bool,
}

impl Request {
    /// With the options that make exactly this job.
    pub fn of_job(self, job: &Job) -> Self {
        let Method { algorithm, split_rows, symmetry } = job.method;
        let symmetry = match algorithm {
            Algorithm::Backtrack => Some(symmetry),
            Algorithm::ColorSplit | Algorithm::Sparse | Algorithm::Auto => None,
        };
        Self { algorithm, split_rows, symmetry, ..self }
    }

    /// With the method of `other`, if it leaves its own wholly open.
    pub fn or(self, other: Self) -> Self {
        if self.is_open() { Self { unique: self.unique, ..other } } else { self }
    }

    /// Whether it says nothing of the method.
    pub fn is_open(self) -> bool {
        Self { unique: false, ..self } == Self::default()
    }

    /// The algorithm that the size and the options leave, or `Auto` if costs must decide.
    pub fn implied_algorithm(&self, board: &Board) -> Algorithm {
        match self.algorithm {
            Algorithm::Auto if board.size() > MAX_SIZE => Algorithm::Sparse,
            Algorithm::Auto if self.tunes_subtrees() => Algorithm::Backtrack,
            chosen => chosen,
        }
    }

    fn tunes_subtrees(&self) -> bool {
        self.split_rows.is_some() || self.symmetry == Some(false)
    }

    /// Its choices depend on no kernel or clock, so all the machines of a job make the same ones.
    pub fn plan(&self, board: &Board, isa: Isa, stop: &Stop) -> Result<(Job, Plan)> {
        let open = LazyCell::new(|| OpenSquares::of(board));
        self.algorithm.allow(board)?;
        let job =
            |algorithm, depth| Job::new(board, algorithm, depth, self.symmetry != Some(false));
        let backtrack = || {
            let symmetry = job(Algorithm::Backtrack, None).method.symmetry;
            let plan = Backtrack::new(board, self.split_rows, symmetry, isa)?;
            let split_rows = self.split_rows.or(Some(plan.split_rows()));
            Ok((job(Algorithm::Backtrack, split_rows), Plan::Backtrack(plan)))
        };
        let sparse = |cost| {
            let plan = Sparse::new(open.clone(), self.split_rows, cost, isa, stop)?;
            Ok((job(Algorithm::Sparse, Some(plan.depth())), Plan::Sparse(plan)))
        };
        let split = |plan| Ok((job(Algorithm::ColorSplit, None), Plan::ColorSplit(plan)));
        match self.implied_algorithm(board) {
            Algorithm::ColorSplit if self.tunes_subtrees() => Err(Error::invalid(
                "the split rows and the symmetry switch belong to backtracking, not to color-split",
            )),
            Algorithm::ColorSplit => split(ColorSplit::new(board, isa, stop)?),
            Algorithm::Backtrack => backtrack(),
            Algorithm::Sparse => sparse(sparse::cost(&open)),
            Algorithm::Auto => {
                let backtracking = backtrack::cost(&open);
                let searching =
                    if board.is_constrained() { sparse::cost(&open) } else { f64::INFINITY };
                let is_brief = backtracking <= BRIEF || searching <= BRIEF_SEARCH;
                let plan = (!is_brief).then(|| ColorSplit::new(board, isa, stop)).transpose()?;
                match plan.filter(|plan| plan.cost() < backtracking.min(searching)) {
                    Some(plan) => split(plan),
                    None if searching < backtracking => sparse(searching),
                    None => backtrack(),
                }
            }
        }
    }

    /// Names the first thing asked for that differs in `job`.
    pub fn conflict(&self, board: &Board, job: &Job) -> Option<&'static str> {
        let symmetry = if job.board.is_constrained() { None } else { self.symmetry };
        [
            (board.size() != job.board.size(), "size"),
            (*board != job.board, "queens or blocked squares"),
            (![Algorithm::Auto, job.method.algorithm].contains(&self.algorithm), "algorithm"),
            (self.split_rows.is_some() && self.split_rows != job.method.split_rows, "split rows"),
            (symmetry.is_some_and(|symmetry| symmetry != job.method.symmetry), "symmetry"),
        ]
        .into_iter()
        .find_map(|(differs, what)| differs.then_some(what))
    }
}
