//! What a card must do.

use std::sync::Arc;
use std::time::Duration;

use crate::color_split::fillers::popcount::fill::Stems;
use crate::color_split::fillers::popcount::form::Totals;
use crate::color_split::fillers::popcount::window::Window;
use crate::engine::stop::Stop;

/// How many pieces a card can have in hand. While it fills one, the others' feeders copy, deposit
/// or check theirs.
pub(super) const LANES: usize = 4;
/// The machine's own memory that each of those takes, for the totals on their way back.
pub(super) const HOST_BYTES: u64 = 64 << 20;

/// A card that has been found.
#[derive(Clone)]
pub(crate) struct Gpu(pub(super) Arc<dyn Device>);

/// Why a card has no totals.
#[derive(Debug)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
pub(super) enum Halt {
    Stopped,
    /// It is of no further use.
    Failed(String),
}

pub(super) trait Device: Send + Sync {
    /// With its driver.
    fn name(&self) -> String;

    /// Whether it is no card, but a driver that runs on the CPU.
    fn is_software(&self) -> bool;

    /// Makes the totals of a piece from its outer placements, and returns how long the card was at
    /// that. It has proof that all of the work ran.
    fn fill(
        &self,
        stems: &Stems,
        outer: &[u64],
        window: &Window,
        totals: &mut Vec<Totals>,
        stop: &Stop,
    ) -> Result<Duration, Halt>;
}

impl Gpu {
    /// What it takes of the machine's own memory.
    pub const BYTES: u64 = LANES as u64 * HOST_BYTES;

    pub fn name(&self) -> String {
        self.0.name()
    }

    pub fn is_software(&self) -> bool {
        self.0.is_software()
    }
}
