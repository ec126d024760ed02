//! What `merge --report` says of a finished job.

use std::collections::BTreeSet;

use nqueens::{Count, Report, RunNote};
use serde::Serialize;

use crate::output::console::{self, brief, counted};

#[derive(Serialize)]
pub struct ReportFields<'a> {
    checks: Vec<&'a str>,
    units: u64,
    repeated_units: u64,
    repeated_cpu_seconds: f64,
    runs: usize,
    hosts: BTreeSet<&'a str>,
    versions: BTreeSet<String>,
    kernels: BTreeSet<&'a str>,
}

pub fn fields<'a>(count: &'a Count, report: &'a Report) -> ReportFields<'a> {
    let version = |run: &RunNote| {
        run.commit
            .as_ref()
            .map_or(run.version.clone(), |commit| format!("{} (commit {commit})", run.version))
    };
    ReportFields {
        checks: count.checks.iter().map(|check| &*check.finding).collect(),
        units: report.units,
        repeated_units: report.repeated_units,
        repeated_cpu_seconds: report.repeated_cpu.as_secs_f64(),
        runs: report.runs.len(),
        hosts: report.runs.iter().map(|run| &*run.host).collect(),
        versions: report.runs.iter().map(version).collect(),
        kernels: report.runs.iter().map(|run| &*run.kernel).collect(),
    }
}

pub fn page(all: u128, count: &Count, report: &Report) -> String {
    fn list(names: BTreeSet<impl ToString>) -> String {
        const NAMED: usize = 8;
        let more = (names.len() > NAMED).then(|| format!("and {} more", names.len() - NAMED));
        names.iter().take(NAMED).map(ToString::to_string).chain(more).collect::<Vec<_>>().join(", ")
    }

    let ReportFields { hosts, versions, kernels, .. } = fields(count, report);
    let mut rows = vec![
        ("Job", format!("{}, by {}", count.board, count.run.algorithm)),
        ("Total", all.to_string()),
    ];
    rows.extend(count.unique.then(|| ("Unique", count.total.to_string())));
    rows.push((
        "Checks",
        format!(
            "passed: all {} have a count, on a line with a valid checksum",
            counted(report.units, "unit")
        ),
    ));
    for check in &count.checks {
        let outcome =
            if check.outcome == nqueens::CheckOutcome::Disputes { "WARNING" } else { "passed" };
        rows.push(("", format!("{outcome}: the total {}", check.finding)));
    }
    let twice = match report.repeated_units {
        0 => "nothing".to_owned(),
        units => format!(
            "{} ({} of CPU time), and all agree",
            counted(units, "unit"),
            brief(report.repeated_cpu.as_secs_f64())
        ),
    };
    let first = report.runs.iter().filter_map(|run| run.started).min().and_then(console::timestamp);
    rows.extend([
        ("", "not run here: recounts of units, which `nqueens audit` makes".to_owned()),
        ("CPU time", brief(count.run.cpu.as_secs_f64())),
        (
            "Runs",
            format!(
                "{}{}",
                report.runs.len(),
                first.map_or(String::new(), |first| format!(", the first started {first}"))
            ),
        ),
        ("Hosts", list(hosts)),
        ("Versions", list(versions)),
        ("Kernels", list(kernels)),
        ("Counted twice", twice),
        ("SHA-256", report.sha256.clone()),
    ]);
    console::page(rows)
}
