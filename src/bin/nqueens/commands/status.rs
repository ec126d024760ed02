//! `nqueens status`

use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use nqueens::{Entry, Ledgers, Need, Shard, Status};
use serde_json::{Value, json};

use crate::commands::jobs::{self, Input};
use crate::failure::Fallible;
use crate::output::console::{self, Row, brief, percent};
use crate::output::{checks, json};

/// Show how far the ledgers of a job have come, even while it runs
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,

    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(Args { input, quiet }: Args) -> Fallible {
    let queue = input.read(quiet)?;
    let entries = queue.entries();
    let mut failures =
        jobs::failures(&queue.objections(&entries, Need::Soundness), input.has_folder());
    let printed =
        if input.json { print_json(&entries) } else { print_tables(&entries, input.has_folder()) };
    failures.extend(printed.err());
    jobs::worst(failures)
}

fn print_tables(entries: &[Entry], has_overview: bool) -> Fallible {
    let (mut rows, mut tables) = (Vec::new(), Vec::new());
    for entry in entries {
        let (status, each) = entry.job.map(Ledgers::status).unwrap_or_default();
        if let Some(job) = entry.job {
            let checks = checks::lines(&job.host_checks());
            // One finished ledger has nothing to add to its row of the overview.
            let is_told = has_overview && each.len() == 1 && entry.count().is_some();
            if !is_told || !checks.is_empty() {
                tables.push([vec![table(entry, job, &status, &each)], checks].concat().join("\n"));
            }
        }
        rows.push((entry, status));
    }
    let overview = has_overview.then(|| overview(&rows));
    console::print(overview.into_iter().chain(tables).join("\n\n"))
}

/// A row for each member and each spare job. The members run one after another.
fn overview(entries: &[(&Entry, Status)]) -> String {
    let row = |label: &str, state: &str, done: String, statuses: &[&Status]| {
        let start =
            vec![("member", console::escaped(label)), ("state", state.to_owned()), ("done", done)];
        [start, times(statuses)].concat()
    };
    let mut rows = Vec::new();
    let mut members = Vec::new();
    let mut finished = 0;
    for (entry, status) in entries {
        rows.push(row(&entry.label, state(entry, status), percent(status.done), &[status]));
        if entry.is_member {
            members.push(status);
        }
        finished += usize::from(entry.is_member && entry.count().is_some());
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

/// Of an entry's job, or of one of its ledgers.
fn state(entry: &Entry, status: &Status) -> &'static str {
    if status.is_running && !is_complete(status) {
        "running"
    } else if entry.merged.is_err() {
        "in doubt"
    } else if entry.job.is_none() {
        "waiting"
    } else if is_complete(status) {
        "finished"
    } else {
        "stopped"
    }
}

fn is_complete(status: &Status) -> bool {
    status.units_done + status.units_skipped == status.units
}

/// A spare job is no work that anyone waits for, so it gets no line unless there is nothing else.
fn print_json(entries: &[Entry]) -> Fallible {
    let has_members = entries.iter().any(|entry| entry.is_member);
    for entry in entries {
        if entry.is_member || !has_members {
            print_job(entry)?;
        } else if let Some(path) = entry.job.and_then(|job| job.paths().next()) {
            let path = path.display();
            console::note(&format!(
                "note: the job of {path} is spare; name its ledgers for its status"
            ));
        }
    }
    Ok(())
}

fn print_job(entry: &Entry) -> Fallible {
    let (job, each) = &entry.job.map(Ledgers::status).unwrap_or_default();
    let fields = |status: &Status| {
        json!({
            "complete": entry.job.is_some() && entry.merged.is_ok() && is_complete(status),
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
    let checks = checks::fields(&entry.job.map(Ledgers::host_checks).unwrap_or_default());
    json::print([
        json::board(&entry.board),
        algorithm,
        fields(job),
        checks,
        json!({ "ledgers": ledgers }),
    ])
}

fn table(entry: &Entry, ledgers: &Ledgers, job: &Status, each: &[(&Path, Status)]) -> String {
    let mut rows = Vec::from_iter(
        each.iter().map(|(path, status)| row(entry, &path.to_string_lossy(), status)),
    );
    if each.len() > 1 || each[0].1.shard != Shard::WHOLE || each[0].1.units_skipped > 0 {
        rows.push(row(entry, "whole job", job));
    }
    format!("{}, by {}\n{}", ledgers.board(), ledgers.algorithm(), console::table(rows, 1))
}

fn row(entry: &Entry, name: &str, status @ &Status { shard, units_skipped, .. }: &Status) -> Row {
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
        ("state", state(entry, status).to_owned()),
        ("host", status.host.clone().unwrap_or("-".to_owned())),
        ("advanced", age.map_or("-".to_owned(), |age| format!("{} ago", brief(age)))),
    ];
    [start, times(&[status]), end].concat()
}
