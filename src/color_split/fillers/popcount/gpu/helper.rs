//! One run's use of a card. A card that miscounts would spoil most of a run, so its feeders fill a
//! sample of their pieces again on the CPU. That also shows how many cores the card is worth.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::device::{Gpu, Halt, LANES};
use crate::color_split::fillers::popcount::fill::{Filling, Lists, lists};
use crate::color_split::fillers::popcount::form::Totals;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::Helpers;
use crate::simd::Isa;
use crate::system::Stopwatch;

/// After a run's first piece, one in so many is filled again.
const CHECK_ONE_IN: u32 = 100;

/// What the same pieces took, in seconds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Comparison {
    pub on_core: f64,
    pub on_card: f64,
}

/// What a card has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Usage {
    /// How long it has worked, and the CPU time that this would have taken.
    pub busy: Duration,
    pub worth: Duration,
    /// How many of its pieces the CPU has filled again.
    pub checked: u64,
}

/// What ends a run that has a card.
#[derive(Clone, Debug)]
pub(crate) enum Trouble {
    /// The card stopped working. What it did before stands.
    Failure(String),
    /// A cell of a piece differs from the CPU's. The unit is one of that piece's block.
    Difference { unit: u64, on_card: u16, on_core: u16 },
}

pub(crate) struct Helper {
    pub gpu: Gpu,
    isa: Isa,
    /// Whether the card gets every piece, and each is checked. That is for testing it.
    is_on_trial: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Since it was last taken.
    usage: Usage,
    pieces: u64,
    compared: Comparison,
    trouble: Option<Trouble>,
}

impl Comparison {
    /// How many cores the card is worth.
    pub fn cores(self) -> f64 {
        self.on_core / self.on_card.max(1e-9)
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.busy = self.busy.saturating_add(other.busy);
        self.worth = self.worth.saturating_add(other.worth);
        self.checked = self.checked.saturating_add(other.checked);
    }
}

impl Helper {
    /// `compared` is what is known of the card's speed so far.
    pub fn new(gpu: Gpu, isa: Isa, compared: Comparison, is_on_trial: bool) -> Self {
        Self { gpu, isa, is_on_trial, state: State { compared, ..State::default() }.into() }
    }

    /// A round ends with its last piece, so a piece should take no longer on the card than on a core.
    /// There is one feeder more than that allows, whose piece is queued. A card that is slower than
    /// a core gets none, unless it is on trial or a software driver, which is for tests.
    pub fn feeders(&self) -> Helpers {
        let least = usize::from(self.gpu.is_software() || self.is_on_trial);
        let count = match (self.compared().cores() as usize).max(least) {
            0 => 0,
            cores => cores.min(LANES - 1) + 1,
        };
        Helpers { count, take_all: self.is_on_trial }
    }

    pub fn compared(&self) -> Comparison {
        self.state().compared
    }

    pub fn take_usage(&self) -> Usage {
        std::mem::take(&mut self.state().usage)
    }

    pub fn trouble(&self) -> Option<Trouble> {
        self.state().trouble.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the run. A difference matters more than a failure, since it voids the run's work.
    fn give_up(&self, trouble: Trouble, stop: &Stop) -> Stopped {
        let mut state = self.state();
        if !matches!(state.trouble, Some(Trouble::Difference { .. })) {
            state.trouble = Some(trouble);
        }
        stop.raise();
        Stopped
    }

    fn fill(
        &self,
        filling: Filling,
        totals: &mut Vec<Totals>,
        stop: &Stop,
    ) -> Result<Duration, Stopped> {
        let Filling { stems, piece, window, .. } = filling;
        let filled = self.gpu.0.fill(stems, &stems.outer_placements(piece), window, totals, stop);
        filled.map_err(|halt| match halt {
            Halt::Stopped => Stopped,
            Halt::Failed(cause) => self.give_up(Trouble::Failure(cause), stop),
        })
    }

    /// Notes what a piece took on both, or ends the run if their totals differ.
    fn compare(
        &self,
        filling: Filling,
        [on_core, on_card]: [&[Totals]; 2],
        took: Comparison,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        assert_eq!(on_core.len(), on_card.len());
        let mut cells = on_core.as_flattened().iter().zip(on_card.as_flattened());
        if let Some((&on_core, &on_card)) = cells.find(|(a, b)| a != b) {
            let unit = filling.unit;
            return Err(self.give_up(Trouble::Difference { unit, on_card, on_core }, stop));
        }
        let mut state = self.state();
        state.usage.checked += 1;
        state.compared.on_core += took.on_core;
        state.compared.on_card += took.on_card;
        Ok(())
    }

    /// Times the card on a piece that a core has filled in so many seconds, and compares the two.
    pub(in crate::color_split::fillers::popcount) fn time(
        &self,
        filling: Filling,
        expected: &[Totals],
        on_core: f64,
        stop: &Stop,
    ) -> Result<Comparison, Stopped> {
        let mut totals = Vec::new();
        // The first piece of a window starts with tiny submissions, which a run pays for only once.
        self.fill(filling, &mut totals, stop)?;
        let took =
            Comparison { on_core, on_card: self.fill(filling, &mut totals, stop)?.as_secs_f64() };
        self.compare(filling, [expected, &totals], took, stop).map(|()| took)
    }

    /// The lists of one of its feeders.
    pub(in crate::color_split::fillers::popcount) fn lists(self: &Arc<Self>) -> Box<dyn Lists> {
        Box::new(Feeder { helper: Arc::clone(self), own: lists(self.isa), again: Vec::new() })
    }
}

struct Feeder {
    helper: Arc<Helper>,
    /// For the pieces that it fills again.
    own: Box<dyn Lists>,
    again: Vec<Totals>,
}

impl Lists for Feeder {
    fn fill(
        &mut self,
        filling: Filling,
        totals: &mut Vec<Totals>,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let Self { helper, own, again } = self;
        let busy = helper.fill(filling, totals, stop)?;
        let is_first = {
            let mut state = helper.state();
            let worth = Duration::try_from_secs_f64(busy.as_secs_f64() * state.compared.cores());
            state.usage += Usage { busy, worth: worth.unwrap_or_default(), checked: 0 };
            state.pieces += 1;
            state.pieces == 1
        };
        if is_first || helper.is_on_trial || fastrand::u32(..CHECK_ONE_IN) == 0 {
            let watch = Stopwatch::start();
            own.fill(filling, again, stop)?;
            let took =
                Comparison { on_core: watch.elapsed().as_secs_f64(), on_card: busy.as_secs_f64() };
            helper.compare(filling, [again, totals], took, stop)?;
        }
        Ok(())
    }
}
