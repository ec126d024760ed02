//! Puts the output of parallel tasks back in order, in bounded memory.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use crate::engine::stop::{Stop, Stopped};

/// Solutions, as records of one length.
#[derive(Default)]
pub(super) struct Chunk {
    pub bytes: Vec<u8>,
    pub solutions: u64,
}

/// Tasks are numbered from 0. Whichever worker holds the next chunk in order passes it to the sink,
/// so there is no thread beside the workers, and a slow sink holds them back.
pub(super) struct InOrder<'a, F> {
    state: Mutex<State<F>>,
    turn_passed: Condvar,
    /// How many tasks may be in hand past the one whose turn it is.
    window: u64,
    stop: &'a Stop,
}

struct State<F> {
    sink: F,
    turn: u64,
    early: BTreeMap<u64, Chunk>,
}

impl<'a, F: FnMut(&Chunk) -> ControlFlow<()>> InOrder<'a, F> {
    pub fn new(sink: F, window: u64, stop: &'a Stop) -> Self {
        let state = Mutex::new(State { sink, turn: 0, early: BTreeMap::new() });
        Self { state, turn_passed: Condvar::new(), window, stop }
    }

    fn wait_for(&self, turn: u64) -> Result<MutexGuard<'_, State<F>>, Stopped> {
        let mut state = self.state.lock().map_err(|_| Stopped)?;
        loop {
            self.stop.check()?;
            if state.turn >= turn {
                return Ok(state);
            }
            // The caller's flag wakes nobody, so the wait is short.
            state = self
                .turn_passed
                .wait_timeout(state, Duration::from_millis(20))
                .map_err(|_| Stopped)?
                .0;
        }
    }

    fn deliver(&self, state: &mut State<F>, chunk: &Chunk) -> Result<(), Stopped> {
        if chunk.solutions > 0 && (state.sink)(chunk).is_break() {
            self.stop.raise();
            self.turn_passed.notify_all();
        }
        self.stop.check()
    }

    /// Waits for the task's turn, and passes on part of its output.
    pub fn put_part(&self, task: u64, chunk: &Chunk) -> Result<(), Stopped> {
        self.deliver(&mut *self.wait_for(task)?, chunk)
    }

    /// Passes on the rest of the task's output, now or when its turn comes.
    pub fn put_last(&self, task: u64, chunk: Chunk) -> Result<(), Stopped> {
        let state = &mut *self.wait_for(task.saturating_sub(self.window))?;
        state.early.insert(task, chunk);
        while let Some(chunk) = state.early.remove(&state.turn) {
            self.deliver(state, &chunk)?;
            state.turn += 1;
            self.turn_passed.notify_all();
        }
        Ok(())
    }
}
