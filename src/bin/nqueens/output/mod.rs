//! All that is written: results to stdout, progress and notes to stderr, and files.

pub mod answers;
pub mod checks;
pub mod console;
pub mod file;
pub mod gpu;
pub mod json;
mod permissions;
pub mod progress;
pub mod report;
pub mod saving;
