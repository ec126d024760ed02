//! How much a submission may hold. Its *work* is its stems times its outer placements. What fits is
//! learnt for each window: it starts tiny, and follows what the submissions before it needed.

use super::card::Load;

/// A submission is at most this many times as large as the one before. So one that was timed as
/// next to nothing, because a single look found it and another ended, still misleads only a little.
const GROWTH: f64 = 2.0;
/// Work this small takes little but the fixed time of a submission.
const TINY: f64 = 256.0;
/// Time alone never cuts the work to less than this share of the most that has ended in time. If
/// that is still late, it waits for something else, such as another program, and less would not help.
const LEAST_SHARE: f64 = 1.0 / 16.0;

pub(super) struct Allowance {
    /// The most work in a submission, and the most outer placements.
    work: f64,
    part: f64,
    most_in_time: f64,
}

impl Allowance {
    pub const FIRST: Self = Self { work: TINY, part: TINY, most_in_time: 0.0 };

    /// The stems for a new batch of a piece that has so many outer placements.
    pub fn stems(&self, outer: usize) -> usize {
        (self.work / self.part.min(outer as f64)) as usize
    }

    /// The placements for the next submission of such a batch. `None` if they have become so few that
    /// it had better start again with fewer stems, since each stem has a fixed cost.
    pub fn part(&self, stems: usize, outer: usize) -> Option<usize> {
        let part = (self.work / stems as f64).min(self.part);
        let is_crumb = stems > 1 && 2.0 * part < self.part.min(outer as f64).min(TINY);
        (!is_crumb).then_some((part as usize).max(1))
    }

    /// Follows a submission of so many stems and placements. It leaves half of the room spare.
    pub fn learn(&mut self, load: &Load, stems: usize, part: usize) {
        // A submission that had less than it was allowed says nothing against the allowance.
        let follow = |allowed: &mut f64, had: f64, factor: f64| {
            let fitting = had * factor.min(GROWTH);
            *allowed = if factor < 1.0 { fitting.max(1.0) } else { fitting.max(*allowed) };
        };
        let work = (stems * part) as f64;
        if load.aim <= 1.0 && !load.is_cramped {
            self.most_in_time = self.most_in_time.max(work);
        }
        let by_time = (1.0 / load.aim).max((LEAST_SHARE * self.most_in_time).max(TINY) / work);
        let by_room = (0.5 / load.room).min(if load.is_cramped { 0.5 } else { GROWTH });
        follow(&mut self.work, work, by_time.min(by_room));
        follow(&mut self.part, part as f64, 0.5 / load.steps);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const OUTER: usize = 50_000;

    /// Runs batches on a card whose submissions take `aim` of their stems and work, as a share of
    /// the time aimed at. Returns the stems, the placements and that share of the last.
    fn settle(allowance: &mut Allowance, aim: impl Fn(f64, f64) -> f64) -> (usize, usize, f64) {
        let mut last = (0, 0, 0.0);
        for _ in 0..40 {
            let stems = allowance.stems(OUTER).clamp(1, 64);
            for _ in 0..20 {
                let Some(part) = allowance.part(stems, OUTER).map(|it| it.min(OUTER)) else {
                    break;
                };
                let aim = aim(stems as f64, (stems * part) as f64);
                let load =
                    Load { time: Duration::ZERO, is_cramped: false, aim, room: 0.0, steps: 0.0 };
                allowance.learn(&load, stems, part);
                last = (stems, part, aim);
            }
        }
        last
    }

    #[test]
    fn submissions_settle_near_their_aim() {
        let (.., aim) = settle(&mut { Allowance::FIRST }, |_, work| 0.05 + work / 1e6);
        assert!((0.5..1.1).contains(&aim), "{aim}");
    }

    #[test]
    fn a_wait_for_something_else_does_not_shrink_them_to_nothing() {
        let mut allowance = Allowance::FIRST;
        settle(&mut allowance, |_, work| work / 1e6);
        let (stems, part, _) = settle(&mut allowance, |_, work| 1.5 + work / 1e6);
        assert!(stems * part >= 30_000, "{stems} by {part}");
    }

    #[test]
    fn stems_that_are_dear_give_way_to_placements() {
        let mut allowance = Allowance::FIRST;
        settle(&mut allowance, |_, work| work / 1e7);
        let (_, part, aim) = settle(&mut allowance, |stems, work| stems / 20.0 + work / 1e7);
        assert!(part >= 1000 && aim < 1.5, "{part}, {aim}");
    }
}
