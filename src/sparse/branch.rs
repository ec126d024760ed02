//! Where to branch, and the units that follow from it, as `docs/ledger.md` defines them.
//!
//! Stored ledgers depend on everything in this file, its constants included.

use std::cmp::Reverse;

use crate::bits::ones;
use crate::board::open::OpenSquares;
use crate::board::square::Square;

/// Among lines with more squares than this, the first is as good as any.
const FEW: u32 = 4;

/// The open squares of the free row or column that has the fewest, in order. There are none if the
/// board is shut or solved.
///
/// Among equals it takes the line whose queens would close the most squares of other tight lines,
/// since its branches end soonest; and among those the first, with rows before columns.
pub(super) fn choices(open: &OpenSquares) -> Vec<Square> {
    let (rows, mut columns) = (open.rows(), [0_u64; 64]);
    for square in open.free_rows().flat_map(|row| open.squares_of(row)) {
        columns[square.column as usize] |= 1 << square.row;
    }
    let n = rows.len();
    let line = |index: usize| if index < n { rows[index] } else { columns[index - n] };
    let square = |index: usize, at: u32| match index.checked_sub(n) {
        None => Square::new(index as u32, at),
        Some(column) => Square::new(at, column as u32),
    };
    let squares = |index: usize| ones(line(index)).map(move |at| square(index, at));
    let sizes: Vec<u32> = (0..2 * n).map(|index| line(index).count_ones()).collect();
    let Some(&fewest) = sizes.iter().filter(|&&size| size > 1).min() else { return Vec::new() };
    let weight = |line: u32| 64_u64.unbounded_shr(sizes[line as usize]).max(1);
    let closed_by = |queen: Square| -> u64 {
        let in_row = |row: u32| {
            let bit = 1_u64 << queen.column;
            let distance = row.abs_diff(queen.row);
            let attacked =
                if distance == 0 { !bit } else { bit | bit << distance | bit >> distance };
            ones(rows[row as usize] & attacked)
                .map(move |column| weight(row) + weight(n as u32 + column))
        };
        open.free_rows().flat_map(in_row).sum()
    };
    let score =
        |index: usize| if fewest <= FEW { squares(index).map(closed_by).product() } else { 0_u64 };
    let best = (0..2 * n)
        .filter(|&index| sizes[index] == fewest)
        .min_by_key(|&index| Reverse(score(index)));
    best.into_iter().flat_map(squares).collect()
}

/// The branches at some depth that are not shut, in order. A solved one stays as it is.
pub(super) struct Branches {
    pub root: OpenSquares,
    /// By depth: each branch's parent at the depth above, and its queen.
    levels: Vec<Vec<(u32, Option<Square>)>>,
}

impl Branches {
    pub fn new(root: OpenSquares) -> Self {
        let levels = vec![Vec::from_iter((!root.is_shut()).then_some((0, None)))];
        Self { root, levels }
    }

    pub fn depth(&self) -> u32 {
        self.levels.len() as u32 - 1
    }

    pub fn len(&self) -> usize {
        self.levels.last().map_or(0, Vec::len)
    }

    pub fn bytes(&self) -> usize {
        self.levels.iter().map(|level| size_of_val(&level[..])).sum()
    }

    pub fn get(&self, mut branch: usize) -> OpenSquares {
        let queens = self.levels.iter().rev().filter_map(|level| {
            let (parent, queen) = level[branch];
            branch = parent as usize;
            queen
        });
        self.root.with_queens(queens)
    }

    /// Goes one level deeper, unless `allow` fails. That is told how many branches there are so
    /// far.
    pub fn deepen<E>(&mut self, allow: impl Fn(usize) -> Result<(), E>) -> Result<(), E> {
        let mut deeper = Vec::new();
        for parent in 0..self.len() {
            let open = self.get(parent);
            let choices = choices(&open);
            if choices.is_empty() {
                deeper.push((parent as u32, None));
            }
            let alive = choices.into_iter().filter(|&queen| !open.with_queens([queen]).is_shut());
            deeper.extend(alive.map(|queen| (parent as u32, Some(queen))));
            allow(deeper.len())?;
        }
        self.levels.push(deeper);
        Ok(())
    }
}
