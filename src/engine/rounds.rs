//! The tasks of blocks, in order. Each block is planned, and each round prepared, ahead of need, so
//! that neither holds up the other workers. A filled piece waits in a backlog for the rounds before
//! its own.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::record::Record;
use super::work::{Block, Blocks};

/// How many rounds are prepared ahead.
const LEAD: usize = 8;
/// The pieces that may wait, for each worker. They keep it busy while a round's longest piece ends,
/// which takes several times the usual.
pub(crate) const WAITING: usize = 3;

pub(crate) struct Round<'a, S> {
    pub block: Arc<dyn Block<S> + 'a>,
    /// Its number in the block.
    pub number: usize,
    pieces: usize,
    /// How many pieces have been deposited, and the time that all have taken.
    done: Mutex<(usize, Record)>,
}

impl<S> Round<'_, S> {
    /// Notes a worker's time, and whether that ended with a deposit. After the last, it returns
    /// what the whole round took.
    pub fn add(&self, spent: Record, is_deposit: bool) -> Option<Record> {
        let (deposits, all) = &mut *self.done.lock().ok()?;
        *deposits += usize::from(is_deposit);
        all.cpu += spent.cpu;
        all.set_up += spent.set_up;
        (*deposits == self.pieces).then(|| all.clone())
    }
}

pub(crate) enum Step<'a, S> {
    Plan(Arc<dyn Block<S> + 'a>),
    Prepare(Arc<Round<'a, S>>),
    Fill(Arc<Round<'a, S>>, usize),
    Deposit(Arc<Round<'a, S>>, usize),
}

/// A round that has been handed out to be prepared, and has not ended.
struct Open<'a, S> {
    round: Arc<Round<'a, S>>,
    unfilled: Range<usize>,
    backlog: Vec<usize>,
    undeposited: usize,
}

pub(super) struct Rounds<'a, S> {
    blocks: Blocks<'a, S>,
    /// The latest block to be handed out for planning.
    planned: Option<Arc<dyn Block<S> + 'a>>,
    /// Whether a worker is still at that.
    pub is_planning: bool,
    unprepared: VecDeque<Round<'a, S>>,
    /// The oldest is first.
    open: VecDeque<Open<'a, S>>,
}

impl<'a, S> Rounds<'a, S> {
    pub fn new(blocks: Blocks<'a, S>) -> Self {
        let (unprepared, open) = Default::default();
        Self { blocks, planned: None, is_planning: false, unprepared, open }
    }

    pub fn is_full(&self, threads: usize) -> bool {
        self.open.iter().map(|open| open.backlog.len()).sum::<usize>() >= WAITING * threads
    }

    pub fn are_open(&self) -> bool {
        !self.open.is_empty() || self.is_planning
    }

    /// The latest piece is the likeliest to be in a cache.
    pub fn next_deposit(&mut self) -> Option<Step<'a, S>> {
        let oldest = self.open.front_mut()?;
        Some(Step::Deposit(Arc::clone(&oldest.round), oldest.backlog.pop()?))
    }

    /// A plan or a preparation, if one is due.
    pub fn next_ahead(&mut self) -> Option<Step<'a, S>> {
        let ready = self.open.iter().filter(|open| !open.unfilled.is_empty()).count();
        if ready < LEAD { self.next_set_up() } else { None }
    }

    pub fn next_fill(&mut self) -> Option<Step<'a, S>> {
        let open = self.open.iter_mut().find(|open| !open.unfilled.is_empty())?;
        Some(Step::Fill(Arc::clone(&open.round), open.unfilled.next()?))
    }

    fn next_set_up(&mut self) -> Option<Step<'a, S>> {
        // Waiting for a plan here would hold up every worker, since they share these tasks.
        if self.unprepared.is_empty() && !self.is_planning {
            if let Some(block) = self.planned.take() {
                for (number, pieces) in block.plan().into_iter().enumerate() {
                    assert!(pieces > 0, "a round ends with its last piece");
                    let (block, done) = (Arc::clone(&block), Mutex::default());
                    self.unprepared.push_back(Round { block, number, pieces, done });
                }
            }
            self.planned = self.blocks.next();
            if let Some(block) = &self.planned {
                self.is_planning = true;
                return Some(Step::Plan(Arc::clone(block)));
            }
        }
        let round = Arc::new(self.unprepared.pop_front()?);
        let (unfilled, undeposited) = (0..round.pieces, round.pieces);
        self.open.push_back(Open { round: round.clone(), unfilled, backlog: vec![], undeposited });
        Some(Step::Prepare(round))
    }

    pub fn end(&mut self, step: &Step<'a, S>) {
        if let Step::Plan(_) = step {
            self.is_planning = false;
        } else if let Step::Fill(round, piece) = step {
            let open = self.open.iter_mut().find(|open| Arc::ptr_eq(&open.round, round));
            open.expect("a round is open until its last deposit").backlog.push(*piece);
        } else if let Step::Deposit(..) = step {
            self.open[0].undeposited -= 1;
            self.open.pop_front_if(|oldest| oldest.undeposited == 0);
        }
    }
}
