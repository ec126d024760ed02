//! Tests of the real binary. They share one crate, because each crate takes seconds to build.

#![cfg(feature = "cli")]

mod batch;
mod board_file;
mod check;
mod count;
#[path = "../common/counts.rs"]
mod counts;
mod evidence;
mod family;
mod fixtures;
mod gpu;
mod ledger;
mod ledger_damage;
mod list;
#[path = "../common/lock.rs"]
mod lock;
mod parsers;
mod planning;
mod questions;
mod queue;
mod random;
mod scale;
mod sequences;
mod shell;
mod sparse;
mod verdicts;
