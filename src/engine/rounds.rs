//! The tasks of blocks, in order. Each block is planned, and each round prepared, ahead of need, so
//! that neither holds up the other workers.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::work::{Block, Blocks};

/// How many rounds are prepared ahead.
const LEAD: usize = 8;

/// CPU time that no record has accounted for yet.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spent {
    pub cpu: Duration,
    /// The part of it that was set-up.
    pub set_up: Duration,
}

pub(crate) struct Round<'a, S> {
    pub block: Arc<dyn Block<S> + 'a>,
    /// Its number in the block, and among all rounds.
    pub number: usize,
    pub serial: usize,
    pub pieces: usize,
    /// How many pieces have been deposited, and what all have taken.
    done: Mutex<(usize, Spent)>,
}

impl<S> Round<'_, S> {
    /// Notes a worker's time, and whether that ended with a deposit. After the last, it returns what
    /// the whole round took.
    pub fn add(&self, spent: Spent, is_deposit: bool) -> Option<Spent> {
        let (deposits, all) = &mut *self.done.lock().ok()?;
        *deposits += usize::from(is_deposit);
        (all.cpu, all.set_up) = (all.cpu + spent.cpu, all.set_up + spent.set_up);
        (*deposits == self.pieces).then_some(*all)
    }
}

pub(crate) enum Step<'a, S> {
    Plan(Arc<dyn Block<S> + 'a>),
    Prepare(Arc<Round<'a, S>>),
    Fill(Arc<Round<'a, S>>, usize),
    /// It is the backlog that hands these out.
    Deposit(Arc<Round<'a, S>>, usize),
}

pub(super) struct Rounds<'a, S> {
    blocks: Blocks<'a, S>,
    /// The latest block to be handed out for planning.
    planned: Option<Arc<dyn Block<S> + 'a>>,
    unprepared: VecDeque<Arc<Round<'a, S>>>,
    prepared: VecDeque<Arc<Round<'a, S>>>,
    /// The next piece of the first of those.
    piece: usize,
    serials: std::ops::RangeFrom<usize>,
}

impl<'a, S> Rounds<'a, S> {
    pub fn new(blocks: Blocks<'a, S>) -> Self {
        let (unprepared, prepared) = Default::default();
        Self { blocks, planned: None, unprepared, prepared, piece: 0, serials: 0.. }
    }

    fn next_set_up(&mut self) -> Option<Step<'a, S>> {
        if self.unprepared.is_empty() {
            if let Some(block) = self.planned.take() {
                let round = |((number, pieces), serial)| {
                    let (block, done) = (Arc::clone(&block), Mutex::default());
                    Arc::new(Round { block, number, serial, pieces, done })
                };
                let rounds = block.plan().into_iter().enumerate().zip(&mut self.serials);
                self.unprepared = rounds.map(round).collect();
            }
            self.planned = self.blocks.next();
            if let Some(block) = &self.planned {
                return Some(Step::Plan(Arc::clone(block)));
            }
        }
        let round = self.unprepared.pop_front()?;
        self.prepared.push_back(Arc::clone(&round));
        Some(Step::Prepare(round))
    }
}

impl<'a, S> Iterator for Rounds<'a, S> {
    type Item = Step<'a, S>;

    fn next(&mut self) -> Option<Step<'a, S>> {
        if self.prepared.len() < LEAD
            && let Some(step) = self.next_set_up()
        {
            return Some(step);
        }
        let (round, piece) = (Arc::clone(self.prepared.front()?), self.piece);
        self.piece = (piece + 1) % round.pieces;
        self.prepared.pop_front_if(|_| self.piece == 0);
        Some(Step::Fill(round, piece))
    }
}
