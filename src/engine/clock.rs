//! Wall time without pauses.

use std::time::{Duration, Instant, SystemTime};

/// A run looks at its clock many times a second, so a longer gap means that it was suspended.
const PAUSE: Duration = Duration::from_secs(1);

/// Counts the time in which a run was running, leaving out Ctrl-Z and a laptop's sleep.
pub(crate) struct ActiveClock {
    elapsed: Duration,
    /// The latest look. Only the system time goes on during sleep.
    looked: (Instant, SystemTime),
}

impl ActiveClock {
    pub fn start(elapsed: Duration) -> Self {
        Self { elapsed, looked: (Instant::now(), SystemTime::now()) }
    }

    /// Moves the clock on, and returns whether there was a pause since the last look.
    pub fn look(&mut self) -> bool {
        let before = std::mem::replace(&mut self.looked, (Instant::now(), SystemTime::now()));
        let gap = self.looked.0 - before.0;
        if gap < PAUSE {
            self.elapsed += gap;
        }
        gap.max(self.looked.1.duration_since(before.1).unwrap_or_default()) >= PAUSE
    }

    /// Moves the clock on after a wait that was no pause, however long: the workers ran on.
    pub fn catch_up(&mut self) {
        let before = std::mem::replace(&mut self.looked, (Instant::now(), SystemTime::now()));
        self.elapsed += self.looked.0 - before.0;
    }

    /// As of the last look.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_gap_counts_only_if_it_is_caught_up() {
        let mut clock = ActiveClock::start(Duration::ZERO);
        clock.looked.0 -= 2 * PAUSE;
        assert!(clock.look() && clock.elapsed().is_zero());
        clock.looked.0 -= 2 * PAUSE;
        clock.catch_up();
        assert!(clock.elapsed() >= 2 * PAUSE);
    }
}
