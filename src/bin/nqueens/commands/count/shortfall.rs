//! How many boards of a batch got no count. They may be too many to keep.

use crate::failure::Failure;
use crate::output::console::{self, counted};

#[derive(Default)]
pub struct Shortfall {
    pub bad: usize,
    pub unfinished: usize,
}

impl Shortfall {
    pub fn report(&mut self, failure: &Failure) {
        console::report(failure);
        match failure {
            Failure::Unfinished(_) => self.unfinished += 1,
            _ => self.bad += 1,
        }
    }

    pub fn failures(&self) -> Vec<Failure> {
        let text =
            |boards, what| (boards > 0).then(|| format!("{} {what}", counted(boards, "board")));
        let unfinished = text(self.unfinished, "ran out of time").map(Failure::Unfinished);
        let bad = text(self.bad, "could not be counted").map(Failure::BadInput);
        unfinished.into_iter().chain(bad).collect()
    }
}
