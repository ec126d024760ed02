//! A color's table: its cells, the rows and columns that it is for, and the cells that must be
//! zero.

pub(crate) mod columns;
pub(crate) mod pattern;
pub(crate) mod quarter;
pub(crate) mod spread;
pub(crate) mod table;
