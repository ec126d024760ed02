//! Lists of placements, one for each set of inner columns, grown by a row at a time.

use std::array::from_fn;

use super::form::{AHEAD, Form, Sources};
use super::window::Parent;
use crate::simd::reserve_in_huge_pages;

/// The lists of all sets of one size.
pub(super) struct Level<F: Form> {
    chunks: Vec<F::Chunk>,
    /// List `i` runs from bound `i` to the next.
    bounds: Vec<u32>,
    /// What the next level is made of. One loop over these has no branch to mispredict at the end
    /// of each parent.
    sources: Vec<u32>,
    /// As `bounds`, for the sources of each list of the next level.
    source_bounds: Vec<u32>,
}

impl<F: Form> Level<F> {
    pub fn new() -> Self {
        Self {
            chunks: Vec::new(),
            bounds: Vec::new(),
            sources: Vec::new(),
            source_bounds: Vec::new(),
        }
    }

    /// Makes it one list.
    pub fn set(&mut self, placements: &[u64]) {
        self.chunks.clear();
        self.chunks.extend(placements.chunks(F::CHUNK).map(F::chunk));
        self.bounds = vec![0, self.chunks.len() as u32];
    }

    /// Makes it the next level of `parents`, with a queen in one more row.
    #[inline(always)]
    pub fn grow(&mut self, parents: &Self, queens: &F::Queens, form: &mut F) {
        self.chunks.clear();
        self.bounds.clear();
        self.bounds.push(0);
        for child in 0..parents.children() {
            let sources = parents.sources(child);
            reserve_in_huge_pages(&mut self.chunks, sources.with_ahead.len());
            form.extend(sources, queens, &mut self.chunks);
            self.bounds.push(self.chunks.len() as u32);
        }
    }

    /// Finds the sources of the next level, whose sets have `size` parents each.
    #[inline(always)]
    pub fn link(&mut self, parents: &[Parent], size: usize) {
        const STEP: usize = 16;
        assert!(self.chunks.len() < (u32::MAX / 64) as usize);

        let mut len = 0;
        self.source_bounds.clear();
        self.source_bounds.push(0);
        for parents in parents.chunks(size) {
            for &Parent { list, column } in parents {
                let [start, end] =
                    [self.bounds[usize::from(list)], self.bounds[usize::from(list) + 1]];
                // Sources are written in whole steps, and the next parent's overwrite what is too
                // much.
                let first = 32 * start + u32::from(column);
                let chunks = (end - start) as usize;
                if self.sources.len() < len + chunks + STEP {
                    self.sources.resize(2 * (len + chunks + STEP), 0);
                }
                for step in 0..chunks / STEP + 1 {
                    let sources: [u32; STEP] = from_fn(|i| first + 32 * (STEP * step + i) as u32);
                    self.sources[len + STEP * step..][..STEP].copy_from_slice(&sources);
                }
                len += chunks;
            }
            self.source_bounds.push(len as u32);
        }
        self.sources.resize(self.sources.len().max(len + AHEAD), 0);
    }

    /// How many lists the next level has.
    pub fn children(&self) -> usize {
        self.source_bounds.len() - 1
    }

    /// What one of those is made of.
    #[inline(always)]
    pub fn sources(&self, child: usize) -> Sources<'_, F::Chunk> {
        let [start, end] = [child, child + 1].map(|bound| self.source_bounds[bound] as usize);
        Sources { chunks: &self.chunks, with_ahead: &self.sources[start..end + AHEAD] }
    }
}
