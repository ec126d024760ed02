//! `nqueens status`

use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use nqueens::{Ledgers, Shard, Status};
use serde_json::{Value, json};

use crate::commands::jobs::{self, Entry, Input};
use crate::failure::Fallible;
use crate::output::console::{self, Row, brief, percent};
use crate::output::json;

/// Show how far the ledgers of a job have come, even while it runs
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
}

pub fn run(Args { input }: Args) -> Fallible {
    let queue = input.read()?;
    let mut members = Vec::new();
    let mut tables = Vec::new();
    let mut failures = input.each(&queue, |entry| {
        let (status, each) = entry.job.map(Ledgers::status).unwrap_or_default();
        if input.json {
            return print_json(&entry, &status, &each);
        }
        // In a folder, one finished ledger has nothing to add to its row.
        let is_told = input.has_folder() && each.len() == 1 && is_complete(&status);
        tables.extend(entry.job.filter(|_| !is_told).map(|job| table(job, &status, &each)));
        members.push((entry, status));
        Ok(())
    });
    if !input.json {
        let overview = input.has_folder().then(|| overview(&members));
        failures.extend(console::print(overview.into_iter().chain(tables).join("\n\n")).err());
    }
    jobs::worst(failures)
}

/// A row for each member and each spare job. The members run one after another.
fn overview(entries: &[(Entry, Status)]) -> String {
    let row = |label: &str, state: &str, done: String, statuses: &[&Status]| {
        let start = vec![("member", label.to_owned()), ("state", state.to_owned()), ("done", done)];
        [start, times(statuses)].concat()
    };
    let mut rows = Vec::new();
    let mut members = Vec::new();
    let mut finished = 0;
    for (Entry { label, job, is_member, .. }, status) in entries {
        let state = if job.is_some() { state(status) } else { "waiting" };
        rows.push(row(label, state, percent(status.done), &[status]));
        if *is_member {
            members.push(status);
        }
        finished += usize::from(*is_member && job.is_some() && is_complete(status));
    }
    rows.push(row("in all", "", format!("{finished} of {}", members.len()), &members));
    console::table(rows, 2)
}

/// The times of them all together.
fn times(statuses: &[&Status]) -> Row {
    let sum = |field: fn(&Status) -> Option<Duration>| {
        let times = statuses.iter().map(|status| Some(field(status)?.as_secs_f64()));
        times.sum::<Option<f64>>().map_or("unknown".to_owned(), brief)
    };
    vec![
        ("wall", sum(|status| Some(status.wall))),
        ("CPU", sum(|status| Some(status.cpu))),
        ("wall left", sum(|status| status.wall_left)),
        ("CPU left", sum(|status| status.wall_left.and(status.cpu_left))),
    ]
}

fn state(status: &Status) -> &'static str {
    match (status.is_running, is_complete(status)) {
        (_, true) => "finished",
        (true, _) => "running",
        (false, _) => "stopped",
    }
}

fn is_complete(status: &Status) -> bool {
    status.units_done + status.units_skipped == status.units
}

fn print_json(entry: &Entry, job: &Status, each: &[(&Path, Status)]) -> Fallible {
    let fields = |status: &Status| {
        json!({
            "complete": entry.job.is_some() && is_complete(status),
            "done": status.done,
            "units": status.units,
            "units_done": status.units_done,
            "wall_seconds": status.wall.as_secs_f64(),
            "cpu_seconds": status.cpu.as_secs_f64(),
            "wall_seconds_left": status.wall_left.map(|left| left.as_secs_f64()),
            "cpu_seconds_left": status.cpu_left.map(|left| left.as_secs_f64()),
            "units_skipped": status.units_skipped,
            "running": status.is_running,
            "host": status.host,
            "updated": status.updated.and_then(console::timestamp),
        })
    };
    let ledgers = Value::from_iter(each.iter().map(|(path, status)| {
        let name = json!({ "path": path.to_string_lossy(), "shard": status.shard.to_string() });
        json::joined([name, fields(status)])
    }));
    let algorithm = json!({ "algorithm": entry.job.map(|job| job.algorithm().name()) });
    json::print([json::board(&entry.board), algorithm, fields(job), json!({ "ledgers": ledgers })])
}

fn table(ledgers: &Ledgers, job: &Status, each: &[(&Path, Status)]) -> String {
    let mut rows =
        Vec::from_iter(each.iter().map(|(path, status)| row(&path.to_string_lossy(), status)));
    if each.len() > 1 || each[0].1.shard != Shard::WHOLE || each[0].1.units_skipped > 0 {
        rows.push(row("whole job", job));
    }
    format!("{}, by {}\n{}", ledgers.board(), ledgers.algorithm(), console::table(rows, 1))
}

fn row(name: &str, status @ &Status { shard, units_skipped, .. }: &Status) -> Row {
    let mut units = format!("{}/{}", status.units_done, status.units);
    if units_skipped > 0 {
        units += &format!(" ({units_skipped} skipped)");
    }
    let age = status.updated.map(|updated| updated.elapsed().unwrap_or_default().as_secs_f64());
    let start = vec![
        ("ledger", console::escaped(name)),
        ("shard", if shard == Shard::WHOLE { "all".to_owned() } else { shard.to_string() }),
        ("done", percent(status.done)),
        ("units", units),
    ];
    let end = vec![
        ("state", state(status).to_owned()),
        ("host", status.host.clone().unwrap_or("-".to_owned())),
        ("advanced", age.map_or("-".to_owned(), |age| format!("{} ago", brief(age)))),
    ];
    [start, times(&[status]), end].concat()
}
