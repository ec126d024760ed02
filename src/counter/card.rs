//! The card that a counter was asked to use: finding it, and trying it on a known answer.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::board::Board;
use crate::color_split::ColorSplit;
use crate::color_split::fillers::Filler;
use crate::color_split::fillers::popcount::gpu::{self, Comparison, Gpu, Helper, Trouble};
use crate::engine::grain::Grain;
use crate::engine::stop::Stop;
use crate::engine::work::{Countable, Work};
use crate::error::{Error, Result};
use crate::job::results::GpuUse;
use crate::simd::Isa;

/// The card that was asked for. Clones of a counter share it, so a batch finds and tries it once.
#[derive(Default)]
pub(super) struct Choice {
    name: Option<String>,
    found: Mutex<Option<Gpu>>,
    /// How it fared in its trial.
    tried: Mutex<Option<Comparison>>,
}

impl fmt::Debug for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

impl Choice {
    pub fn named(name: String) -> Self {
        Self { name: Some(name), ..Self::default() }
    }

    #[cfg(all(test, feature = "gpu"))]
    pub fn of(gpu: Gpu, tried: Option<Comparison>) -> Self {
        Self { name: None, found: Some(gpu).into(), tried: tried.into() }
    }

    pub fn find(&self) -> Result<Gpu> {
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        match &*found {
            Some(gpu) => Ok(gpu.clone()),
            None => Ok(found.insert(gpu::find(self.name.as_deref())?).clone()),
        }
    }

    /// The card, once it has passed its trial.
    pub fn tried(&self, isa: Isa, stop: &Stop) -> Result<(Gpu, Comparison)> {
        let gpu = self.find()?;
        let mut known = self.tried.lock().unwrap_or_else(PoisonError::into_inner);
        let tried = match *known {
            Some(tried) => tried,
            // A software driver would take minutes over a piece of the usual size.
            None => trial(&gpu, if gpu.is_software() { 15 } else { TRIAL_SIZE }, isa, stop)?,
        };
        *known = Some(tried);
        Ok((gpu, tried))
    }
}

/// A piece of this size is long enough to show whether a card is worth a core.
pub(super) const TRIAL_SIZE: u32 = 26;

/// Has the card fill a piece of size `n`, always the same, whose totals the CPU has made. A card that
/// runs out of time is worth no cores.
pub(super) fn trial(gpu: &Gpu, n: u32, isa: Isa, stop: &Stop) -> Result<Comparison> {
    const PATIENCE: Duration = Duration::from_secs(60);
    let mut work = ColorSplit::new(&Board::new(n)?, isa, stop)?
        .costed_as(Grain::Blocks { laps: 128 }, Some(Filler::Popcount));
    let in_blocks = work.layout().strips.iter().filter(|strip| strip.grain != Grain::Units);
    let heaviest = in_blocks.max_by(|a, b| a.unit_cost.total_cmp(&b.unit_cost));
    let unit = heaviest.expect("the board has blocks").units.start;
    let helper = Arc::new(Helper::new(gpu.clone(), isa, Comparison::default(), true));
    work.helper = Some(Arc::clone(&helper));
    let (random, limit) = (&mut fastrand::Rng::with_seed(0), stop.unwatched(PATIENCE));
    let _ = work.sample(unit, 0.0, random, &mut Default::default(), &limit);
    heed(&helper)?;
    stop.check()?;
    Ok(helper.compared())
}

/// Fails if the card has had trouble.
pub(super) fn heed(helper: &Helper) -> Result<()> {
    let name = || helper.gpu.name();
    match helper.trouble() {
        None => Ok(()),
        Some(Trouble::Failure(cause)) => {
            Err(Error::GpuFailed(format!("the GPU {} failed: {cause}", name())))
        }
        Some(Trouble::Difference { on_card, on_core, .. }) => Err(Error::Mismatch(format!(
            "mismatch: the GPU {} gives {on_card} for a cell, but the CPU gives {on_core}; do not count with it",
            name()
        ))),
    }
}

/// What is known of the card so far.
pub(super) fn use_of(helper: &Helper) -> GpuUse {
    GpuUse { name: helper.gpu.name(), cores: helper.compared().cores(), busy: None }
}
