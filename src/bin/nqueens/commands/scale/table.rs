//! The table of an experiment.

use bytesize::ByteSize;

use super::stats::{Series, Summary, Timing, oversubscription};
use crate::output::console::{self, Row};

pub fn render(all: &[Series]) -> String {
    let mut parts = Vec::from_iter(all.iter().map(|series| {
        let rows = series.measured().into_iter().chain(series.projected());
        let table = console::table(rows.map(|summary| row(series, summary)), 0);
        format!("n = {}, {}: {}\n{table}", series.method.n, series.scaling(), series.name(all))
    }));
    parts.extend(oversubscription(all).map(|legend| format!("* {legend}")));
    if all.iter().any(|series| !series.projections.is_empty()) {
        parts.push("A projection shows what load balance allows. It ignores memory bandwidth and clock changes.".to_owned());
    }
    parts.join("\n\n")
}

fn row(series: &Series, Summary { usual, wall, speed_up: [speed_up, ..] }: Summary) -> Row {
    let Timing { threads, tasks, .. } = usual;
    let seconds = |seconds: f64| format!("{seconds:.*}", if seconds < 1.0 { 4 } else { 3 });
    let measured = |time: f64| if tasks.is_none() { seconds(time) } else { "-".to_owned() };
    let percent = |share: f64| format!("{:.1}%", 100.0 * share);
    let mark = if tasks.is_none() && threads > nqueens::cpus() { "*" } else { "" };
    let serial = series.serial_fraction(speed_up, threads);
    let names = if series.is_weak {
        ["scaled speed-up", "weak efficiency", "Gustafson"]
    } else {
        ["speed-up", "efficiency", "Karp-Flatt"]
    };
    let mut row = vec![
        ("threads", format!("{threads}{mark}")),
        ("median s", seconds(wall[0])),
        ("min s", measured(wall[1])),
        ("max s", measured(wall[2])),
        ("CPU s", measured(usual.cpu)),
        (names[0], format!("{speed_up:.2}")),
        (names[1], percent(speed_up / threads as f64)),
        (names[2], serial.map_or("-".to_owned(), |fraction| format!("{fraction:.4}"))),
        ("idle", percent(usual.idle)),
        ("imbalance", format!("{:.2}", usual.imbalance)),
    ];
    if series.is_weak
        && let Some(most) = series.timings.keys().max()
    {
        row.push(("share", format!("{threads}/{most}")));
    }
    row.push(("memory", usual.memory.map_or("-".into(), |bytes| ByteSize(bytes).to_string())));
    if let Some(tasks) = tasks {
        row.extend([("", "projection".to_owned()), ("tasks", tasks.to_string())]);
    }
    row
}
