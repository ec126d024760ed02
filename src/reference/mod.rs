//! Plain scalar counts, written to be read. They share no code with the fast paths, and tests and
//! audits hold those to them. Random draws pick their solutions out of the same searches.
//!
//! A board is a slice with the open columns of each row as a bit mask.

pub(crate) mod backtrack;
#[cfg(test)]
pub(crate) mod color_split;
pub(crate) mod picks;
pub(crate) mod sparse;
