//! The order in which workers are given their tasks.
//!
//! Strips with heavy units go first, and tasks shrink as the work runs out, so that all workers end
//! together. A strip's set-up is handed out early enough to be ready when its turn comes. The
//! sequence depends only on the work and the number of threads, which lets a projection replay it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::units::UnitSet;
use crate::engine::work::Layout;

/// A task is at most this share of what is left per thread: the model can be several times off.
const SHARE_OF_REST: f64 = 1.0 / 8.0;
/// Nor is it longer than this many seconds, so that the workers stay on the same few strips.
const LONGEST: f64 = 0.2;
/// How many times its modelled cost a set-up is given to finish in.
const SET_UP_LEAD: f64 = 4.0;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    SetUp { step: usize },
    Count { units: Range<u64> },
}

pub(crate) struct Task<S> {
    pub strip: usize,
    /// Dropped when the strip's last task ends.
    pub shared: Arc<S>,
    pub action: Action,
}

impl<S> Task<S> {
    pub fn is_set_up(&self) -> bool {
        matches!(self.action, Action::SetUp { .. })
    }
}

/// A strip whose tasks are being handed out.
struct Open<S> {
    strip: usize,
    shared: Arc<S>,
    steps: Range<usize>,
    units: VecDeque<Range<u64>>,
}

pub(crate) struct Queue<'a, S> {
    layout: &'a Layout,
    todo: &'a UnitSet,
    threads: f64,
    /// The next is last.
    waiting: Vec<usize>,
    open: VecDeque<Open<S>>,
    /// Of the units not yet handed out: in the open strips, and in all.
    open_cost: f64,
    cost: f64,
}

impl<'a, S: Default> Queue<'a, S> {
    pub fn new(layout: &'a Layout, todo: &'a UnitSet, threads: usize) -> Self {
        let has_work =
            |&strip: &usize| todo.within(layout.strips[strip].units.clone()).next().is_some();
        let mut waiting: Vec<usize> = (0..layout.strips.len()).rev().filter(has_work).collect();
        waiting.sort_by(|&a, &b| layout.strips[a].unit_cost.total_cmp(&layout.strips[b].unit_cost));
        let (open, cost) = (VecDeque::new(), todo.cost(layout));
        Self { layout, todo, threads: threads as f64, waiting, open, open_cost: 0.0, cost }
    }

    /// Opens the next strip if the open ones could run out before its set-up is done.
    fn open_next(&mut self) {
        let Some(&index) = self.waiting.last() else { return };
        let strip = &self.layout.strips[index];
        if self.open.is_empty()
            || self.open_cost < SET_UP_LEAD * (self.threads - 1.0) * strip.step_cost
        {
            self.waiting.pop();
            let units: VecDeque<_> = self.todo.within(strip.units.clone()).collect();
            self.open_cost +=
                units.iter().map(|units| self.layout.cost(units.clone())).sum::<f64>();
            self.open.push_back(Open {
                strip: index,
                shared: Arc::default(),
                steps: 0..strip.steps,
                units,
            });
        }
    }
}

impl<S: Default> Iterator for Queue<'_, S> {
    type Item = Task<S>;

    fn next(&mut self) -> Option<Task<S>> {
        if self.open.back().is_none_or(|latest| latest.steps.is_empty()) {
            self.open_next();
        }
        let latest = self.open.back_mut()?;
        if let Some(step) = latest.steps.next() {
            return Some(Task {
                strip: latest.strip,
                shared: Arc::clone(&latest.shared),
                action: Action::SetUp { step },
            });
        }

        let Open { strip, shared, units: ranges, .. } = self.open.front_mut()?;
        let (unit_cost, block) = (self.layout.strips[*strip].unit_cost, self.layout.task_block);
        let rest = ranges.pop_front()?;
        let len = (SHARE_OF_REST * self.cost / self.threads / unit_cost) as u64;
        // Whole blocks run fastest, but give way to balance once tasks are much shorter than one.
        let end = (rest.start + len.min((LONGEST / unit_cost) as u64).max(1)).min(rest.end);
        let end = if 4 * len >= block { end.next_multiple_of(block).min(rest.end) } else { end };
        if end < rest.end {
            ranges.push_front(end..rest.end);
        }
        let task = Task {
            strip: *strip,
            shared: Arc::clone(shared),
            action: Action::Count { units: rest.start..end },
        };
        if ranges.is_empty() {
            self.open.pop_front();
        }
        self.open_cost -= (end - rest.start) as f64 * unit_cost;
        self.cost -= (end - rest.start) as f64 * unit_cost;
        Some(task)
    }
}
