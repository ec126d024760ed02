//! The order in which workers are given their tasks.
//!
//! Strips with heavy units go first, and tasks shrink as the work runs out, so that all workers end
//! together. A strip's set-up is handed out early enough to be ready when its turn comes. The
//! sequence depends only on the work and the number of threads, which lets a projection replay it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::gate::Gate;
use super::units::UnitSet;
use super::work::{Block, Blocks, Work};

/// A task is at most this share of what is left per thread: the model can be several times off.
const SHARE_OF_REST: f64 = 1.0 / 8.0;
/// Nor is it longer than this many seconds, so that the workers stay on the same few strips.
const LONGEST: f64 = 0.2;
/// How many times its modelled cost a set-up is given to finish in.
const SET_UP_LEAD: f64 = 4.0;

pub(crate) enum Action<'a, S> {
    SetUp { step: usize },
    Count { units: Range<u64> },
    Prepare { block: Arc<dyn Block<S> + 'a>, round: usize },
    Piece { round: Arc<Round<'a, S>>, piece: usize },
}

/// A round of a block.
pub(crate) struct Round<'a, S> {
    pub block: Arc<dyn Block<S> + 'a>,
    pub number: usize,
    /// The end of the round before it, and its own.
    pub after: Arc<Gate>,
    pub end: Arc<Gate>,
}

pub(crate) struct Task<'a, W: Work> {
    pub strip: usize,
    /// Dropped when the strip's last task ends.
    pub shared: Arc<W::Shared>,
    pub action: Action<'a, W::Scratch>,
}

impl<W: Work> Task<'_, W> {
    pub fn is_set_up(&self) -> bool {
        matches!(self.action, Action::SetUp { .. } | Action::Prepare { .. })
    }
}

/// A strip whose tasks are being handed out.
struct Open<'a, W: Work> {
    strip: usize,
    shared: Arc<W::Shared>,
    steps: Range<usize>,
    /// Its units are in one of these two.
    units: VecDeque<Range<u64>>,
    blocks: Option<Blocks<'a, W::Scratch>>,
    /// What is left of the block in hand.
    actions: Box<dyn Iterator<Item = Action<'a, W::Scratch>> + Send + 'a>,
}

pub(crate) struct Queue<'a, W: Work> {
    work: &'a W,
    todo: &'a UnitSet,
    threads: f64,
    /// The next is last.
    waiting: Vec<usize>,
    open: VecDeque<Open<'a, W>>,
    /// Of the units not yet handed out: in the open strips, and in all.
    open_cost: f64,
    cost: f64,
    /// The end of the latest round.
    gate: Arc<Gate>,
}

impl<'a, W: Work> Queue<'a, W> {
    pub fn new(work: &'a W, todo: &'a UnitSet, threads: usize) -> Self {
        let strips = &work.layout().strips;
        let has_work = |&strip: &usize| todo.within(strips[strip].units.clone()).next().is_some();
        let mut waiting: Vec<usize> = (0..strips.len()).rev().filter(has_work).collect();
        waiting.sort_by(|&a, &b| strips[a].unit_cost.total_cmp(&strips[b].unit_cost));
        let (open, cost, gate) =
            (VecDeque::new(), todo.cost(work.layout()), Arc::new(Gate::new(0)));
        Self { work, todo, threads: threads as f64, waiting, open, open_cost: 0.0, cost, gate }
    }

    /// Opens the next strip if the open ones could run out before its set-up is done.
    fn open_next(&mut self) {
        let Some(&index) = self.waiting.last() else { return };
        let (layout, strip) = (self.work.layout(), &self.work.layout().strips[index]);
        if self.open.is_empty()
            || self.open_cost < SET_UP_LEAD * (self.threads - 1.0) * strip.step_cost
        {
            self.waiting.pop();
            let units = || self.todo.within(strip.units.clone());
            self.open_cost += units().map(|units| layout.cost(units)).sum::<f64>();
            let blocks = self.work.blocks(index, self.todo);
            self.open.push_back(Open {
                strip: index,
                shared: Arc::default(),
                steps: 0..strip.steps,
                units: units().filter(|_| blocks.is_none()).collect(),
                blocks,
                actions: Box::new(std::iter::empty()),
            });
        }
    }

    /// The next action of the first open strip, if it has one left.
    fn next_of_first(&mut self) -> Option<Action<'a, W::Scratch>> {
        let (open, layout) = (self.open.front_mut()?, self.work.layout());
        if let Some(action) = open.actions.next() {
            return Some(action);
        }
        let unit_cost = layout.strips[open.strip].unit_cost;
        let (units, action) = if let Some(block) = open.blocks.as_mut().and_then(Iterator::next) {
            let units = block.units();
            open.actions = Box::new(actions(block, &mut self.gate));
            (units, open.actions.next()?)
        } else {
            let (rest, chain) = (open.units.pop_front()?, layout.chain);
            let len = (SHARE_OF_REST * self.cost / self.threads / unit_cost) as u64;
            // Whole chains run fastest, but give way to balance once tasks are much shorter than one.
            let end = (rest.start + len.min((LONGEST / unit_cost) as u64).max(1)).min(rest.end);
            let end =
                if 4 * len >= chain { end.next_multiple_of(chain).min(rest.end) } else { end };
            if end < rest.end {
                open.units.push_front(end..rest.end);
            }
            (end - rest.start, Action::Count { units: rest.start..end })
        };
        self.open_cost -= units as f64 * unit_cost;
        self.cost -= units as f64 * unit_cost;
        Some(action)
    }
}

/// A block's set-up, and then its pieces. Its first round follows `gate`, which becomes its last.
fn actions<'a, S: 'a>(
    block: Arc<dyn Block<S> + 'a>,
    gate: &mut Arc<Gate>,
) -> impl Iterator<Item = Action<'a, S>> + Send + use<'a, S> {
    let round = |(number, pieces)| {
        let after = std::mem::replace(gate, Arc::new(Gate::new(pieces)));
        (
            Arc::new(Round { block: Arc::clone(&block), number, after, end: Arc::clone(gate) }),
            pieces,
        )
    };
    let rounds: Vec<_> = block.pieces().into_iter().enumerate().map(round).collect();
    let set_up =
        (0..rounds.len()).map(move |round| Action::Prepare { block: Arc::clone(&block), round });
    set_up.chain(rounds.into_iter().flat_map(|(round, pieces)| {
        (0..pieces).map(move |piece| Action::Piece { round: Arc::clone(&round), piece })
    }))
}

impl<'a, W: Work> Iterator for Queue<'a, W> {
    type Item = Task<'a, W>;

    fn next(&mut self) -> Option<Task<'a, W>> {
        let task = |open: &Open<W>, action| Task {
            strip: open.strip,
            shared: Arc::clone(&open.shared),
            action,
        };
        loop {
            if self.open.back().is_none_or(|latest| latest.steps.is_empty()) {
                self.open_next();
            }
            let latest = self.open.back_mut()?;
            if let Some(step) = latest.steps.next() {
                return Some(task(latest, Action::SetUp { step }));
            } else if let Some(action) = self.next_of_first() {
                return Some(task(&self.open[0], action));
            }
            self.open.pop_front();
        }
    }
}
