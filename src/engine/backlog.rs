//! Pieces that are filled, and wait for the rounds before their own. Runs and replays both follow it.

use std::collections::VecDeque;

/// The pieces that may wait, for each worker. They keep it busy while a round's longest piece ends,
/// which takes several times the usual.
pub(crate) const WAITING: usize = 3;

/// Rounds are numbered from 0, over all blocks.
pub(crate) struct Backlog<T> {
    /// From the oldest unfinished round on: how many pieces it still lacks, and those that are filled.
    rounds: VecDeque<(usize, Vec<T>)>,
    ended: usize,
    /// How many filled pieces wait, and how many may before no more are started.
    len: usize,
    most: usize,
}

impl<T> Backlog<T> {
    pub fn new(threads: usize) -> Self {
        Self { rounds: VecDeque::new(), ended: 0, len: 0, most: WAITING * threads }
    }

    pub fn add_round(&mut self, pieces: usize) {
        assert!(pieces > 0, "a round ends with its last piece");
        self.rounds.push_back((pieces, Vec::new()));
    }

    pub fn filled(&mut self, round: usize, piece: T) {
        self.rounds[round - self.ended].1.push(piece);
        self.len += 1;
    }

    /// A piece that may be deposited now. The latest is the likeliest to be in a cache.
    pub fn ready(&mut self) -> Option<T> {
        self.rounds.front_mut()?.1.pop().inspect(|_| self.len -= 1)
    }

    /// One of those has been.
    pub fn deposited(&mut self) {
        self.rounds[0].0 -= 1;
        self.ended += usize::from(self.rounds.pop_front_if(|(left, _)| *left == 0).is_some());
    }

    pub fn is_full(&self) -> bool {
        self.len >= self.most
    }

    pub fn has_rounds(&self) -> bool {
        !self.rounds.is_empty()
    }
}
