//! Progress on stderr. Where that is no terminal, it is lines with timestamps. They are held back
//! until the run has proved to be long, so that a short one stays silent.

use std::io::{self, IsTerminal};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant, SystemTime};

use indicatif::{ProgressBar, ProgressStyle};
use nqueens::Progress;

use super::console::{self, brief, percent};

/// A run is long once it is this old.
const LONG: Duration = Duration::from_secs(5);

static BEGAN: LazyLock<Instant> = LazyLock::new(Instant::now);
static HELD: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn start_clock() {
    LazyLock::force(&BEGAN);
}

fn log_line(text: &str) {
    let line = format!("{} {text}", console::timestamp(SystemTime::now()).unwrap_or_default());
    HELD.lock().iter_mut().for_each(|held| held.push(line.clone()));
    if BEGAN.elapsed() >= LONG {
        release_log();
    }
}

/// Prints the lines that have been held back.
pub fn release_log() {
    HELD.lock().iter_mut().flat_map(|held| held.drain(..)).for_each(|line| console::note(&line));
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
        Self(Arc::new(Mutex::new(Shown::new(label.into(), quiet))))
    }

    /// Logs what has become of the run, if it is shown as lines.
    pub fn log(&self, event: &str) {
        if let Ok(state) = self.0.lock()
            && !state.is_terminal
            && state.due < Duration::MAX
        {
            log_line(&format!("{}: {event}", state.label));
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
        move |progress| {
            if let Ok(mut state) = state.lock() {
                state.show(progress);
            }
        }
    }
}

/// Shows each long pass over ledgers, and takes its bar away when the pass ends.
pub fn of_reading(quiet: bool) -> impl Fn(Progress) + Send + Sync {
    let fresh = move || Shown::new("reading the ledgers".to_owned(), quiet);
    let state = Mutex::new(fresh());
    move |progress| {
        let Ok(mut state) = state.lock() else { return };
        if progress.done < 1.0 {
            state.show(progress);
        } else if let Some(bar) = std::mem::replace(&mut *state, fresh()).bar {
            bar.finish_and_clear();
        }
    }
}

impl Shown {
    fn new(label: String, quiet: bool) -> Self {
        let is_terminal = io::stderr().is_terminal()
            && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
        let due = match (quiet, is_terminal) {
            (true, _) => Duration::MAX,
            (_, true) => ProgressLine::BAR_AFTER,
            (_, false) => LONG,
        };
        Self { label, is_terminal, bar: None, due }
    }

    fn show(&mut self, Progress { done, elapsed, remaining, rough_remaining, .. }: Progress) {
        if elapsed < self.due {
            return;
        }
        let left = match (remaining, rough_remaining) {
            (Some(left), _) => format!(", about {} left", brief(left.as_secs_f64().ceil())),
            (None, Some(left)) => {
                format!(", very roughly {} left", brief(left.as_secs_f64().ceil()))
            }
            (None, None) => String::new(),
        };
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
            log_line(&format!("{}: {text}", self.label));
            self.due = elapsed + elapsed.min(ProgressLine::LINE_AT_LEAST_EVERY);
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.clear();
    }
}
