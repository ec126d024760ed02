//! Fills pieces on a graphics card, beside the cores. All else stays on the CPU: the cover, the
//! windows, the store, the deposit and the guards.
//!
//! | Word | Meaning |
//! |---|---|
//! | Feeder | A thread that hands pieces to the card. There are several, so that one is always queued. |
//! | Lane | One feeder's buffers on the card |
//! | Batch | Some stems of a piece, whose lists are on the card at once |
//! | Submission | One batch with one part of the outer placements. It lasts some milliseconds. |
//! | Arena | The buffer that holds the lists of one level |
//! | Tile | Three free columns against four others, which one thread counts for one table |
//!
//! | File | Job |
//! |---|---|
//! | `device` | What a card must do. The files up to here are in every build. |
//! | `helper` | One run's use of it: its feeders, and their checks against the CPU |
//! | `adapters` | Finds the card that was asked for |
//! | `card/` | Its buffers, and a submission that proves that it ran |
//! | `batches` | Cuts a piece into submissions |
//! | `allowance` | Learns how large those may be, for the card's memory and time |
//! | `tiles` | A window, as the shader reads it |
//! | `piece.wgsl` | The shader |

#[cfg(feature = "gpu")]
mod adapters;
#[cfg(feature = "gpu")]
mod allowance;
#[cfg(feature = "gpu")]
mod batches;
#[cfg(feature = "gpu")]
mod card;
mod device;
mod helper;
#[cfg(all(test, feature = "gpu"))]
pub(crate) mod tests;
#[cfg(feature = "gpu")]
mod tiles;

pub(crate) use self::device::Gpu;
pub(crate) use self::helper::{Comparison, Helper, Trouble, Usage};
use crate::error::{Error, Result};

/// The only real card, or the one that `name` picks.
#[cfg(feature = "gpu")]
pub(crate) fn find(name: Option<&str>) -> Result<Gpu> {
    let connection = adapters::find(name).map_err(Error::NoGpu)?;
    Ok(Gpu(std::sync::Arc::new(batches::Found::new(connection))))
}

#[cfg(not(feature = "gpu"))]
pub(crate) fn find(_name: Option<&str>) -> Result<Gpu> {
    let how = "in a checkout, run `cargo install --path . --locked --features gpu`";
    Err(Error::NoGpu(format!("this build cannot use a GPU; {how}")))
}
