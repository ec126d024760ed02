//! `nqueens status`

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use nqueens::{Ledgers, Shard, Status};
use serde::Serialize;

use crate::commands::jobs::{self, Entry, Input};
use crate::failure::Fallible;
use crate::output::console::{self, brief, percent};
use crate::output::json;

/// Show how far the ledgers of a job have come, even while it runs
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
}

pub fn run(Args { input }: Args) -> Fallible {
    let (queue, mut members, mut tables) = (input.read()?, Vec::new(), Vec::new());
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
        failures.extend(
            console::print(Vec::from_iter(overview.into_iter().chain(tables)).join("\n\n")).err(),
        );
    }
    jobs::worst(failures)
}

/// A row for each member and each spare job. The members run one after another.
fn overview(members: &[(Entry, Status)]) -> String {
    let row = |label: &str, done: String, state: &str, statuses: &[&Status]| {
        let sum =
            |field: fn(&Status) -> Option<Duration>| {
                time(statuses.iter().try_fold(Duration::ZERO, |sum, status| {
                    Some(sum.saturating_add(field(status)?))
                }))
            };
        let times = [
            sum(|s| Some(s.wall)),
            sum(|s| Some(s.cpu)),
            sum(|s| s.wall_left),
            sum(|s| s.wall_left.and(s.cpu_left)),
        ];
        [label.to_owned(), state.to_owned(), done].into_iter().chain(times).collect()
    };
    let mut rows = vec![
        ["member", "state", "done", "wall", "CPU", "wall left", "CPU left"]
            .map(String::from)
            .to_vec(),
    ];
    for (Entry { label, job, .. }, status) in members {
        rows.push(row(
            label,
            percent(status.done),
            if job.is_some() { state(status) } else { "waiting" },
            &[status],
        ));
    }
    let members = || members.iter().filter(|(entry, _)| entry.is_member);
    let all = Vec::from_iter(members().map(|(_, status)| status));
    let finished =
        members().filter(|(entry, status)| entry.job.is_some() && is_complete(status)).count();
    rows.push(row("in all", format!("{finished} of {}", all.len()), "", &all));
    console::table(&rows, 2)
}

fn time(time: Option<Duration>) -> String {
    time.map_or("unknown".to_owned(), |time| brief(time.as_secs_f64()))
}

fn state(status: &Status) -> &'static str {
    match (status.is_running, is_complete(status)) {
        (_, true) => "finished",
        (true, _) => "running",
        (false, _) => "stopped",
    }
}

#[derive(Serialize)]
struct JobFields<'a> {
    algorithm: Option<&'static str>,
    #[serde(flatten)]
    status: Fields<'a>,
    ledgers: Vec<LedgerFields<'a>>,
}

#[derive(Serialize)]
struct LedgerFields<'a> {
    path: Cow<'a, str>,
    shard: String,
    #[serde(flatten)]
    status: Fields<'a>,
}

#[derive(Serialize)]
struct Fields<'a> {
    complete: bool,
    done: f64,
    units: u64,
    units_done: u64,
    wall_seconds: f64,
    cpu_seconds: f64,
    wall_seconds_left: Option<f64>,
    cpu_seconds_left: Option<f64>,
    units_skipped: u64,
    running: bool,
    host: Option<&'a str>,
    updated: Option<String>,
}

impl<'a> From<&'a Status> for Fields<'a> {
    fn from(status: &'a Status) -> Self {
        Self {
            complete: is_complete(status),
            done: status.done,
            units: status.units,
            units_done: status.units_done,
            wall_seconds: status.wall.as_secs_f64(),
            cpu_seconds: status.cpu.as_secs_f64(),
            wall_seconds_left: status.wall_left.map(|left| left.as_secs_f64()),
            cpu_seconds_left: status.cpu_left.map(|left| left.as_secs_f64()),
            units_skipped: status.units_skipped,
            running: status.is_running,
            host: status.host.as_deref(),
            updated: status.updated.and_then(console::timestamp),
        }
    }
}

fn is_complete(status: &Status) -> bool {
    status.units_done + status.units_skipped == status.units
}

fn print_json(entry: &Entry, job: &Status, each: &[(&Path, Status)]) -> Fallible {
    let each = each.iter().map(|(path, status)| LedgerFields {
        path: path.to_string_lossy(),
        shard: status.shard.to_string(),
        status: status.into(),
    });
    json::print_with_board(
        &entry.board,
        JobFields {
            algorithm: entry.job.map(|job| job.algorithm().name()),
            status: Fields { complete: entry.job.is_some() && is_complete(job), ..job.into() },
            ledgers: each.collect(),
        },
    )
}

fn table(ledgers: &Ledgers, job: &Status, each: &[(&Path, Status)]) -> String {
    let names = [
        "ledger",
        "shard",
        "done",
        "units",
        "wall",
        "CPU",
        "wall left",
        "CPU left",
        "state",
        "host",
        "advanced",
    ];
    let mut rows = vec![names.map(String::from).to_vec()];
    rows.extend(each.iter().map(|(path, status)| row(path, status)));
    if each.len() > 1 || each[0].1.shard != Shard::WHOLE || each[0].1.units_skipped > 0 {
        rows.push(row(Path::new("whole job"), job));
    }
    format!("{}, by {}\n{}", ledgers.board(), ledgers.algorithm(), console::table(&rows, 1))
}

fn row(name: &Path, status: &Status) -> Vec<String> {
    let shard =
        if status.shard == Shard::WHOLE { "all".to_owned() } else { status.shard.to_string() };
    let skipped = if status.units_skipped > 0 {
        format!(" ({} skipped)", status.units_skipped)
    } else {
        String::new()
    };
    let age = status
        .updated
        .map(|updated| format!("{} ago", time(Some(updated.elapsed().unwrap_or_default()))));
    [
        console::file_name(name),
        shard,
        percent(status.done),
        format!("{}/{}{skipped}", status.units_done, status.units),
    ]
    .into_iter()
    .chain(
        [
            Some(status.wall),
            Some(status.cpu),
            status.wall_left,
            status.wall_left.and(status.cpu_left),
        ]
        .map(time),
    )
    .chain(
        [Some(state(status).to_owned()), status.host.clone(), age]
            .map(|cell| cell.unwrap_or("-".to_owned())),
    )
    .collect()
}
