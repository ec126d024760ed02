//! `nqueens status`

use std::time::Duration;

use itertools::Itertools;
use nqueens::{Entry, HostChecks, Ledgers, Need, Shard, Status};
use serde_json::{Value, json};

use crate::commands::jobs::{self, Input};
use crate::failure::Fallible;
use crate::output::console::{self, Row, brief, counted, percent};
use crate::output::{checks, gpu, json};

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
    let printed = if input.json { print_json(&entries) } else { print_tables(&entries) };
    failures.extend(printed.err());
    jobs::worst(failures)
}

/// One job gets a table of its ledgers. Several get an overview, and such a table only where
/// something is wrong or left.
fn print_tables(entries: &[Entry]) -> Fallible {
    let is_family = entries.len() > 1 || entries.iter().any(|entry| entry.job.is_none());
    let (mut rows, mut parts, mut at_a_time) = (Vec::new(), Vec::new(), None);
    for entry in entries {
        let (status, each) = entry.job.map(Ledgers::status).unwrap_or_default();
        let is_sharded = each.iter().any(|(_, own)| own.shard != Shard::WHOLE);
        if let Some(job) = entry.job.filter(|_| !is_family || entry.count().is_none()) {
            let has_sum = is_sharded || each.len() > 1 || each[0].1.units_skipped > 0;
            let sum = (has_sum && !is_family).then(|| row(entry, "whole job", &status));
            let each = each.iter().map(|(path, own)| row(entry, &path.to_string_lossy(), own));
            let table = console::table(each.chain(sum), 1);
            parts.push(format!("{}, by {}\n{table}", job.board(), job.algorithm()));
        }
        if is_sharded && status.wall_left.is_some_and(|left| !left.is_zero()) {
            at_a_time = at_a_time.max(Some(status.shards_at_a_time));
        }
        rows.push((entry, status));
    }
    let jobs = entries.iter().filter_map(|entry| entry.job);
    let mut lines = checks::lines(&HostChecks::by_host(jobs.flat_map(Ledgers::host_checks)));
    let latest =
        rows.iter().filter(|(_, own)| own.gpu.is_some()).max_by_key(|(_, own)| own.updated);
    lines.extend(
        latest.and_then(|(_, own)| Some(format!("GPU {}", gpu::phrase(own.gpu.as_ref()?)))),
    );
    lines.extend(at_a_time.map(|shards| {
        let shards = counted(shards, "shard");
        format!("The wall time left assumes {shards} at a time, as so far, and no pauses.")
    }));
    let overview = is_family.then(|| overview(&rows));
    let tables = overview.into_iter().chain(parts).join("\n\n");
    console::print(itertools::chain!([tables], lines).join("\n"))
}

/// A row for each spare job, and for each member without a total. The members run one after another.
fn overview(entries: &[(&Entry, Status)]) -> String {
    let row = |label: &str, state: &str, done: String, statuses: &[&Status]| {
        let label = console::escaped(label);
        let start = vec![("member", label), ("state", state.to_owned()), ("done", done)];
        [start, times(statuses)].concat()
    };
    let is_finished = |entry: &Entry| entry.is_member && entry.count().is_some();
    let open = entries.iter().filter(|(entry, _)| !is_finished(entry));
    let rows =
        open.map(|(entry, own)| row(&entry.label, state(entry, own), percent(own.done), &[own]));
    let members = entries.iter().filter(|(entry, _)| entry.is_member);
    let members = Vec::from_iter(members.map(|(_, status)| status));
    let finished = entries.iter().filter(|(entry, _)| is_finished(entry)).count();
    let all = row("in all", "", format!("{finished} of {}", members.len()), &members);
    console::table(rows.chain([all]), 2)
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
            "shards_at_a_time": status.shards_at_a_time,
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
        gpu::fields(&job.gpu),
        json!({ "ledgers": ledgers }),
    ])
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
