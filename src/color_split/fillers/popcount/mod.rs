//! Fills the tables of many laps at once, by popcount. The join and the search pay for every match;
//! this counts the last two queens of a vector of placements, in eight tables, with a few instructions.
//!
//! A block is some laps of one strip. It runs in rounds, and all workers share each round's pieces.

mod block;
mod cost;
mod cover;
mod form;
mod guard;
#[cfg(target_arch = "x86_64")]
mod lines;
mod lists;
mod piece;
mod rounds;
#[cfg(test)]
pub(crate) mod sabotage;
mod sample;
mod sizing;
mod store;
mod vectors;
mod window;

pub(crate) use self::block::{Buffers, Geometry};
pub(crate) use self::cost::BlockSize;
pub(crate) use self::sample::sample;
pub(crate) use self::sizing::{Limits, Supply};
pub(crate) use self::store::Store;
