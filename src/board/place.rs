//! Errors that name a line of a board file.

use super::MAX_CONSTRAINED_SIZE as MOST;
use crate::error::{Error, Result};

pub(super) fn at_line(line: usize, cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("line {line}: {cause}"))
}

/// Fails unless the size that a file has on `line` agrees with the one that was given.
pub(super) fn agree(line: usize, found: usize, given: Option<u32>) -> Result<u32> {
    match given {
        _ if found > MOST as usize => {
            Err(at_line(line, format!("the board has size {found}; sizes run from 0 to {MOST}")))
        }
        Some(size) if size as usize != found => {
            Err(at_line(line, format!("the board has size {found}, but size {size} was given")))
        }
        _ => Ok(found as u32),
    }
}
