//! The fields that JSON outputs have in common. Counts are strings, since they pass 2^53.

use nqueens::{Board, Count, Run, Square};
use serde_json::{Value, json};

/// One object with the fields of all of them, in order.
pub fn joined(objects: impl IntoIterator<Item = Value>) -> Value {
    let fields = objects
        .into_iter()
        .filter_map(|object| if let Value::Object(fields) = object { Some(fields) } else { None });
    Value::Object(fields.flatten().collect())
}

pub fn board(board: &Board) -> Value {
    let name = |square: Square| square.name(board.size());
    let (queens, blocked): (Vec<_>, Vec<_>) =
        (board.queens().map(name).collect(), board.blocked().map(name).collect());
    json!({ "n": board.size(), "queens": queens, "blocked": blocked })
}

pub fn run(run: &Run) -> Value {
    json!({
        "algorithm": run.algorithm.name(),
        "kernel": run.kernel.name(),
        "split_rows": run.split_rows,
        "threads": run.threads,
        "wall_seconds": run.wall.as_secs_f64(),
        "cpu_seconds": run.cpu.as_secs_f64(),
    })
}

pub fn count(count: &Count) -> Value {
    let result = json!({ "n": count.board.size(), "count": count.total.to_string(), "unique": count.unique });
    joined([result, run(&count.run), board(&count.board)])
}
