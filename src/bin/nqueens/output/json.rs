//! The fields that JSON outputs have in common. Counts are strings, since they pass 2^53.

use nqueens::{Board, Count, Run, Square};
use serde::Serialize;

use crate::failure::{Failure, Fallible};
use crate::output::console;

/// Prints an object on one line.
pub fn print(object: impl Serialize) -> Fallible {
    console::print(
        serde_json::to_string(&object).map_err(|cause| Failure::Failed(cause.to_string()))?,
    )
}

/// One object with the fields of both, in order.
#[derive(Serialize)]
pub struct Both<A, B> {
    #[serde(flatten)]
    pub first: A,
    #[serde(flatten)]
    pub then: B,
}

/// Prints the board's fields and then some more.
pub fn print_with_board(board: &Board, then: impl Serialize) -> Fallible {
    print(Both { first: BoardFields { n: board.size(), constraints: board.into() }, then })
}

#[derive(Serialize)]
struct BoardFields {
    n: u32,
    #[serde(flatten)]
    constraints: ConstraintFields,
}

#[derive(Serialize)]
struct ConstraintFields {
    queens: Vec<String>,
    blocked: Vec<String>,
}

impl From<&Board> for ConstraintFields {
    fn from(board: &Board) -> Self {
        let name = |square: Square| square.name(board.size());
        Self {
            queens: board.queens().map(name).collect(),
            blocked: board.blocked().map(name).collect(),
        }
    }
}

#[derive(Serialize)]
pub struct CountFields {
    n: u32,
    count: String,
    unique: bool,
    algorithm: &'static str,
    kernel: &'static str,
    split_rows: Option<u32>,
    threads: usize,
    wall_seconds: f64,
    cpu_seconds: f64,
    #[serde(flatten)]
    constraints: ConstraintFields,
    #[serde(skip_serializing_if = "Option::is_none")]
    fixed_by: Option<&'static str>,
}

impl From<&Count> for CountFields {
    fn from(count: &Count) -> Self {
        let Run { algorithm, kernel, split_rows, threads, wall, cpu, .. } = count.run;
        Self {
            n: count.board.size(),
            count: count.total.to_string(),
            unique: count.unique,
            algorithm: algorithm.name(),
            kernel: kernel.name(),
            split_rows,
            threads,
            wall_seconds: wall.as_secs_f64(),
            cpu_seconds: cpu.as_secs_f64(),
            constraints: (&count.board).into(),
            fixed_by: count.fixed_by.map(|turn| turn.name()),
        }
    }
}

/// Each filler's share of the time, by its name.
pub fn fillers(fillers: &[(&'static str, f64)]) -> std::collections::BTreeMap<&'static str, f64> {
    fillers.iter().copied().collect()
}
