//! Lines with timestamps, for a run whose stderr is no terminal. They are held back until the run
//! has proved to be long, so that a short one stays silent.

use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant, SystemTime};

use crate::console;

/// A run is long once it is this old.
pub const LONG: Duration = Duration::from_secs(5);

static BEGAN: LazyLock<Instant> = LazyLock::new(Instant::now);
static HELD: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn start_clock() {
    LazyLock::force(&BEGAN);
}

pub fn event(text: &str) {
    let Ok(mut held) = HELD.lock() else { return };
    held.push(format!("{} {text}", console::timestamp(SystemTime::now()).unwrap_or_default()));
    if BEGAN.elapsed() >= LONG {
        held.drain(..).for_each(|line| console::note(&line));
    }
}
