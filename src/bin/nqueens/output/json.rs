//! The fields that JSON outputs have in common. Counts are strings, since they pass 2^53.

use nqueens::{Board, Count, Square};
use serde_json::{Value, json};

use super::{console, gpu};
use crate::failure::Fallible;

/// One object with the fields of all, in order. A null has none.
pub fn joined(objects: impl IntoIterator<Item = Value>) -> Value {
    let fields = |object| if let Value::Object(fields) = object { Some(fields) } else { None };
    let mut objects = objects.into_iter().filter_map(fields);
    let mut all = objects.next().unwrap_or_default();
    all.extend(objects.flatten());
    all.into()
}

/// Prints them as one object on one line.
pub fn print(objects: impl IntoIterator<Item = Value>) -> Fallible {
    console::print(joined(objects))
}

/// An object of one field, or a null if that has no value.
pub fn optional(name: &str, value: Option<impl Into<Value>>) -> Value {
    value.map(|value| json!({ name: value.into() })).into()
}

pub fn board(board: &Board) -> Value {
    let name = |square: Square| square.name(board.size());
    json!({
        "n": board.size(),
        "queens": Vec::from_iter(board.queens().map(name)),
        "blocked": Vec::from_iter(board.blocked().map(name)),
    })
}

pub fn count(count @ Count { run, .. }: &Count) -> Value {
    let own = json!({
        "n": count.board.size(),
        "count": count.total.to_string(),
        "unique": count.unique,
        "algorithm": run.algorithm.name(),
        "kernel": run.kernel.name(),
        "split_rows": run.split_rows,
        "threads": run.threads,
        "wall_seconds": run.wall.as_secs_f64(),
        "cpu_seconds": run.cpu.as_secs_f64(),
    });
    let fixed_by = optional("fixed_by", count.fixed_by.map(|turn| turn.name()));
    joined([own, board(&count.board), fixed_by, gpu::fields(&run.gpu)])
}
