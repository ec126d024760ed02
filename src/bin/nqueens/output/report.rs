//! What `merge --report` says of a finished question.

use std::collections::BTreeSet;
use std::time::Duration;

use nqueens::{CheckOutcome, Question, Reply, Report, RunNote, Shape};
use serde::Serialize;

use super::console::{self, brief, counted};

/// One of a question's jobs.
pub struct Member {
    pub label: String,
    /// Its plain count.
    pub all: u128,
    pub report: Report,
}

#[derive(Serialize)]
pub struct Fields<'a> {
    complete: bool,
    sha256: Digests<'a>,
    #[serde(flatten)]
    summary: Option<Summary<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Digests<'a> {
    Total(&'a str),
    /// By member.
    Table(Vec<&'a str>),
}

#[derive(Serialize)]
struct Summary<'a> {
    checks: Vec<String>,
    units: u64,
    repeated_units: u64,
    repeated_cpu_seconds: f64,
    runs: usize,
    hosts: BTreeSet<&'a str>,
    versions: BTreeSet<String>,
    kernels: BTreeSet<&'a str>,
}

/// What JSON adds to an answer.
pub fn fields<'a>(
    question: &Question,
    reply: &Reply,
    members: &'a [Member],
    is_full: bool,
) -> Fields<'a> {
    let sha256 = match question.shape {
        Shape::Total => Digests::Total(&members[0].report.sha256),
        _ => Digests::Table(members.iter().map(|member| &*member.report.sha256).collect()),
    };
    Fields { complete: true, sha256, summary: is_full.then(|| summary(question, reply, members)) }
}

fn summary<'a>(
    question: &Question,
    Reply { answer, counts, .. }: &Reply,
    members: &'a [Member],
) -> Summary<'a> {
    let reports = || members.iter().map(|member| &member.report);
    let runs = || reports().flat_map(|report| &report.runs);
    let version = |RunNote { version, commit, .. }: &RunNote| {
        commit.as_ref().map_or(version.clone(), |commit| format!("{version} (commit {commit})"))
    };
    let checks = match question.shape {
        Shape::Total => counts[0].checks.iter().map(|check| check.finding.clone()).collect(),
        _ => vec![format!(
            "is the sum of every row of the table ({})",
            counted(answer.rows.len(), "row")
        )],
    };
    Summary {
        checks,
        units: reports().map(|report| report.units).sum(),
        repeated_units: reports().fold(0, |sum, report| sum.saturating_add(report.repeated_units)),
        repeated_cpu_seconds: reports().map(|report| report.repeated_cpu.as_secs_f64()).sum(),
        runs: runs().count(),
        hosts: runs().map(|run| &*run.host).collect(),
        versions: runs().map(version).collect(),
        kernels: runs().map(|run| &*run.kernel).collect(),
    }
}

pub fn page(
    question: &Question,
    reply @ Reply { answer, counts, .. }: &Reply,
    members: &[Member],
) -> String {
    fn list(names: BTreeSet<impl ToString>) -> String {
        const NAMED: usize = 8;
        let more = (names.len() > NAMED).then(|| format!("and {} more", names.len() - NAMED));
        names.iter().take(NAMED).map(ToString::to_string).chain(more).collect::<Vec<_>>().join(", ")
    }

    let (summary, is_table) = (summary(question, reply, members), question.shape != Shape::Total);
    let (job, total) = match is_table {
        true => (format!("{}, {}", question.board, question.shape), answer.total),
        false => (format!("{}, by {}", question.board, counts[0].run.algorithm), members[0].all),
    };
    let mut rows =
        Vec::from_iter(question.name.as_ref().map(|name| ("File", console::escaped(name))));
    rows.extend([("Job", job), ("Total", total.to_string())]);
    rows.extend(question.is_unique().then(|| ("Unique", answer.total.to_string())));
    let units = counted(summary.units, "unit");
    rows.push((
        "Checks",
        format!("passed: all {units} have a count, on a line with a valid checksum"),
    ));
    let is_disputed = |finding: &String| {
        counts[0]
            .checks
            .iter()
            .any(|check| check.finding == *finding && check.outcome == CheckOutcome::Disputes)
    };
    for finding in &summary.checks {
        rows.push((
            "",
            format!(
                "{}: the total {finding}",
                if is_disputed(finding) { "WARNING" } else { "passed" }
            ),
        ));
    }
    let twice = match summary.repeated_units {
        0 => "nothing".to_owned(),
        units => format!(
            "{} ({} of CPU time), and all agree",
            counted(units, "unit"),
            brief(summary.repeated_cpu_seconds)
        ),
    };
    let starts =
        members.iter().flat_map(|member| &member.report.runs).filter_map(|run| run.started);
    let first = starts
        .min()
        .and_then(console::timestamp)
        .map(|first| format!(", the first started {first}"));
    let cpu = |time: Duration| brief(time.as_secs_f64());
    rows.extend([
        ("", "not run here: recounts of units, which `nqueens audit` makes".to_owned()),
        (
            "CPU time",
            cpu(counts.iter().fold(Duration::ZERO, |sum, count| sum.saturating_add(count.run.cpu))),
        ),
        ("Runs", format!("{}{}", summary.runs, first.unwrap_or_default())),
        ("Hosts", list(summary.hosts)),
        ("Versions", list(summary.versions)),
        ("Kernels", list(summary.kernels)),
        ("Counted twice", twice),
    ]);
    if !is_table {
        rows.push(("SHA-256", members[0].report.sha256.clone()));
        return console::page(rows);
    }
    let line = |(Member { label, all, report }, count): (&Member, &nqueens::Count)| {
        vec![
            label.clone(),
            count.run.algorithm.to_string(),
            all.to_string(),
            cpu(count.run.cpu),
            report.sha256.clone(),
        ]
    };
    let names = ["member", "algorithm", "count", "CPU", "SHA-256"].map(String::from).to_vec();
    let lines = Vec::from_iter(std::iter::once(names).chain(members.iter().zip(counts).map(line)));
    format!("{}\n\n{}", console::page(rows), console::table(&lines, 2))
}
