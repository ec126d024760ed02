//! All that differs between an empty board and a constrained one, once the units are numbered.

pub(crate) mod constrained;
pub(crate) mod empty;

use super::recount::Keys;
use super::tables::columns::{ColumnSets, Group};
use super::tables::pattern::Pattern;

/// One side of a strip's tables, as it is asked for.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    /// The strip's sets of dark even rows.
    pub evens: &'a [u16],
    pub crowded: usize,
    /// Of the columns.
    pub parity: usize,
}

pub(crate) trait Kind: Send + Sync {
    /// The pattern of one color's rows.
    fn pattern(&self, rows: u32) -> Pattern;

    /// The places, as in [`Pattern::rows`], at which a pattern has the same table.
    fn moves(&self, pattern: Pattern) -> Box<dyn Iterator<Item = u64>>;

    /// The open columns of a row of a pattern.
    fn open_row(&self, row: u32) -> u32;

    /// The sets of even rows that units make of one that a strip names.
    fn even_rows(&self, set: u16) -> Vec<u32>;

    /// The set whose row of a table is the reverse of this one's, if there is one.
    fn reflected(&self, parity: usize, set: u16) -> Option<u16>;

    /// Those of `groups` whose cells are needed, with their weights.
    fn side(&self, side: Side, groups: &mut dyn Iterator<Item = Group>) -> ColumnSets;

    /// Whether there are so few strips that planning can find the sides of all.
    fn has_few_strips(&self) -> bool;

    /// How many consecutive units pass tables on to each other, as a rule.
    fn chain(&self) -> u64;

    /// Whether its units come in laps, which can be run in blocks.
    fn has_laps(&self) -> bool;

    /// Whether a cell keeps its count when all its columns slide.
    fn columns_slide(&self) -> bool;

    /// What an audit weights cells by.
    fn keys(&self) -> Option<&Keys>;
}
