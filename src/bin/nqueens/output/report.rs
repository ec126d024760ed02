//! What `merge --report` says of a finished question.

use std::collections::BTreeSet;

use nqueens::{CheckOutcome, Count, HostChecks, Member, Question, Reply, RunNote, Shape};
use serde_json::{Value, json};

use super::console::{self, brief, counted, some_of};
use super::{checks, json};

/// How many hosts, versions or kernels a page names.
const NAMED: usize = 8;

pub struct Report<'a> {
    pub question: &'a Question,
    pub reply: &'a Reply,
    /// Each with the plain count of its job, and how that was made.
    pub members: Vec<(Member, &'a Count, nqueens::Report)>,
}

impl Report<'_> {
    fn jobs(&self) -> impl Iterator<Item = &nqueens::Report> {
        self.members.iter().map(|(.., job)| job)
    }

    fn runs(&self) -> impl Iterator<Item = &RunNote> {
        self.jobs().flat_map(|job| &job.runs)
    }

    /// The hosts, the versions and the kernels of all runs.
    fn origins(&self) -> [BTreeSet<String>; 3] {
        let version = |RunNote { version, commit, .. }: &RunNote| match commit {
            Some(commit) => format!("{version} (commit {commit})"),
            None => version.clone(),
        };
        let each = |field: fn(&RunNote) -> String| self.runs().map(field).collect();
        [each(|run| run.host.clone()), each(version), each(|run| run.kernel.clone())]
    }

    fn gpus(&self) -> BTreeSet<&str> {
        self.runs().filter_map(|run| run.gpu.as_deref()).collect()
    }

    /// How many units there are, how many were counted again, and the CPU seconds of those.
    fn units(&self) -> (u64, u64, f64) {
        let repeated = self.jobs().map(|job| job.repeated_units).fold(0, u64::saturating_add);
        let seconds = self.jobs().map(|job| job.repeated_cpu.as_secs_f64()).sum();
        (self.jobs().map(|job| job.units).sum(), repeated, seconds)
    }

    /// Of the units that were counted again: how many on another host, and how many with another
    /// kernel.
    fn repeated_elsewhere(&self) -> [u64; 2] {
        let sum = |field: fn(&nqueens::Report) -> u64| self.jobs().map(field).sum();
        [sum(|job| job.repeated_on_other_host), sum(|job| job.repeated_with_other_kernel)]
    }

    /// Those of all members together.
    fn host_checks(&self) -> Vec<HostChecks> {
        HostChecks::by_host(self.jobs().flat_map(|job| job.host_checks.clone()))
    }

    /// What was found of the total, and whether that is in dispute.
    fn checks(&self) -> Vec<(String, bool)> {
        if self.question.shape != Shape::Total {
            let rows = counted(self.reply.answer.rows.len(), "row");
            return vec![(format!("is the sum of every row of the table ({rows})"), false)];
        }
        let checks = self.reply.counts[0].checks.iter();
        checks
            .map(|check| (check.finding.clone(), check.outcome == CheckOutcome::Disputes))
            .collect()
    }

    /// What JSON always adds to an answer.
    pub fn digest(&self) -> Value {
        let each = Value::from_iter(self.jobs().map(|job| &*job.sha256));
        let sha256 = if self.question.shape == Shape::Total { &each[0] } else { &each };
        json!({ "complete": true, "sha256": sha256 })
    }

    pub fn fields(&self) -> Value {
        let (units, repeated, seconds) = self.units();
        let [hosts, versions, kernels] = self.origins();
        let [other_host, other_kernel] = self.repeated_elsewhere();
        let fields = json!({
            "checks": Value::from_iter(self.checks().into_iter().map(|(finding, _)| finding)),
            "units": units,
            "repeated_units": repeated,
            "repeated_cpu_seconds": seconds,
            "repeated_on_other_host": other_host,
            "repeated_with_other_kernel": other_kernel,
            "runs": self.runs().count(),
            "hosts": hosts,
            "versions": versions,
            "kernels": kernels,
            "gpus": self.gpus(),
        });
        json::joined([fields, checks::fields(&self.host_checks())])
    }

    pub fn page(&self) -> String {
        let Self { question, reply: Reply { answer, counts, .. }, members } = self;
        let (units, repeated, seconds) = self.units();
        let (_, plain, job) = &members[0];
        let (how, total) = match question.shape {
            Shape::Total => (format!("by {}", plain.run.algorithm), plain.total),
            shape => (shape.to_string(), answer.total),
        };
        let mut page =
            Vec::from_iter(question.name.iter().map(|name| ("File", console::escaped(name))));
        page.extend([("Job", format!("{}, {how}", question.board)), ("Total", total.to_string())]);
        if question.is_unique() {
            page.push(("Unique", answer.total.to_string()));
        }
        let units = counted(units, "unit");
        page.push((
            "Checks",
            format!("passed: all {units} have a count, on a line with a valid checksum"),
        ));
        for (finding, is_disputed) in self.checks() {
            let verdict = if is_disputed { "WARNING" } else { "passed" };
            page.push(("", format!("{verdict}: the total {finding}")));
        }
        let [other_host, other_kernel] = self.repeated_elsewhere();
        let twice = format!(
            "{} ({} of CPU time), and all agree; {other_host} on another host, {other_kernel} with another kernel",
            counted(repeated, "unit"),
            brief(seconds)
        );
        let first = self.runs().filter_map(|run| run.started).min().and_then(console::timestamp);
        let first = first.map_or(String::new(), |first| format!(", the first started {first}"));
        let [hosts, versions, kernels] = self.origins().map(|names| some_of(names, NAMED, ", "));
        let by_host = self.host_checks();
        let recounted = by_host.iter().map(|it| it.recounted).fold(0, u64::saturating_add);
        let audits = match by_host.iter().map(|it| it.wrong.len()).sum::<usize>() {
            0 if recounted == 0 => "no audit is recorded".to_owned(),
            0 => format!("passed: the runs' own audits recounted {}", counted(recounted, "unit")),
            failed => {
                format!("{} failed, and that work was counted again", counted(failed, "audit"))
            }
        };
        page.extend([
            ("", format!("{audits}; ledgers do not record what `nqueens audit` recounts")),
            ("CPU time", brief(counts.iter().map(|count| count.run.cpu.as_secs_f64()).sum())),
            ("Runs", format!("{}{first}", self.runs().count())),
            ("Hosts", hosts),
            ("Versions", versions),
            ("Kernels", kernels),
            ("Counted twice", if repeated > 0 { twice } else { "nothing".to_owned() }),
        ]);
        if !self.gpus().is_empty() {
            let pieces = by_host.iter().map(|it| it.pieces_checked).fold(0, u64::saturating_add);
            let (names, pieces) = (some_of(self.gpus(), NAMED, "; "), counted(pieces, "piece"));
            page.push(("GPUs", names));
            page.push((
                "",
                format!("counted on a GPU and checked on a CPU: {pieces} filled again"),
            ));
        }
        let mut self_checks = checks::lines(&by_host).into_iter();
        page.push(("Self-audit", self_checks.next().unwrap_or("no unit was recounted".to_owned())));
        page.extend(self_checks.map(|line| ("", line)));
        if question.shape == Shape::Total {
            page.push(("SHA-256", job.sha256.clone()));
            return console::page(&page);
        }
        let row = |(member, count, job): &(Member, &Count, nqueens::Report)| {
            vec![
                ("member", member.label.clone()),
                ("algorithm", count.run.algorithm.to_string()),
                ("count", count.total.to_string()),
                ("CPU", brief(count.run.cpu.as_secs_f64())),
                ("SHA-256", job.sha256.clone()),
            ]
        };
        let table = console::table(members.iter().map(row), 2);
        format!("{}\n\n{table}", console::page(&page))
    }
}
