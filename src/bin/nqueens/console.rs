//! Results go to stdout; progress and notes go to stderr, whose failures are ignored.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use indicatif::{ProgressBar, ProgressStyle};
use nqueens::{CheckOutcome, Count, Progress};

use crate::failure::{Failure, Fallible};
use crate::log;

pub fn print(line: impl std::fmt::Display) -> Fallible {
    let mut stdout = io::stdout().lock();
    writeln!(stdout, "{line}").and_then(|()| stdout.flush()).map_err(Failure::on_stdout)
}

/// All of stderr goes through here, so users' text in a message is always one line of plain text.
pub fn note(line: &str) {
    let _ = io::stderr().write_all(format!("{}\n", escaped(line)).as_bytes());
}

pub fn warn(warning: &str) {
    note(&format!("warning: {warning}"));
}

/// Says why something failed, and returns the exit code for it.
pub fn report(failure: &Failure) -> u8 {
    let (code, message) = failure.explain();
    message.iter().for_each(|message| note(message));
    code
}

/// Passes on what the checks of a total have to say.
pub fn note_checks(count: &Count) {
    for check in &count.checks {
        match check.outcome {
            CheckOutcome::Passed => {}
            CheckOutcome::Confirms => note(&format!("note: the total {}", check.finding)),
            _ => warn(&format!("the total {}", check.finding)),
        }
    }
}

/// A file's name on one line.
pub fn file_name(path: &Path) -> String {
    escaped(&path.to_string_lossy())
}

pub fn escaped(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().collect() } else { c.to_string() })
        .collect()
}

/// A number with its noun.
pub fn counted(number: impl std::fmt::Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// Lays out names and their values.
pub fn page(rows: impl IntoIterator<Item = (&'static str, String)>) -> String {
    table(&Vec::from_iter(rows.into_iter().map(|(name, value)| vec![name.to_owned(), value])), 2)
}

/// A time to two or three figures, in the unit that suits it.
pub fn brief(seconds: f64) -> String {
    let units = [(365.25 * 86400.0, "years"), (86400.0, "days"), (3600.0, "h"), (60.0, "min")];
    match units.into_iter().find(|&(length, _)| seconds >= 2.0 * length) {
        Some((length, unit)) if seconds >= 1e6 * length => {
            format!("{:.1e} {unit}", seconds / length)
        }
        Some((length, unit)) => format!("{:.1} {unit}", seconds / length),
        None if seconds < 1.0 => format!("{:.0} ms", 1000.0 * seconds),
        None => format!("{seconds:.1} s"),
    }
}

/// As in `2026-12-25T08:00:00Z`, for the years that can be written so.
pub fn timestamp(time: SystemTime) -> Option<String> {
    let mut text = String::new();
    (time >= UNIX_EPOCH && write!(text, "{}", humantime::format_rfc3339_seconds(time)).is_ok())
        .then_some(text)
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
    const LINE_AT_LEAST_EVERY: Duration = Duration::from_secs(600);

    pub fn new(label: impl Into<String>, quiet: bool) -> Self {
        let is_terminal = io::stderr().is_terminal()
            && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
        let due = match (quiet, is_terminal) {
            (true, _) => Duration::MAX,
            (_, true) => Self::BAR_AFTER,
            (_, false) => log::LONG,
        };
        Self(Arc::new(Mutex::new(Shown { label: label.into(), is_terminal, bar: None, due })))
    }

    /// Logs what has become of the run, if it is shown as lines.
    pub fn log(&self, event: &str) {
        if let Ok(state) = self.0.lock()
            && !state.is_terminal
            && state.due < Duration::MAX
        {
            log::event(&format!("{}: {event}", state.label));
        }
    }

    /// Takes the bar off the screen for good.
    pub fn clear(&self) {
        if let Ok(mut state) = self.0.lock() {
            state.due = Duration::MAX;
            state.bar.take().iter().for_each(ProgressBar::finish_and_clear);
        }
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
            log::event(&format!("{}: {text}", self.label));
            self.due = elapsed + elapsed.min(ProgressLine::LINE_AT_LEAST_EVERY);
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.clear();
    }
}
