//! How far a run has come.

use std::time::{Duration, Instant};

use super::clock::ActiveClock;
use super::grain::Grain;
use super::layout::Layout;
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
    /// The same from the first finished work on. Until the pace has settled, it can be several
    /// times off.
    pub rough_remaining: Option<Duration>,
    /// How many cores the run's GPU has proved to be worth, if it has one.
    pub gpu_cores: Option<f64>,
}

impl Progress {
    /// Of work that takes as long for each share of it.
    pub(crate) fn at_even_pace(done: f64, elapsed: Duration) -> Self {
        let remaining =
            Duration::try_from_secs_f64(elapsed.as_secs_f64() * (1.0 - done) / done).ok();
        Self { done, elapsed, remaining, rough_remaining: remaining, gpu_cores: None }
    }
}

pub(crate) type OnProgress = dyn Fn(Progress) + Send + Sync;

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
    shown: Duration,
    pub clock: ActiveClock,
    done_before: f64,
    pub done: f64,
    pub grain: Grain,
    pub gpu_cores: Option<f64>,
    records: Option<Records>,
}

/// All records so far.
#[derive(Clone, Copy, Default)]
struct Records {
    /// When the last one came.
    latest: Duration,
    units: u64,
    cpu: Duration,
    set_up: Duration,
}

impl<'a> Reporter<'a> {
    pub fn new(callback: Option<&'a OnProgress>, done: f64) -> Self {
        let began = Instant::now();
        let clock = ActiveClock::start(Duration::ZERO);
        Self {
            callback,
            began,
            shown: Duration::ZERO,
            clock,
            done_before: done,
            done,
            grain: Grain::Units,
            gpu_cores: None,
            records: None,
        }
    }

    /// Notes any finished units, of work whose modelled cost is `whole`.
    pub fn add(&mut self, record: Option<&Record>, layout: &Layout, whole: f64) {
        if let Some(record) = record {
            let all = self.records.get_or_insert_default();
            all.latest = self.clock.elapsed();
            all.units += record.counts.len() as u64;
            all.cpu += record.cpu;
            all.set_up += record.set_up;
        }
        self.reach(self.done + record.map_or(0.0, |record| layout.cost(record.units()) / whole));
    }

    /// Notes the share that is done.
    pub fn reach(&mut self, done: f64) {
        self.done = done;
        // This also has the clock watched, before a callback can keep this thread waiting.
        self.clock.elapsed();
        if self.began.elapsed() - self.shown >= Duration::from_millis(100) {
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
        let (spent, units) = match self.records {
            // Set-up comes early and serves far more units than are done, so it is no part of the
            // pace.
            Some(Records { latest, units, cpu, set_up }) => {
                (latest.as_secs_f64() * (1.0 - set_up.div_duration_f64(cpu)), units)
            }
            // Work that has no records is as good as many units.
            None => (self.clock.elapsed().as_secs_f64(), u64::MAX),
        };
        let gained = done - self.done_before;
        let time = Duration::try_from_secs_f64(spent).unwrap_or_default();
        let is_settled = is_settled(gained / (1.0 - self.done_before), units, self.grain, time);
        let rough_remaining = Duration::try_from_secs_f64(spent * (1.0 - done) / gained).ok();
        let remaining = if is_settled { rough_remaining } else { None };
        let (elapsed, gpu_cores) = (self.began.elapsed(), self.gpu_cores);
        callback(Progress { done, elapsed, remaining, rough_remaining, gpu_cores });
        self.shown = self.began.elapsed();
    }
}
