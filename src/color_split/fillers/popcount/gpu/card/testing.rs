//! Faults that tests inject into a card.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use super::{Card, Use, allocate, buffer};

/// Each strikes after so many submissions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    Loss,
    Allocation,
    Hang,
    /// A level is silently left out.
    Gap,
    /// The result is not copied back.
    Zeros,
    /// From then on, the card is given the wrong columns.
    Miscount,
}

impl Card {
    /// The fault that is due at this submission, if any.
    pub(super) fn strike(&self) -> Option<Fault> {
        let mut fault = self.fault.lock().unwrap();
        let (fault, wait) = fault.as_mut()?;
        *wait = wait.saturating_sub(1);
        match (*fault, *wait) {
            (_, 1..) => return None,
            (Fault::Loss, _) => self.device.destroy(),
            (Fault::Allocation, _) => {
                let huge = allocate(&self.device, || buffer(&self.device, 1 << 50, Use::STORAGE));
                self.fail(huge.unwrap_err());
            }
            _ => {}
        }
        Some(*fault)
    }

    /// A card that hangs never reports.
    pub(super) fn hang<T>(
        &self,
        mapped: Receiver<T>,
        patience: &mut Duration,
    ) -> (Sender<T>, Receiver<T>) {
        let (sender, never) = channel();
        if *self.fault.lock().unwrap() != Some((Fault::Hang, 0)) {
            return (sender, mapped);
        }
        *patience = Duration::from_secs(1);
        (sender, never)
    }
}
