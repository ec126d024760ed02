//! Options that several subcommands share.

pub mod board;
pub mod boards;
pub mod family;
pub mod run;
pub mod values;
