//! Wall time without pauses.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant, SystemTime};

/// The watcher looks many times a second, so a longer gap means that the process was suspended.
const PAUSE: Duration = Duration::from_secs(1);
const LOOK_EVERY: Duration = Duration::from_millis(50);

/// Counts the time in which a run was running, leaving out Ctrl-Z and a laptop's sleep.
///
/// A thread of its own watches it. The owner could not tell a pause from its wait for a slow disk
/// or callback, during which the workers run on. That thread starts only once the run has lasted a
/// moment, so that a small one does without.
pub(crate) struct ActiveClock {
    looks: Arc<Mutex<Looks>>,
    began: Instant,
    /// The watcher ends when this is dropped.
    running: OnceLock<Sender<()>>,
}

struct Looks {
    elapsed: Duration,
    has_paused: bool,
    /// Only the system time goes on during sleep.
    latest: (Instant, SystemTime),
}

fn look(looks: &Mutex<Looks>) -> MutexGuard<'_, Looks> {
    let mut looks = looks.lock().unwrap_or_else(PoisonError::into_inner);
    let now = (Instant::now(), SystemTime::now());
    let before = std::mem::replace(&mut looks.latest, now);
    let gap = now.0 - before.0;
    if gap < PAUSE {
        looks.elapsed += gap;
    }
    looks.has_paused |= gap.max(now.1.duration_since(before.1).unwrap_or_default()) >= PAUSE;
    looks
}

impl ActiveClock {
    pub fn start(elapsed: Duration) -> Self {
        let latest = (Instant::now(), SystemTime::now());
        let looks = Arc::new(Mutex::new(Looks { elapsed, has_paused: false, latest }));
        Self { looks, running: OnceLock::new(), began: latest.0 }
    }

    pub fn elapsed(&self) -> Duration {
        let (elapsed, now) = {
            let looks = look(&self.looks);
            (looks.elapsed, looks.latest.0)
        };
        if now - self.began > LOOK_EVERY / 2 {
            self.running.get_or_init(|| self.watch());
        }
        elapsed
    }

    fn watch(&self) -> Sender<()> {
        let (watched, (running, ended)) = (Arc::clone(&self.looks), channel());
        // Without a watcher, a long wait of the owner's is only taken for a pause.
        let _ = std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
            while ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
                drop(look(&watched));
            }
        });
        running
    }

    /// Whether there was a pause since the last call.
    pub fn take_pause(&mut self) -> bool {
        std::mem::take(&mut look(&self.looks).has_paused)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_seen_and_left_out_while_the_owner_is_busy() {
        let (mut clock, pause) = (ActiveClock::start(Duration::ZERO), 30 * PAUSE);
        std::thread::sleep(LOOK_EVERY);
        clock.elapsed();
        clock.looks.lock().unwrap().latest.0 -= pause;
        let is_seen = (0..1000).any(|_| {
            std::thread::sleep(LOOK_EVERY);
            clock.looks.lock().unwrap().has_paused
        });
        assert!(is_seen && clock.elapsed() < pause);
        assert!(clock.take_pause(), "reading the time must not lose the pause");
    }
}
