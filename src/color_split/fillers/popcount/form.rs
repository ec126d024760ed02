//! The seam between instruction sets: how a list is sifted and transposed, and its pairs counted.

use std::ops::Range;

use super::cover::PASS;
use super::window::Endings;
use crate::simd::Features;

/// A cell of each table of a pass. One that reaches its maximum stays there.
pub(super) type Totals = [u16; PASS];

/// One way to hold placements in vectors. A value is a worker's buffers for that.
///
/// Its steps are `#[inline(always)]`, and run with the features of its register.
pub(super) trait Form: Send + 'static {
    type Register: Features;
    /// Up to [`Self::CHUNK`] placements, padded with blanks, which use all diagonals.
    type Chunk: Copy + Send;
    /// A row's queens, by their column in the window.
    type Queens: Send;
    /// The last two rows of up to [`PASS`] tables of a stem.
    type Pass: Send;

    const CHUNK: usize;

    fn chunk(placements: &[u64]) -> Self::Chunk;
    fn queens(row: u32, column_parity: u32) -> Self::Queens;
    fn pass(last_rows: &[[u32; 2]], column_parity: u32) -> Self::Pass;

    /// Adds to `list` the placements that leave their new queen's square open, with that queen.
    fn extend(
        &mut self,
        from: Sources<Self::Chunk>,
        queens: &Self::Queens,
        list: &mut Vec<Self::Chunk>,
    );

    /// Likewise, but keeps the list, transposed, for [`Self::count`].
    fn transpose(&mut self, from: Sources<Self::Chunk>, queens: &Self::Queens);

    /// Adds, for each pair of free columns, the ways to complete the kept placements there.
    fn count(&mut self, endings: Endings, passes: &mut Passes<Self::Pass>);
}

/// What a list is made of: the chunks of its parents, each with the column that its new queen
/// takes.
#[derive(Clone, Copy)]
pub(super) struct Sources<'a, C> {
    pub chunks: &'a [C],
    /// Each is a chunk's number times 32, plus the column of a new queen. The list's own are
    /// followed by [`AHEAD`] more.
    pub with_ahead: &'a [u32],
}

/// How many sources ahead a form may prefetch.
pub(super) const AHEAD: usize = 8;

impl<C: Copy> Sources<'_, C> {
    /// In runs of at most `len`.
    #[inline(always)]
    pub fn runs(self, len: usize) -> impl Iterator<Item = Self> {
        let own = self.with_ahead.len() - AHEAD;
        let run = move |Range { start, end }: Range<usize>| Self {
            with_ahead: &self.with_ahead[start..end + AHEAD],
            ..self
        };
        (0..own).step_by(len).map(move |start| run(start..own.min(start + len)))
    }

    /// Each source's chunk and column, and the address of a later chunk.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (&C, usize, *const C)> {
        self.with_ahead.iter().zip(&self.with_ahead[AHEAD..]).map(|(&source, &later)| {
            let later = self.chunks.as_ptr().wrapping_add(later as usize / 32);
            (&self.chunks[source as usize / 32], source as usize % 32, later)
        })
    }
}

/// The passes of a stem, with a run of totals for each.
pub(super) struct Passes<'a, P> {
    pub passes: &'a [P],
    pub totals: &'a mut [Totals],
    pub cells: usize,
}

/// The rising and the falling diagonal of a square, before they are taken modulo 32. The queens of
/// one board then never share a number without sharing the diagonal, wherever the board lies.
#[inline(always)]
pub(super) fn diagonals(row: u32, column: u32) -> [u32; 2] {
    [(row + column) / 2, (row + 64 - column) / 2]
}

/// A queen's two diagonals, as a placement.
pub(super) fn placement(row: u32, column: u32) -> u64 {
    let [rising, falling] = diagonals(row, column);
    1 << (rising % 32) | 1 << (32 + falling % 32)
}

/// Whether queens in two rows miss each other, if they stand this many inner columns apart.
pub(super) fn are_safe([first, second]: [u32; 2], distance: usize) -> bool {
    2 * distance != first.abs_diff(second) as usize
}

/// Evaluates `$body` for runs of `$words`, in a function of its own for each length `$LEN` of run.
/// The last of the lengths is the longest.
macro_rules! in_runs {
    ($form:ty, $words:expr, [$($len:literal)*], |$run:ident, $LEN:ident| $body:expr) => {{
        let (mut words, most) = ($words, [$($len),*].len());
        while !words.is_empty() {
            let $run;
            ($run, words) = words.split_at(words.len().div_ceil(words.len().div_ceil(most)));
            match $run.len() {
                $($len => {
                    const $LEN: usize = $len;
                    $crate::simd::outline!($form, $body)
                })*
                _ => unreachable!("the lengths run from 1"),
            }
        }
    }};
}
pub(super) use in_runs;
