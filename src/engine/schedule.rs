//! Which worker runs which units, and the record of when it did.

use std::time::Duration;

use super::units::UnitSet;
use crate::names::named;

/// How units are given to workers. All give the same result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Schedule {
    /// Each worker gets one contiguous share, with the same number of units.
    Static,
    /// The units are dealt to the workers in turn.
    Cyclic,
    /// A worker that is free takes the next task. Heavy units go first.
    #[default]
    Dynamic,
}

named!(Schedule, "schedule": Static "static", Cyclic "cyclic", Dynamic "dynamic");

impl Schedule {
    /// The units that belong to one of `workers`; `None` if they all draw on one queue.
    pub(crate) fn share(self, units: &UnitSet, worker: usize, workers: usize) -> Option<UnitSet> {
        let all = units.ranges().flatten();
        let alone = |unit| unit..unit + 1;
        let place = |worker: usize| (worker * units.len() as usize).div_ceil(workers);
        match self {
            Self::Static => {
                Some(all.take(place(worker + 1)).skip(place(worker)).map(alone).collect())
            }
            Self::Cyclic => Some(all.skip(worker).step_by(workers).map(alone).collect()),
            Self::Dynamic => None,
        }
    }
}

/// One task on a worker's timeline. Its times run from the start of the count, before planning.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Span {
    /// When it began.
    pub start: Duration,
    /// When it ended.
    pub end: Duration,
    /// Whether it prepared what some units share, and counted none.
    pub is_set_up: bool,
}
