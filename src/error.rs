//! What can go wrong.

use std::io;
use std::path::Path;

use bytesize::ByteSize;

use crate::stop::Stopped;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A size, option, board or ledger that cannot be used. The text names the cause.
    #[error("{0}")]
    Invalid(String),

    /// The work does not fit in the memory allowed, even in its smallest pieces.
    #[error(
        "this needs about {} of memory, but {} is available",
        ByteSize(*needed), ByteSize(*available)
    )]
    #[non_exhaustive]
    Memory {
        /// Bytes needed.
        needed: u64,
        /// Bytes allowed.
        available: u64,
    },

    /// The run was cancelled, or reached its time limit, before it had an answer.
    #[error("stopped before the end")]
    Stopped,

    /// Two results that must be equal differ, so neither can be trusted.
    #[error("{0}")]
    Mismatch(String),

    /// The system refused a read, a write or a thread.
    #[error("{context}: {source}")]
    #[non_exhaustive]
    Io {
        /// What was being done.
        context: String,
        /// The system's reason.
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn invalid(cause: impl Into<String>) -> Self {
        Self::Invalid(cause.into())
    }

    pub(crate) fn io(context: impl Into<String>, source: io::Error) -> Self {
        Self::Io { context: context.into(), source }
    }

    /// A file that was named as input but cannot serve as one.
    pub(crate) fn in_file(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::Invalid(format!("{}: {cause}", path.display()))
    }
}

impl From<Stopped> for Error {
    fn from(_: Stopped) -> Self {
        Self::Stopped
    }
}
