//! One piece of a round: from its outer shape to the totals of all tables.
//!
//! ```text
//! list the placements of the outer quarter
//! for each stem:
//!     add its inner rows one by one, with a list for each set of inner columns
//!     for each of the last lists: count the ways to add two more rows
//! ```

use std::array::from_fn;
use std::ops::Range;

use super::cover::{PASS, PASS_ROWS, Stem};
use super::form::{Form, Passes, Totals, placement};
use super::lists::Level;
use super::pieces::Piece;
use super::vectors::Vectors;
use super::window::Window;
use crate::bits::ones;
use crate::engine::stop::{Stop, Stopped};
use crate::simd::{Isa, outline, reserve_in_huge_pages, vectorised};

/// A round's stems, ready to run.
pub(super) struct Stems {
    outer_rows: Vec<u32>,
    pub column_parity: u32,
    /// Each stem's rows, and its passes.
    pub stems: Vec<(Vec<u32>, Range<usize>)>,
    /// By pass: the last two rows of its tables.
    pub passes: Vec<Vec<[u32; 2]>>,
    /// By pass and place in it: the inner rows of its table, or none.
    pub tables: Vec<u64>,
}

impl Stems {
    pub fn new(outer_rows: u64, column_parity: u32, cover: Vec<Stem>) -> Self {
        let (mut stems, mut passes, mut tables) = (Vec::new(), Vec::new(), Vec::new());
        for mut stem in cover {
            let first = passes.len();
            let rows = stem.rows.iter().fold(0, |rows, row| rows | 1 << row);
            let last_rows = |table: &u64| [(table ^ rows).trailing_zeros(), (table ^ rows).ilog2()];
            stem.tables.sort_unstable_by_key(last_rows);
            while let Some([top, _]) = stem.tables.first().map(last_rows) {
                let is_near = |table: &mut u64| last_rows(table)[1] < top + PASS_ROWS;
                let some = Vec::from_iter(stem.tables.extract_if(.., is_near).take(PASS));
                passes.push(some.iter().map(last_rows).collect());
                tables.extend(some);
                tables.resize(PASS * passes.len(), 0);
            }
            stems.push((stem.rows, first..passes.len()));
        }
        // Central rows attack the most, so they go first.
        let middle = outer_rows.trailing_zeros() + outer_rows.ilog2();
        let mut outer_rows: Vec<u32> = ones(outer_rows).collect();
        outer_rows.sort_by_key(|row| (2 * row).abs_diff(middle));
        Self { outer_rows, column_parity, stems, passes, tables }
    }

    /// Makes `totals` a zero for each pass and cell.
    pub fn zero_totals(&self, window: &Window, totals: &mut Vec<Totals>) {
        let len = self.passes.len() * window.cells.len();
        totals.clear();
        reserve_in_huge_pages(totals, len);
        totals.resize(len, [0; PASS]);
    }

    pub fn outer_placements(&self, piece: &Piece) -> Vec<u64> {
        let squares =
            |&row: &u32| piece.outer_columns.iter().map(|&column| placement(row, column)).collect();
        let rows = Vec::from_iter(self.outer_rows.iter().map(squares));
        let mut placements = Vec::new();
        place(&rows, (1 << piece.outer_columns.len()) - 1, 0, &mut placements);
        placements
    }
}

/// Lists the ways to give each row one of the free `columns`. A row is its queen in each column.
fn place(rows: &[Vec<u64>], columns: u32, used: u64, out: &mut Vec<u64>) {
    let Some((queens, later)) = rows.split_first() else { return out.push(used) };
    for column in ones(columns).filter(|&column| queens[column as usize] & used == 0) {
        place(later, columns ^ 1 << column, used | queens[column as usize], out);
    }
}

/// A piece to fill.
#[derive(Clone, Copy)]
pub(super) struct Filling<'a> {
    pub stems: &'a Stems,
    pub piece: &'a Piece,
    pub window: &'a Window,
    /// The most outer placements to take at once.
    pub part: usize,
    /// A unit of its block, for a finding to name.
    pub unit: u64,
}

/// A worker's lists, in the form that suits its kernel, or on a card.
pub(super) trait Lists: Send {
    /// The piece's totals are by pass and cell.
    fn fill(
        &mut self,
        filling: Filling,
        totals: &mut Vec<Totals>,
        stop: &Stop,
    ) -> Result<(), Stopped>;
}

pub(super) fn lists(isa: Isa) -> Box<dyn Lists> {
    #[cfg(target_arch = "x86_64")]
    if let Isa::Avx512(_, Some(vbmi2)) = isa {
        return Levels::boxed(super::planes::Planes::new(vbmi2));
    }
    vectorised!(isa, |vector| Levels::boxed(Vectors::new(vector)))
}

struct Levels<F: Form> {
    form: F,
    levels: Vec<Level<F>>,
    /// By parity of the columns, and inner row.
    queens: [Vec<F::Queens>; 2],
}

impl<F: Form> Lists for Levels<F> {
    fn fill(
        &mut self,
        filling: Filling,
        totals: &mut Vec<Totals>,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let Filling { stems, piece, window, part, .. } = filling;
        stems.zero_totals(window, totals);
        self.levels.resize_with(window.levels.len().max(self.levels.len()), Level::new);
        let passes = stems.passes.iter().map(|rows| F::pass(rows, stems.column_parity));
        let passes = Vec::from_iter(passes);
        let outer = stems.outer_placements(piece);
        let parts = outer.len().div_ceil(part);
        (0..parts).try_for_each(|i| {
            self.levels[0].set(&outer[outer.len() * i / parts..outer.len() * (i + 1) / parts]);
            self.add(stems, &passes, window, totals, stop)
        })
    }
}

impl<F: Form> Levels<F> {
    fn boxed(form: F) -> Box<dyn Lists> {
        let queens = |parity| (0..32).map(|row| F::queens(2 * row + 1, parity as u32)).collect();
        Box::new(Self { form, levels: Vec::new(), queens: from_fn(queens) })
    }

    /// Adds to the totals all that comes of the placements in the first level.
    fn add(
        &mut self,
        stems: &Stems,
        passes: &[F::Pass],
        window: &Window,
        totals: &mut [Totals],
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let Self { form, levels, queens } = self;
        let queens = |row: u32| &queens[stems.column_parity as usize][row as usize / 2];
        let last = window.levels.len() - 1;
        let cells = window.cells.len();
        let mut placed = &[][..];
        outline!(F::Register, levels[0].link(&window.levels[0], 1));
        // Stems that differ only in their last row go together, while their parents are in the
        // cache.
        for siblings in stems.stems.chunk_by(|a, b| a.0[..last] == b.0[..last]) {
            let rows = &siblings[0].0[..last];
            let kept = rows.iter().zip(placed).take_while(|(row, placed)| row == placed).count();
            for depth in kept..last {
                let [from, to] = levels.get_disjoint_mut([depth, depth + 1]).expect("two levels");
                outline!(F::Register, to.grow(from, queens(rows[depth]), form));
                outline!(F::Register, to.link(&window.levels[depth + 1], depth + 2));
                stop.check()?;
            }
            placed = rows;

            for child in 0..levels[last].children() {
                for (rows, own) in siblings {
                    outline!(
                        F::Register,
                        form.transpose(levels[last].sources(child), queens(rows[last]))
                    );
                    let passes = &passes[own.clone()];
                    let totals = &mut totals[own.start * cells..];
                    form.count(window.endings(child), &mut Passes { passes, totals, cells });
                }
                stop.check()?;
            }
        }
        Ok(())
    }
}
