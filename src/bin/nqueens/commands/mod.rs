//! A file or folder for each subcommand. `jobs` is what those on ledgers share.

pub mod audit;
pub mod check;
pub mod count;
pub mod estimate;
mod jobs;
pub mod list;
pub mod merge;
pub mod scale;
pub mod self_test;
pub mod status;
