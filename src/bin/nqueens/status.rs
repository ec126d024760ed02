//! `nqueens status`

use std::path::PathBuf;
use std::time::Duration;

use nqueens::{Ledgers, Shard, Status};
use serde_json::{Value, json};

use crate::console::{self, brief, percent};
use crate::failure::Fallible;
use crate::json;

/// Show how far the ledgers of a job have come, even while it runs
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
}

/// What every command on ledgers takes.
#[derive(clap::Args)]
pub struct Input {
    /// Ledgers of one job
    #[arg(value_name = "LEDGER", required = true)]
    ledgers: Vec<PathBuf>,
    /// Print a JSON object
    #[arg(long)]
    pub json: bool,
}

impl Input {
    pub fn read(&self) -> Fallible<Ledgers> {
        let ledgers = Ledgers::read(&self.ledgers)?;
        ledgers.warnings().iter().for_each(|warning| console::warn(warning));
        Ok(ledgers)
    }
}

pub fn run(Args { input }: Args) -> Fallible {
    let ledgers = input.read()?;
    let (job, each) = ledgers.status();
    if input.json {
        let named = |(path, status): &(&std::path::Path, Status)| {
            json::joined([
                json!({ "path": path.to_string_lossy(), "shard": status.shard.to_string() }),
                fields(status),
            ])
        };
        let (algorithm, each) =
            (ledgers.algorithm().name(), each.iter().map(named).collect::<Vec<_>>());
        let parts = [
            json::board(ledgers.board()),
            json!({ "algorithm": algorithm }),
            fields(&job),
            json!({ "ledgers": each }),
        ];
        return console::print(json::joined(parts));
    }

    let mut rows = vec![
        ["ledger", "shard", "done", "units", "wall", "CPU", "wall left", "CPU left"]
            .map(String::from)
            .to_vec(),
    ];
    rows.extend(each.iter().map(|(path, status)| row(path.display().to_string(), status)));
    if each.len() > 1 || each[0].1.shard != Shard::WHOLE {
        rows.push(row("whole job".to_owned(), &job));
    }
    console::print(format!(
        "{}, by {}\n{}",
        ledgers.board(),
        ledgers.algorithm(),
        console::table(&rows, 1)
    ))
}

fn fields(status: &Status) -> Value {
    json!({
        "complete": status.units_done == status.units,
        "done": status.done,
        "units": status.units,
        "units_done": status.units_done,
        "wall_seconds": status.wall.as_secs_f64(),
        "cpu_seconds": status.cpu.as_secs_f64(),
        "wall_seconds_left": status.wall_left.map(|left| left.as_secs_f64()),
        "cpu_seconds_left": status.cpu_left.map(|left| left.as_secs_f64()),
    })
}

fn row(name: String, status: &Status) -> Vec<String> {
    let time = |time: Option<Duration>| {
        time.map_or("unknown".to_owned(), |time| brief(time.as_secs_f64()))
    };
    let shard =
        if status.shard == Shard::WHOLE { "all".to_owned() } else { status.shard.to_string() };
    let times = [Some(status.wall), Some(status.cpu), status.wall_left, status.cpu_left].map(time);
    [name, shard, percent(status.done), format!("{}/{}", status.units_done, status.units)]
        .into_iter()
        .chain(times)
        .collect()
}
