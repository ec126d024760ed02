//! Trees that the workers on one strip share, within a limit on their memory.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::tree::Tree;
use crate::engine::stop::Stopped;

/// The bytes that shared trees may take. Clones draw on the same ones.
#[derive(Clone)]
pub(crate) struct Budget {
    pub limit: u64,
    left: Arc<AtomicU64>,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self { limit, left: Arc::new(AtomicU64::new(limit)) }
    }
}

/// One quarter's trees, a tile's worth of column groups in each. Dropping it returns its memory
/// to the budget.
pub(crate) struct SharedTrees {
    pub trees: Vec<Tree>,
    budget: Arc<AtomicU64>,
    bytes: u64,
}

impl Drop for SharedTrees {
    fn drop(&mut self) {
        self.budget.fetch_add(self.bytes, Relaxed);
    }
}

#[derive(Default)]
pub(crate) struct Slot(Mutex<Option<Arc<SharedTrees>>>);

impl Slot {
    /// The trees, built now if nobody has and `bytes` fit in the budget. Others who need it
    /// meanwhile wait. Given `None`, the caller builds one tree at a time for itself.
    pub fn share(
        &self,
        budget: &Budget,
        bytes: u64,
        build: impl FnOnce() -> Result<Vec<Tree>, Stopped>,
    ) -> Result<Option<Arc<SharedTrees>>, Stopped> {
        let mut slot = self.0.lock().map_err(|_| Stopped)?;
        if slot.is_none()
            && budget.left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)).is_ok()
        {
            let mut shared_trees =
                SharedTrees { trees: Vec::new(), budget: Arc::clone(&budget.left), bytes };
            shared_trees.trees = build()?;
            *slot = Some(Arc::new(shared_trees));
        }
        Ok(slot.clone())
    }

    /// Drops `spoilt`, unless another worker has done so, to have it built again.
    pub fn discard(&self, spoilt: &Arc<SharedTrees>) {
        if let Ok(mut slot) = self.0.lock() {
            slot.take_if(|trees| Arc::ptr_eq(trees, spoilt));
        }
    }

    /// The first leaf, while no worker uses it.
    #[cfg(test)]
    pub fn with_leaf(&self, change: impl FnOnce(&mut [u8])) {
        let mut slot = self.0.lock().unwrap();
        let leaf = slot.as_mut().and_then(|it| Arc::get_mut(it)?.trees[0].leaves.first_mut());
        if let Some(leaf) = leaf {
            change(bytemuck::cast_slice_mut(&mut leaf.clear));
        }
    }
}
