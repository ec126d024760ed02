//! The order in which workers are given their tasks.
//!
//! Blocks go first, unless helpers are at those. Then come the other strips, those with heavy units first, and tasks shrink as
//! the work runs out, so that all workers end together. A strip's set-up is handed out early enough
//! to be ready when its turn comes. The sequence reads no clock, which lets a projection replay it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::task::Poll;

use super::grain::Grain;
use super::layout::Layout;
use super::rounds::{Rounds, Step};
use super::units::UnitSet;
use super::work::{Helpers, Work};

/// A task is at most this share of what is left per thread: the model can be several times off.
const SHARE_OF_REST: f64 = 1.0 / 8.0;
/// Nor is it longer than this many seconds, so that the workers stay on the same few strips.
const LONGEST: f64 = 0.2;
/// How many times its modelled cost a set-up is given to finish in.
const SET_UP_LEAD: f64 = 4.0;

/// What a strip's tasks share is dropped when the last of them ends.
pub(crate) enum Task<'a, W: Work> {
    SetUp {
        strip: usize,
        step: usize,
        shared: Arc<W::Shared>,
    },
    Count {
        units: Range<u64>,
        shared: Arc<W::Shared>,
    },
    Block(Step<'a, W::Scratch>),
    /// A unit that its block could not count.
    Leftover(u64),
}

impl<W: Work> Task<'_, W> {
    pub fn is_set_up(&self) -> bool {
        matches!(self, Self::SetUp { .. } | Self::Block(Step::Plan(_) | Step::Prepare(_)))
    }
}

/// A strip whose tasks are being handed out.
struct Open<W: Work> {
    strip: usize,
    shared: Arc<W::Shared>,
    steps: Range<usize>,
    units: VecDeque<Range<u64>>,
}

/// The strips of `todo` that run in units, with the heaviest units last, and their cost.
fn due_strips(layout: &Layout, todo: &UnitSet) -> (Vec<usize>, f64) {
    let strips = &layout.strips;
    let units = |strip: usize| todo.within(strips[strip].units.clone());
    let is_due = |&i: &usize| strips[i].grain == Grain::Units && units(i).next().is_some();
    let mut due: Vec<usize> = (0..strips.len()).rev().filter(is_due).collect();
    due.sort_by(|&a, &b| strips[a].unit_cost.total_cmp(&strips[b].unit_cost));
    let cost = due.iter().flat_map(|&i| units(i)).map(|units| layout.cost(units)).sum();
    (due, cost)
}

pub(crate) struct Tasks<'a, W: Work> {
    work: &'a W,
    todo: &'a UnitSet,
    /// With the helpers.
    threads: usize,
    helpers: Helpers,
    rounds: Rounds<'a, W::Scratch>,
    leftovers: Vec<u64>,
    /// The strips that run in units. The next is last.
    waiting: Vec<usize>,
    open: VecDeque<Open<W>>,
    /// Of their units that are not yet handed out: in the open strips, and in all.
    open_cost: f64,
    cost: f64,
}

impl<'a, W: Work> Tasks<'a, W> {
    pub fn new(work: &'a W, todo: &'a UnitSet, threads: usize) -> Self {
        Self::with_helpers(work, todo, threads, Helpers::default())
    }

    pub fn with_helpers(work: &'a W, todo: &'a UnitSet, threads: usize, helpers: Helpers) -> Self {
        let (waiting, cost) = due_strips(work.layout(), todo);
        Self {
            work,
            todo,
            threads: threads + helpers.count,
            helpers,
            rounds: Rounds::new(work.blocks(todo)),
            leftovers: Vec::new(),
            waiting,
            open: VecDeque::new(),
            open_cost: 0.0,
            cost,
        }
    }

    /// A worker's next task. While it is pending, only the end of another can bring one.
    pub fn poll(&mut self) -> Poll<Option<Task<'a, W>>> {
        let urgent = self.rounds.next_deposit().map(Task::Block);
        let task = urgent.or_else(|| self.leftovers.pop().map(Task::Leftover));
        let task = task.or_else(|| self.next_unless_full());
        self.or_pending(task)
    }

    /// Likewise a helper's. It deposits only if it cannot fill, since its device would wait.
    pub fn poll_for_helper(&mut self) -> Poll<Option<Task<'a, W>>> {
        let Self { rounds, threads, .. } = self;
        let step =
            (!rounds.is_full(*threads)).then(|| rounds.next_ahead().or_else(|| rounds.next_fill()));
        let task = step.flatten().or_else(|| rounds.next_deposit()).map(Task::Block);
        self.or_pending(task)
    }

    fn or_pending(&self, task: Option<Task<'a, W>>) -> Poll<Option<Task<'a, W>>> {
        if task.is_none() && self.rounds.are_open() { Poll::Pending } else { Poll::Ready(task) }
    }

    fn next_unless_full(&mut self) -> Option<Task<'a, W>> {
        if self.rounds.is_full(self.threads) {
            return None;
        } else if let Some(step) = self.rounds.next_ahead() {
            return Some(Task::Block(step));
        }
        // Helpers cannot take the other strips, so they would be idle if those came last.
        if self.helpers.count > 0
            && let Some(task) = self.next_of_strips()
        {
            return Some(task);
        }
        let fill = if self.helpers.take_all { None } else { self.rounds.next_fill() };
        fill.map(Task::Block)
            .or_else(|| if self.rounds.is_planning { None } else { self.next_of_strips() })
    }

    /// Notes the end of a task, and the units that it has left to be counted again.
    pub fn end(&mut self, task: &Task<'a, W>, leftovers: Vec<u64>) {
        self.leftovers.extend(leftovers);
        if let Task::Block(step) = task {
            self.rounds.end(step);
        }
    }

    fn next_of_strips(&mut self) -> Option<Task<'a, W>> {
        loop {
            if self.open.back().is_none_or(|latest| latest.steps.is_empty()) {
                self.open_next();
            }
            let Open { strip, shared, steps, .. } = self.open.back_mut()?;
            if let Some(step) = steps.next() {
                return Some(Task::SetUp { strip: *strip, step, shared: Arc::clone(shared) });
            } else if let Some(units) = self.next_units() {
                return Some(Task::Count { units, shared: Arc::clone(&self.open[0].shared) });
            }
            self.open.pop_front();
        }
    }

    /// Opens the next strip if the open ones could run out before its set-up is done.
    fn open_next(&mut self) {
        let Some(&index) = self.waiting.last() else { return };
        let (layout, strip) = (self.work.layout(), &self.work.layout().strips[index]);
        if self.open.is_empty()
            || self.open_cost < SET_UP_LEAD * (self.threads - 1) as f64 * strip.step_cost
        {
            self.waiting.pop();
            let units = || self.todo.within(strip.units.clone());
            self.open_cost += units().map(|units| layout.cost(units)).sum::<f64>();
            let (shared, steps) = (Arc::default(), 0..strip.steps);
            self.open.push_back(Open { strip: index, shared, steps, units: units().collect() });
        }
    }

    /// Of the first open strip, if it has any left.
    fn next_units(&mut self) -> Option<Range<u64>> {
        let open = self.open.front_mut()?;
        let layout = self.work.layout();
        let (rest, chain) = (open.units.pop_front()?, layout.chain);
        let unit_cost = layout.strips[open.strip].unit_cost;
        let len = (SHARE_OF_REST * self.cost / self.threads as f64 / unit_cost) as u64;
        // Whole chains run fastest, but give way to balance once tasks are much shorter than one.
        let end = (rest.start + len.min((LONGEST / unit_cost) as u64).max(1)).min(rest.end);
        let end = if 4 * len >= chain { end.next_multiple_of(chain).min(rest.end) } else { end };
        if end < rest.end {
            open.units.push_front(end..rest.end);
        }
        self.open_cost -= (end - rest.start) as f64 * unit_cost;
        self.cost -= (end - rest.start) as f64 * unit_cost;
        Some(rest.start..end)
    }
}
