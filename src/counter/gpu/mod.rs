//! Giving a run its GPU, and making room for that.

#[cfg(all(test, feature = "gpu"))]
mod tests;

use std::sync::Arc;

use super::Counter;
use super::card::Choice;
use crate::color_split::fillers::popcount::gpu::{Gpu, Helper};
use crate::engine::grain::Grain;
use crate::engine::stop::Stop;
use crate::engine::work::Room;
use crate::error::Result;
use crate::job::plan::Plan;
use crate::simd::Isa;

/// The warning for work that has no blocks.
pub const GPU_IS_IDLE: &str = "a GPU helps only with empty boards from about n = 24, by the color split, so the CPU counts this alone";

impl Counter {
    /// Has the only real GPU work beside the threads, wherever that helps. It needs the `gpu`
    /// feature. Without that, or with no card or several, a run is an [`Error::NoGpu`](crate::Error::NoGpu).
    pub fn gpu(mut self) -> Self {
        self.gpu = Some(Arc::default());
        self
    }

    /// As [`Self::gpu`], for the card with this PCI address, or with this in its name. Only a name
    /// chooses a software driver.
    pub fn gpu_named(mut self, name: impl Into<String>) -> Self {
        self.gpu = Some(Arc::new(Choice::named(name.into())));
        self
    }

    /// As [`Self::fit`], with the GPU if one was asked for and can help.
    pub(super) fn fit_with_gpu(
        &self,
        plan: Plan,
        room: Room,
        isa: Isa,
        stop: &Stop,
    ) -> Result<(Plan, u64)> {
        let Some(choice) = &self.gpu else { return self.fit(plan, room) };
        choice.find()?;
        let (plan, memory) = self.fit(plan, room)?;
        if plan.layout().grain() == Grain::Units {
            if !room.todo.is_empty() {
                self.warn(GPU_IS_IDLE);
            }
            return Ok((plan, memory));
        }
        let (gpu, tried) = choice.tried(isa, stop)?;
        let helper = Helper::new(gpu, isa, tried, self.is_gpu_on_trial);
        let feeders = helper.feeders().count;
        if feeders == 0 {
            let name = helper.gpu.name();
            self.warn(&format!("the GPU {name} is slower than one core, so the CPU counts alone"));
            return Ok((plan, memory));
        }
        // A feeder needs a worker's memory, for the pieces that it fills again.
        let [bytes, fair_bytes] =
            [room.bytes, room.fair_bytes].map(|all| all.saturating_sub(Gpu::BYTES));
        let more_cores = (tried.cores() - feeders as f64).max(0.0);
        let shared =
            Room { threads: room.threads + feeders, bytes, fair_bytes, more_cores, ..room };
        let was_cramped = plan.is_cramped();
        let (mut plan, memory) = plan.fitted(shared, self.filler);
        let has_blocks =
            plan.layout().grain() != Grain::Units && (was_cramped || !plan.is_cramped());
        match &mut plan {
            Plan::ColorSplit(work) if memory <= bytes && has_blocks => {
                work.helper = Some(helper.into());
                Ok((plan, memory + Gpu::BYTES))
            }
            _ => {
                self.warn("the memory is too little for both the threads and the GPU, so the CPU counts alone; give fewer threads or more memory");
                Ok(plan.fitted(room, self.filler))
            }
        }
    }
}
