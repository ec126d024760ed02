//! A run's audit of itself. A faulty core, compiler or kernel spoils many units, so a small sample
//! finds it.
//!
//! The calling thread keeps some of the finished units as candidates. Whenever the run has earned
//! the time, it draws one as an audit would, and recounts it on a thread of its own. So no worker
//! ever waits for a recount, and one that is in hand at the end of the run is simply dropped.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{Builder, Scope};
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::engine::record::Record;
use crate::engine::stop::Stop;
use crate::evidence::draw::is_even;
use crate::job::plan::Plan;
use crate::system::Stopwatch;

/// The share of a run's CPU time that it spends on recounts, unless it is told otherwise.
pub(super) const DEFAULT_SHARE: f64 = 0.01;
/// A run that is shorter than this recounts nothing.
pub(super) const FIRST_AFTER: Duration = Duration::from_secs(60);
/// How many candidates are kept for each kind of draw.
const CANDIDATES: usize = 256;
#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub share: f64,
    pub first_after: Duration,
    /// The run's workers with the cores that its GPU is worth, the modelled seconds of all its
    /// units, and its time limit.
    pub threads: usize,
    pub cost: f64,
    pub time_limit: Option<Duration>,
}

pub(super) struct Recount {
    pub unit: u64,
    pub recorded: i128,
    pub recounted: i128,
    cpu: Duration,
}

/// A finished unit and its count, with a random rank. The lowest rank is drawn next.
struct Candidate {
    rank: f64,
    unit: u64,
    count: i128,
}

pub(super) struct SelfAudit<'scope, 'env> {
    settings: Settings,
    plan: &'env Plan,
    scope: &'scope Scope<'scope, 'env>,
    /// It ends the recounts in hand, and is raised when this is dropped.
    stop: &'env Stop,
    results: (Sender<Recount>, Receiver<Recount>),
    random: Rng,
    began: Instant,
    /// For draws in proportion to the counts, and for even ones.
    by_count: Vec<Candidate>,
    evenly: Vec<Candidate>,
    /// The CPU seconds of the finished units, and their modelled seconds.
    counted: f64,
    modelled: f64,
    /// How many recounts have begun and ended, and the CPU time of the latter.
    begun: u64,
    ended: u64,
    pub spent: Duration,
}

impl<'scope, 'env> SelfAudit<'scope, 'env> {
    pub fn new(
        settings: Settings,
        plan: &'env Plan,
        scope: &'scope Scope<'scope, 'env>,
        stop: &'env Stop,
        seed: Option<u64>,
    ) -> Self {
        Self {
            settings,
            plan,
            scope,
            stop,
            results: channel(),
            random: seed.map_or_else(Rng::new, Rng::with_seed),
            began: Instant::now(),
            by_count: Vec::new(),
            evenly: Vec::new(),
            counted: 0.0,
            modelled: 0.0,
            begun: 0,
            ended: 0,
            spent: Duration::ZERO,
        }
    }

    /// Takes finished units as candidates.
    pub fn offer(&mut self, record: &Record) {
        if self.settings.share == 0.0 {
            return;
        }
        self.counted += record.cpu.as_secs_f64();
        self.modelled += self.plan.layout().cost(record.units());
        for (unit, &count) in record.units().zip(&record.counts) {
            self.evenly.push(Candidate { rank: self.random.f64(), unit, count });
            if count != 0 {
                // Of exponential ranks, each is the lowest with a chance in proportion to its rate.
                let rank = -(1.0 - self.random.f64()).ln() / count.unsigned_abs() as f64;
                self.by_count.push(Candidate { rank, unit, count });
            }
        }
        for candidates in [&mut self.evenly, &mut self.by_count] {
            if candidates.len() > 2 * CANDIDATES {
                candidates.select_nth_unstable_by(CANDIDATES, |a, b| a.rank.total_cmp(&b.rank));
                candidates.truncate(CANDIDATES);
            }
        }
    }

    /// Notes work that took no CPU time, as the CPU time that it would have taken.
    pub fn earn(&mut self, worth: Duration) {
        self.counted += worth.as_secs_f64();
    }

    /// A recount that has ended, if there is one.
    pub fn result(&mut self) -> Option<Recount> {
        let recount = self.results.1.try_recv().ok()?;
        self.ended += 1;
        self.spent += recount.cpu;
        Some(recount)
    }

    /// Begins a recount, if one is due.
    pub fn go_on(&mut self) {
        let Settings { share, first_after, threads, .. } = self.settings;
        let has_room = ((self.begun - self.ended) as f64) < share * threads as f64;
        let has_earned = self.spent.as_secs_f64() < share * self.counted;
        if has_room
            && has_earned
            && self.began.elapsed() >= first_after
            && let Some(Candidate { unit, count: recorded, .. }) = self.draw()
            && self.can_afford(unit)
        {
            let (plan, stop, results) = (self.plan, self.stop, self.results.0.clone());
            let recount = move || {
                let watch = Stopwatch::start();
                if let Ok(recounted) = plan.recount(unit, stop) {
                    let _ =
                        results.send(Recount { unit, recorded, recounted, cpu: watch.elapsed() });
                }
            };
            // If the system has no thread to spare now, it may have one later.
            self.begun += u64::from(Builder::new().spawn_scoped(self.scope, recount).is_ok());
        }
    }

    fn draw(&mut self) -> Option<Candidate> {
        let is_even = is_even(self.begun) || self.by_count.is_empty();
        let from = if is_even { &mut self.evenly } else { &mut self.by_count };
        let lowest = (0..from.len()).min_by(|&a, &b| from[a].rank.total_cmp(&from[b].rank))?;
        let drawn = from.swap_remove(lowest);
        for candidates in [&mut self.evenly, &mut self.by_count] {
            candidates.retain(|candidate| candidate.unit != drawn.unit);
        }
        Some(drawn)
    }

    /// Whether a recount fits in what the whole run has yet to earn. A large unit can take minutes,
    /// so it may be paid for afterwards.
    fn can_afford(&self, unit: u64) -> bool {
        let Settings { share, threads, cost, time_limit, .. } = self.settings;
        let pace = self.counted / self.modelled;
        let most = time_limit.map_or(f64::INFINITY, |limit| limit.as_secs_f64() * threads as f64);
        self.spent.as_secs_f64() + self.plan.recount_cost(unit, pace)
            <= share * most.min(pace * cost)
    }
}

impl Drop for SelfAudit<'_, '_> {
    fn drop(&mut self) {
        self.stop.raise();
    }
}
