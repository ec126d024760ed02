//! How memory is divided between the workers and what they share.

use super::model::Model;
use crate::color_split::fillers::join::Allowance;
use crate::color_split::fillers::join::cache::Budget;
use crate::color_split::fillers::join::cost::tree_bytes;

/// Larger tiles than this gain little, so a worker takes no more unless it must.
const AMPLE_PER_WORKER: u64 = 768 << 20;
/// Likewise for shared trees, which grow with the strips that many workers keep in hand.
const AMPLE_TREES: u64 = 1 << 30;
const AMPLE_TREES_PER_WORKER: u64 = 64 << 20;
/// Kept probes beat listing them again only while they stay in the CPU's cache.
const AMPLE_PROBES: u64 = 16 << 20;

pub(crate) fn ample() -> Allowance {
    Allowance {
        per_worker: AMPLE_PER_WORKER,
        kept_probes: AMPLE_PROBES,
        trees: Budget::new(AMPLE_TREES),
    }
}

/// The memory of all of a strip's set-up.
pub(crate) fn shared_bytes(model: Model) -> u64 {
    model.steps().map(|(color, _)| tree_bytes(model.sizes[color])).sum()
}

/// What a unit gets that its block could not count: the memory of the worker's lists, and no more.
pub(crate) fn for_recount(model: Model) -> Allowance {
    Allowance { per_worker: worker_bytes(&[model], 0), kept_probes: 0, trees: Budget::new(0) }
}

/// A worker's memory for all of `models`: what it takes of `budget`, or the least that it needs.
fn worker_bytes(models: &[Model], budget: u64) -> u64 {
    let bytes = |model: &Model| {
        [0, 1].map(|color| {
            let lists = model.blocks.map_or(0, |blocks| blocks.worker_bytes(model.sizes[color]));
            model.fillers[color].bytes(model.sizes[color], budget).max(lists)
        })
    };
    models.iter().flat_map(bytes).max().unwrap_or(0)
}

/// The store that the largest block needs.
pub(crate) fn store(models: &[Model]) -> u64 {
    let bytes = |model: &Model| Some(model.blocks?.store_bytes(model.sizes[0]));
    models.iter().filter_map(bytes).max().unwrap_or(0)
}

/// What the workers need at least. Each keeps its buffers for blocks and for single units.
pub(crate) fn least_for_workers(models: &[Model], threads: u64) -> u64 {
    by_blocks(models).iter().map(|models| threads * worker_bytes(models, 0)).sum()
}

/// The strips that run in blocks, and the others.
fn by_blocks(models: &[Model]) -> [Vec<Model>; 2] {
    let parts: (Vec<_>, Vec<_>) = models.iter().partition(|model| model.blocks.is_some());
    parts.into()
}

/// Divides `available` bytes. Also returns the expected peak, which is more than that only if the
/// smallest tiles do not fit.
pub(crate) fn divide(models: &[Model], threads: u64, available: u64) -> (Allowance, u64) {
    let [in_blocks, models] = &by_blocks(models);
    let for_blocks = store(in_blocks) + least_for_workers(in_blocks, threads);
    let (allowance, peak) = divide_for_units(models, threads, available.saturating_sub(for_blocks));
    (allowance, for_blocks + peak)
}

fn divide_for_units(models: &[Model], threads: u64, available: u64) -> (Allowance, u64) {
    let least = worker_bytes(models, 0);
    if least * threads > available {
        return (ample(), least * threads);
    }
    // Twice the least leaves room for trees that are worth walking.
    let per_worker = (available / threads).min(AMPLE_PER_WORKER.max(2 * least));
    let tiles = worker_bytes(models, per_worker);
    let kept_probes = ((available / threads - tiles) / 4).min(AMPLE_PROBES).min(4 * tiles);
    let workers = (tiles + kept_probes) * threads;
    let trees = (available - workers).min(AMPLE_TREES + AMPLE_TREES_PER_WORKER * threads);

    let strip = models.iter().copied().map(shared_bytes).max().unwrap_or(0);
    let strips_in_hand = 1 + threads.isqrt();
    let allowance = Allowance { per_worker, kept_probes, trees: Budget::new(trees) };
    (allowance, workers + trees.min(strip * strips_in_hand))
}
