//! One piece of a round: from its outer shape to the totals of all tables.
//!
//! ```text
//! list the placements of the outer quarter
//! for each stem:
//!     add its inner rows one by one, with a list for each set of inner columns
//!     for each of the last lists: count the ways to add two more rows
//! ```

use bytemuck::zeroed_box;

use super::cover::{PASS, Stem};
use super::lists::{Level, Pile, Queens, placement};
use super::pairs::{self, Pass, Passes, Shut, Totals, Word, transpose};
use super::window::{Piece, Window};
use crate::bits::ones;
use crate::engine::stop::{Stop, Stopped};
use crate::simd::{Isa, Line, LineRoutine, outline};

/// A round's stems, ready to run.
pub(super) struct Stems {
    even_rows: Vec<u32>,
    /// By odd row.
    queens: Vec<Queens>,
    /// Each stem's rows, and its passes.
    stems: Vec<(Vec<u32>, std::ops::Range<usize>)>,
    passes: Vec<Pass>,
    /// By pass and lane: the odd rows of its table, or none.
    pub tables: Vec<u64>,
}

impl Stems {
    pub fn new(even_rows: u64, column_parity: u32, cover: Vec<Stem>) -> Self {
        let (mut stems, mut passes, mut tables) = (Vec::new(), Vec::new(), Vec::new());
        for stem in cover {
            let (first, rows) =
                (passes.len(), stem.rows.iter().fold(0, |rows, row| rows | 1 << row));
            for some in stem.tables.chunks(PASS) {
                passes.push(Pass::new(some.iter().map(|table| table ^ rows), column_parity));
                tables.extend(some);
                tables.resize(PASS * passes.len(), 0);
            }
            stems.push((stem.rows, first..passes.len()));
        }
        // Central rows attack the most, so they go first.
        let middle = even_rows.trailing_zeros() + even_rows.ilog2();
        let mut even_rows: Vec<u32> = ones(even_rows).collect();
        even_rows.sort_by_key(|row| (2 * row).abs_diff(middle));
        let queens = (0..32).map(|row| Queens::new(2 * row + 1, column_parity)).collect();
        Self { even_rows, queens, stems, passes, tables }
    }
}

/// A worker's buffers.
#[derive(Default)]
pub(crate) struct Buffers {
    outer: Vec<u64>,
    levels: Vec<Level>,
    words: Vec<Word>,
    fixed: Option<(Box<Pile>, Box<Shut>)>,
    /// The result, by pass and cell.
    pub(super) totals: Vec<Totals>,
}

impl Buffers {
    /// Takes the outer placements in parts of at most `longest`.
    pub(super) fn fill(
        &mut self,
        isa: Isa,
        stems: &Stems,
        piece: &Piece,
        window: &Window,
        longest: usize,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        struct Fill;
        impl LineRoutine for Fill {
            type Function = fn(&mut Buffers, &Stems, &Window, &Stop) -> Result<(), Stopped>;

            fn with<L: Line>() -> Self::Function {
                Buffers::add::<L>
            }
        }

        self.totals.clear();
        self.totals.resize(stems.passes.len() * window.cells.len(), [0; PASS]);
        self.levels.resize_with(window.levels.len().max(self.levels.len()), Level::default);
        let mut outer = std::mem::take(&mut self.outer);
        let squares =
            |&row: &u32| piece.outer_columns.iter().map(|&column| placement(row, column)).collect();
        outer.clear();
        place(
            &Vec::from_iter(stems.even_rows.iter().map(squares)),
            (1 << piece.outer_columns.len()) - 1,
            0,
            &mut outer,
        );
        let parts = outer.len().div_ceil(longest);
        for part in 0..parts {
            self.levels[0]
                .set(&outer[outer.len() * part / parts..outer.len() * (part + 1) / parts]);
            isa.compile_lines::<Fill>()(self, stems, window, stop)?;
        }
        self.outer = outer;
        Ok(())
    }

    /// Adds to the totals all that comes of the placements in the first level.
    fn add<L: Line>(&mut self, stems: &Stems, window: &Window, stop: &Stop) -> Result<(), Stopped> {
        let Self { levels, words, fixed, totals, .. } = self;
        let (pile, shut) = fixed.get_or_insert_with(|| (zeroed_box(), zeroed_box()));
        let (last, cells, mut placed) = (window.levels.len() - 1, window.cells.len(), &[][..]);
        outline!(L, levels[0].link(&window.levels[0], 1));
        // Stems that differ only in their last row go together, while their parents are in the cache.
        for siblings in stems.stems.chunk_by(|a, b| a.0[..last] == b.0[..last]) {
            let rows = &siblings[0].0[..last];
            let kept = rows.iter().zip(placed).take_while(|(row, placed)| row == placed).count();
            for depth in kept..last {
                let ([from, to], queens) = (
                    levels.get_disjoint_mut([depth, depth + 1]).expect("two levels"),
                    &stems.queens[rows[depth] as usize / 2],
                );
                to.clear();
                outline!(
                    L,
                    for child in 0..from.children() {
                        from.extend::<L>(
                            child,
                            queens,
                            pile,
                            #[inline(always)]
                            |chunk, _| to.push(chunk),
                        );
                        to.end_list();
                    }
                );
                outline!(L, to.link(&window.levels[depth + 1], depth + 2));
                stop.check()?;
            }
            placed = rows;

            for child in 0..levels[last].children() {
                for (rows, passes) in siblings {
                    let queens = &stems.queens[rows[last] as usize / 2];
                    words.clear();
                    outline!(
                        L,
                        levels[last].extend::<L>(
                            child,
                            queens,
                            pile,
                            #[inline(always)]
                            |chunk, len| {
                                words.extend(transpose::<L>(&chunk));
                                words.truncate(words.len() - usize::from(len <= 32));
                            }
                        )
                    );
                    let totals = &mut totals[passes.start * cells..];
                    let passes =
                        &mut Passes { passes: &stems.passes[passes.clone()], totals, cells };
                    pairs::count::<L>(words, window.endings(child), shut, passes);
                }
                stop.check()?;
            }
        }
        Ok(())
    }
}

/// Lists the ways to give each row one of the free `columns`. A row is its queen in each column.
fn place(rows: &[Vec<u64>], columns: u32, used: u64, out: &mut Vec<u64>) {
    let Some((queens, later)) = rows.split_first() else { return out.push(used) };
    for column in ones(columns).filter(|&column| queens[column as usize] & used == 0) {
        place(later, columns ^ 1 << column, used | queens[column as usize], out);
    }
}
