//! Results go to stdout; progress and notes go to stderr, whose failures are ignored.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use nqueens::Progress;

use crate::failure::{Failure, Fallible};

pub fn print(line: impl std::fmt::Display) -> Fallible {
    let mut stdout = io::stdout().lock();
    writeln!(stdout, "{line}").and_then(|()| stdout.flush()).map_err(Failure::on_stdout)
}

pub fn note(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn warn(warning: &str) {
    note(&format!("warning: {warning}"));
}

/// A time to two or three figures, in the unit that suits it.
pub fn brief(seconds: f64) -> String {
    let units = [(365.25 * 86400.0, "years"), (86400.0, "days"), (3600.0, "h"), (60.0, "min")];
    match units.into_iter().find(|&(length, _)| seconds >= 2.0 * length) {
        Some((length, unit)) => format!("{:.1} {unit}", seconds / length),
        None if seconds < 1.0 => format!("{:.0} ms", 1000.0 * seconds),
        None => format!("{seconds:.1} s"),
    }
}

/// A share, rounded down so that only the whole reads 100%.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", (1000.0 * share).floor() / 10.0)
}

/// Lays rows out in columns: the first `left` aligned left, the others right.
pub fn table(rows: &[Vec<String>], left: usize) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max()
    };
    let line = |row: &Vec<String>| {
        let pad = |(column, cell): (usize, &String)| match width(column).unwrap_or(0) {
            width if column < left => format!("{cell:<width$}"),
            width => format!("{cell:>width$}"),
        };
        row.iter().enumerate().map(pad).collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Shows a run that lasts more than a moment: as a bar on a terminal, and elsewhere as lines that
/// come ever more rarely. Dropping it clears the bar.
pub struct ProgressLine(Arc<Mutex<Shown>>);

struct Shown {
    label: String,
    is_terminal: bool,
    bar: Option<ProgressBar>,
    /// Nothing is shown before the run is this old.
    due: Duration,
}

impl ProgressLine {
    const BAR_AFTER: Duration = Duration::from_millis(500);
    const FIRST_LINE: Duration = Duration::from_secs(5);
    const LINE_AT_LEAST_EVERY: Duration = Duration::from_secs(600);

    pub fn new(label: impl Into<String>, quiet: bool) -> Self {
        let is_terminal = io::stderr().is_terminal()
            && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
        let due = match (quiet, is_terminal) {
            (true, _) => Duration::MAX,
            (_, true) => Self::BAR_AFTER,
            (_, false) => Self::FIRST_LINE,
        };
        Self(Arc::new(Mutex::new(Shown { label: label.into(), is_terminal, bar: None, due })))
    }

    pub fn callback(&self) -> impl Fn(Progress) + Send + Sync + use<> {
        let state = Arc::clone(&self.0);
        move |progress| _ = state.lock().map(|mut state| state.show(progress))
    }
}

impl Shown {
    fn show(&mut self, Progress { done, elapsed, remaining, .. }: Progress) {
        if elapsed < self.due {
            return;
        }
        let left = remaining.map_or(String::new(), |left| {
            format!(", about {} left", brief(left.as_secs_f64().ceil()))
        });
        let text = format!("{} done{left}", percent(done));
        if self.is_terminal {
            let bar = self.bar.get_or_insert_with(|| {
                let style = ProgressStyle::with_template("{prefix} [{bar:30}] {msg}")
                    .unwrap_or_else(|_| ProgressStyle::default_bar());
                ProgressBar::new(1000)
                    .with_style(style.progress_chars("=> "))
                    .with_prefix(self.label.clone())
            });
            bar.set_message(text);
            bar.set_position((1000.0 * done) as u64);
        } else if done < 1.0 {
            note(&format!("{}: {text}", self.label));
            self.due = elapsed + elapsed.min(ProgressLine::LINE_AT_LEAST_EVERY);
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        let _ = self.0.lock().map(|state| state.bar.as_ref().map(ProgressBar::finish_and_clear));
    }
}
