//! How far a run has come.

use std::time::{Duration, Instant};

use super::clock::ActiveClock;
use super::grain::Grain;
use super::record::Record;

/// How far a run has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The share of the expected work that is done, from 0 to 1. It includes earlier runs.
    pub done: f64,
    /// The time since this run began.
    pub elapsed: Duration,
    /// The time left at this run's pace, once that has settled. Pauses do not count.
    pub remaining: Option<Duration>,
}

type OnProgress = dyn Fn(Progress) + Send + Sync;

/// Whether a pace can be trusted that rests on this share of the work, which was so many units and
/// took so long. Units of one modelled cost differ several times, so a few say little.
pub(crate) fn is_settled(share: f64, units: u64, grain: Grain, time: Duration) -> bool {
    (share >= 0.5 || grain.has_pace(units))
        && (share >= 0.02 || units >= 128 && time >= Duration::from_secs(15))
}

/// Passes progress on to the caller, some ten times a second.
pub(crate) struct Reporter<'a> {
    callback: Option<&'a OnProgress>,
    began: Instant,
    shown: Instant,
    pub clock: ActiveClock,
    done_before: f64,
    pub done: f64,
    units: u64,
    pub grain: Grain,
    /// When the latest record came, and the CPU time of all so far: for counting, and in all.
    records: Option<(Duration, Duration, Duration)>,
}

impl<'a> Reporter<'a> {
    pub fn new(callback: Option<&'a OnProgress>, done_before: f64) -> Self {
        let (began, clock) = (Instant::now(), ActiveClock::start(Duration::ZERO));
        Self {
            callback,
            began,
            shown: began,
            clock,
            done_before,
            done: done_before,
            units: 0,
            grain: Grain::Units,
            records: None,
        }
    }

    /// Notes finished units that are `share` of the work.
    pub fn add(&mut self, record: &Record, share: f64) {
        let (_, counting, all) = self.records.unwrap_or_default();
        self.records = Some((
            self.clock.elapsed(),
            counting + record.cpu.saturating_sub(record.set_up),
            all + record.cpu,
        ));
        self.done += share;
        self.units += record.counts.len() as u64;
    }

    pub fn tick(&mut self) {
        if self.shown.elapsed() >= Duration::from_millis(100) {
            self.show();
        }
    }

    pub fn finish(&mut self) {
        self.done = 1.0;
        self.show();
    }

    fn show(&mut self) {
        let Some(callback) = self.callback else { return };
        let done = self.done.clamp(0.0, 1.0);
        // Set-up comes early and serves far more units than are done, so it is no part of the pace.
        let spent =
            self.records.map_or(self.clock.elapsed().as_secs_f64(), |(time, counting, all)| {
                time.as_secs_f64() * counting.div_duration_f64(all)
            });
        let gained = done - self.done_before;
        let time = Duration::try_from_secs_f64(spent).unwrap_or_default();
        // Work that has no records is as good as many units.
        let units = if self.records.is_some() { self.units } else { u64::MAX };
        let is_settled = is_settled(gained / (1.0 - self.done_before), units, self.grain, time);
        let remaining =
            Duration::try_from_secs_f64(spent * (1.0 - done) / gained).ok().filter(|_| is_settled);
        callback(Progress { done, elapsed: self.began.elapsed(), remaining });
        self.shown = Instant::now();
    }
}
