//! The table of an experiment.

use bytesize::ByteSize;

use super::stats::{Series, scaled_serial_fraction, serial_fraction};
use crate::output::console;

pub fn render(all: &[Series], cpus: usize) -> String {
    let mut parts: Vec<String> = all
        .iter()
        .map(|series| {
            format!(
                "n = {}, {}: {}\n{}",
                series.method.n,
                series.scaling(),
                series.name(all),
                rows(series, cpus)
            )
        })
        .collect();
    if all.iter().any(|series| series.timings.keys().any(|&threads| threads > cpus)) {
        parts.push(format!("* oversubscribed: more threads than the {cpus} available CPUs"));
    }
    if all.iter().any(|series| !series.projections.is_empty()) {
        parts.push("A projection shows what load balance allows. It ignores memory bandwidth and clock changes.".to_owned());
    }
    parts.join("\n\n")
}

fn rows(series: &Series, cpus: usize) -> String {
    let seconds = |seconds: f64| format!("{seconds:.*}", if seconds < 1.0 { 4 } else { 3 });
    let percent = |share: f64| format!("{:.1}%", 100.0 * share);
    let gains = |speed_up: f64, threads: usize| {
        let serial = if series.is_weak { scaled_serial_fraction } else { serial_fraction }(
            speed_up, threads,
        )
        .map_or("-".to_owned(), |fraction| format!("{fraction:.4}"));
        [format!("{speed_up:.2}"), percent(speed_up / threads as f64), serial]
    };
    let [speed_up, efficiency, serial] = match series.is_weak {
        true => ["scaled speed-up", "weak efficiency", "Gustafson"],
        false => ["speed-up", "efficiency", "Karp-Flatt"],
    };
    let names = [
        "threads",
        "median s",
        "min s",
        "max s",
        "CPU s",
        speed_up,
        efficiency,
        serial,
        "idle",
        "imbalance",
    ];
    let mut rows = vec![
        names
            .into_iter()
            .chain(series.is_weak.then_some("share"))
            .map(String::from)
            .collect::<Vec<_>>(),
    ];
    rows[0].push("memory".to_owned());
    if !series.projections.is_empty() {
        rows[0].extend(["", "tasks"].map(String::from));
    }
    let most = series.timings.keys().max().copied().unwrap_or(1);
    for summary in series.summaries() {
        let mut row =
            vec![format!("{}{}", summary.threads, if summary.threads > cpus { "*" } else { "" })];
        row.extend(summary.wall.into_iter().chain([summary.cpu]).map(seconds));
        row.extend(gains(summary.speed_up[0], summary.threads));
        row.extend([percent(summary.idle), format!("{:.2}", summary.imbalance)]);
        row.extend(series.is_weak.then(|| format!("{}/{most}", summary.threads)));
        row.push(
            series
                .peaks
                .get(&summary.threads)
                .map_or("-".into(), |&bytes| ByteSize(bytes).to_string()),
        );
        rows.push(row);
    }
    for projected in &series.projections {
        let mut row = vec![
            projected.threads.to_string(),
            seconds(projected.timing.wall),
            "-".into(),
            "-".into(),
            "-".into(),
        ];
        row.extend(gains(projected.speed_up, projected.threads));
        row.extend([percent(projected.timing.idle), format!("{:.2}", projected.timing.imbalance)]);
        row.extend([
            ByteSize(projected.memory).to_string(),
            "projection".to_owned(),
            projected.tasks.to_string(),
        ]);
        rows.push(row);
    }
    console::table(&rows, 0)
}
