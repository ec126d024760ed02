//! How a strip's units are run, and what follows from that for saving, pace and wall time.

use std::time::Duration;

/// How many times their modelled time the first rounds of a run may take. They fill the store, have
/// hasty covers, and may be a block's heaviest. This is the most that an Ice Lake Xeon has shown.
pub(crate) const FIRST_ROUNDS: f64 = 2.5;

/// A run has the greatest grain of its strips.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Grain {
    /// Each worker counts units of its own, one after another.
    #[default]
    Units,
    /// All workers share blocks, in which up to so many units advance side by side.
    Blocks { laps: usize },
}

impl Grain {
    /// The longest that finished units may wait to be saved, so that neighbours get to share a
    /// line. Blocks finish units from many places at once, and their neighbours take longer to
    /// come.
    pub fn longest_unsaved(self) -> Duration {
        Duration::from_secs(if self == Self::Units { 8 } else { 120 })
    }

    /// About how many neighbours are saved together, if each takes `seconds` of CPU time.
    pub fn saved_together(self, seconds: f64, threads: usize) -> f64 {
        let each = self.longest_unsaved().as_secs_f64() / seconds;
        match self {
            Self::Units => each,
            Self::Blocks { laps } => (each * threads as f64 / laps as f64).min(16.0),
        }
    }

    /// Whether this many finished units can show a pace. A round's units say no more than one, and
    /// the first rounds are the slowest.
    pub fn has_pace(self, units: u64) -> bool {
        match self {
            Self::Units => true,
            Self::Blocks { laps } => units >= 16 * laps as u64,
        }
    }

    /// The wall time of some units on `threads`, in units.
    pub fn waves(self, units: u64, threads: usize) -> f64 {
        match self {
            Self::Units => units.div_ceil(threads as u64) as f64,
            Self::Blocks { .. } => units as f64 / threads as f64,
        }
    }
}
