//! A board with placed queens or blocked squares: every row is what and where it is.

use super::{Kind, Side};
use crate::bits::all;
use crate::board::open::OpenSquares;
use crate::color_split::numbering::symmetry::Rows;
use crate::color_split::recount::Keys;
use crate::color_split::tables::columns::{ColumnSets, Group, width};
use crate::color_split::tables::pattern::Pattern;
use crate::color_split::tables::quarter::Quarter;

pub(crate) struct Constrained(pub OpenSquares);

impl Kind for Constrained {
    fn pattern(&self, rows: u32) -> Pattern {
        Pattern::fixed(rows.into())
    }

    fn moves(&self, pattern: Pattern) -> Box<dyn Iterator<Item = u64>> {
        Box::new(std::iter::once(pattern.rows()))
    }

    fn open_row(&self, row: u32) -> u32 {
        self.0.row(row)
    }

    fn even_rows(&self, set: u16) -> Vec<u32> {
        vec![set.into()]
    }

    fn reflected(&self, _parity: usize, _set: u16) -> Option<u16> {
        None
    }

    /// A group that none of the strip's even rows can fill is zero in every unit.
    fn side(&self, side: Side, groups: &mut dyn Iterator<Item = Group>) -> ColumnSets {
        // In even rows, these columns have the color of their own parity.
        let (n, color) = (self.0.size(), side.parity);
        let reachable = |&dark: &u16| {
            let even = [dark.into(), u32::from(dark) ^ all(width(n, 0))][color];
            let rows = Rows { even, odd: 0 }.as_set().into();
            Quarter::new(n, rows, side.parity as u32, |row| self.0.row(row)).reachable()
        };
        let reachable: Vec<Vec<bool>> = side.evens.iter().map(reachable).collect();
        ColumnSets::new(groups.filter(|group| {
            reachable.iter().any(|reached| reached[usize::from(group.sets[color])])
        }))
    }

    fn has_few_strips(&self) -> bool {
        false
    }

    fn chain(&self) -> u64 {
        1
    }

    fn has_laps(&self) -> bool {
        false
    }

    fn columns_slide(&self) -> bool {
        false
    }

    fn keys(&self) -> Option<&Keys> {
        None
    }
}
