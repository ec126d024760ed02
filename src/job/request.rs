//! What a caller asks of a job, and the choice of the rest.

use super::plan::Plan;
use super::{Algorithm, Job, Method};
use crate::backtrack::{self, Backtrack};
use crate::board::Board;
use crate::color_split::ColorSplit;

use crate::error::{Error, Result};
use crate::simd::Isa;

/// Backtracking this short is not worth planning a color split for.
const BRIEF: f64 = 100e-6;

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub board: Board,
    pub algorithm: Algorithm,
    pub split_rows: Option<u32>,
    pub symmetry: Option<bool>,
}

impl Request {
    pub fn plan(&self, isa: Isa) -> Result<(Job, Plan)> {
        let board = self.board.clone();
        let tunes_backtracking = self.split_rows.is_some() || self.symmetry == Some(false);
        let color_split = match self.algorithm {
            Algorithm::ColorSplit if tunes_backtracking => {
                return Err(Error::invalid(
                    "the split rows and the symmetry switch belong to backtracking, not to color-split",
                ));
            }
            Algorithm::ColorSplit => Some(ColorSplit::new(&board, isa)),
            Algorithm::Auto if !tunes_backtracking => {
                let backtracking = backtrack::cost(&board);
                let plan = (backtracking > BRIEF).then(|| ColorSplit::new(&board, isa));
                plan.filter(|plan| plan.cost() < backtracking)
            }
            Algorithm::Auto | Algorithm::Backtrack => None,
        };
        if let Some(plan) = color_split {
            return Ok((Job { board, method: Method::ColorSplit }, Plan::ColorSplit(plan)));
        }
        let symmetry = self.symmetry.unwrap_or(true) && !board.is_constrained();
        let plan = Backtrack::new(&board, self.split_rows, symmetry, isa)?;
        let split_rows = self.split_rows.unwrap_or(plan.split_rows());
        Ok((
            Job { board, method: Method::Backtrack { split_rows, symmetry } },
            Plan::Backtrack(plan),
        ))
    }

    /// Names the first thing asked for that differs in `job`.
    pub fn conflict(&self, job: &Job) -> Option<&'static str> {
        let symmetry = self.symmetry.filter(|_| !job.board.is_constrained());
        [
            (self.board.size() != job.board.size(), "size"),
            (self.board.is_constrained() && self.board != job.board, "queens or blocked squares"),
            (![Algorithm::Auto, job.method.algorithm()].contains(&self.algorithm), "algorithm"),
            (self.split_rows.is_some() && self.split_rows != job.method.split_rows(), "split rows"),
            (symmetry.is_some_and(|symmetry| symmetry != job.uses_symmetry()), "symmetry"),
        ]
        .into_iter()
        .find_map(|(differs, what)| differs.then_some(what))
    }
}
