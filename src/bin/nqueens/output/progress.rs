//! Progress on stderr. Where that is no terminal, it is lines with timestamps. They are held back
//! until the run has proved to be long, so that a short one stays silent.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant, SystemTime};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use nqueens::Progress;

use super::console::{self, brief, percent};
use super::gpu;

/// A run is long once it is this old.
const LONG: Duration = Duration::from_secs(5);

/// A batch and its member may each have a bar.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Shows a run that lasts more than a moment: as a bar on a terminal, and elsewhere as lines that
/// come ever more rarely. Dropping it clears the bar.
pub struct ProgressLine(Arc<Mutex<Shown>>);

struct Shown {
    label: String,
    is_terminal: bool,
    bar: Option<ProgressBar>,
    /// Nothing is shown before the run is this old.
    due: Duration,
    began: Instant,
    /// The lines of the log that wait for the run to prove long.
    held: Vec<String>,
}

impl ProgressLine {
    const BAR_AFTER: Duration = Duration::from_millis(500);
    const LINE_AT_LEAST_EVERY: Duration = Duration::from_secs(600);

    pub fn new(label: impl Into<String>, quiet: bool) -> Self {
        Self(Arc::new(Mutex::new(Shown::new(label.into(), quiet))))
    }

    /// Logs what has become of the run, if it is shown as lines.
    pub fn log(&self, event: &str) {
        if let Ok(mut state) = self.0.lock()
            && !state.is_terminal
            && state.due < Duration::MAX
        {
            state.log(event);
        }
    }

    /// Prints the lines that have been held back.
    pub fn release_log(&self) {
        self.0.lock().iter_mut().for_each(|state| state.release_log());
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

/// Shows how many boards or questions of a batch are done. Where the results go to the screen, they
/// show that themselves.
pub struct BatchLine {
    line: ProgressLine,
    done: Arc<AtomicUsize>,
    expected: Option<usize>,
}

impl BatchLine {
    pub fn new(expected: Option<usize>, quiet: bool) -> Self {
        Self { line: ProgressLine::new("batch", quiet), done: Arc::default(), expected }
    }

    pub fn advance(&self) {
        let done = self.done.fetch_add(1, Relaxed) + 1;
        if let Ok(mut state) = self.line.0.lock()
            && state.began.elapsed() >= state.due
        {
            if state.is_terminal && io::stdout().is_terminal() {
                state.bar.take().iter().for_each(ProgressBar::finish_and_clear);
            } else {
                state.show_batch(done, self.expected, None);
            }
        }
    }

    /// For the progress of the board in hand.
    pub fn callback(&self) -> impl Fn(Progress) + Send + Sync + use<> {
        let (state, done, expected) =
            (Arc::clone(&self.line.0), Arc::clone(&self.done), self.expected);
        move |next| {
            if let Ok(mut state) = state.lock() {
                state.show_batch(
                    done.load(Relaxed),
                    expected,
                    Some(next).filter(|it| it.done < 1.0),
                );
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
        Self { label, is_terminal, bar: None, due, began: Instant::now(), held: Vec::new() }
    }

    fn log(&mut self, event: &str) {
        let now = console::timestamp(SystemTime::now()).unwrap_or_default();
        self.held.push(format!("{now} {}: {event}", self.label));
        if self.began.elapsed() >= LONG {
            self.release_log();
        }
    }

    fn release_log(&mut self) {
        self.held.drain(..).for_each(|line| console::note(&line));
    }

    fn show(&mut self, progress: Progress) {
        if progress.elapsed >= self.due {
            self.draw(progress.done, words(progress), progress.elapsed);
        }
    }

    fn show_batch(&mut self, done: usize, expected: Option<usize>, next: Option<Progress>) {
        let elapsed = self.began.elapsed();
        if elapsed >= self.due {
            // A file may hold more boards than one.
            let expected = expected.filter(|&expected| expected >= done);
            let mut text = format!(
                "{done}{} done",
                expected.map_or(String::new(), |all| format!(" of {all}"))
            );
            text.extend(next.map(|next| format!("; the next is {}", words(next))));
            self.draw(expected.map_or(0.0, |all| done as f64 / all as f64), text, elapsed);
        }
    }

    fn draw(&mut self, done: f64, text: String, elapsed: Duration) {
        if self.is_terminal {
            let bar = self.bar.get_or_insert_with(|| {
                let style = ProgressStyle::with_template("{prefix} [{bar:30}] {msg}")
                    .unwrap_or_else(|_| ProgressStyle::default_bar());
                BARS.add(ProgressBar::new(1000))
                    .with_style(style.progress_chars("=> "))
                    .with_prefix(self.label.clone())
            });
            bar.set_message(text);
            bar.set_position((1000.0 * done) as u64);
        } else if done < 1.0 {
            self.log(&text);
            self.release_log();
            self.due = elapsed + elapsed.min(ProgressLine::LINE_AT_LEAST_EVERY);
        }
    }
}

fn words(Progress { done, remaining, rough_remaining, gpu_cores, .. }: Progress) -> String {
    let left = match (remaining, rough_remaining) {
        (Some(left), _) => format!(", about {} left", brief(left.as_secs_f64().ceil())),
        (None, Some(left)) => format!(", very roughly {} left", brief(left.as_secs_f64().ceil())),
        (None, None) => String::new(),
    };
    let gpu =
        gpu_cores.map_or(String::new(), |cores| format!("; the GPU is {}", gpu::worth(cores)));
    format!("{} done{left}{gpu}", percent(done))
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.clear();
    }
}
