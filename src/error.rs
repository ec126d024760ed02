//! What can go wrong.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, io};

use bytesize::ByteSize;

use crate::system::rounded_up;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A size, option, board or ledger that cannot be used. The text names the cause.
    #[error("{0}")]
    Invalid(String),

    /// Another process is writing this ledger. Trying again later may work.
    #[error("{}: another process is writing this ledger", .0.display())]
    LedgerLocked(PathBuf),

    /// This file was named as input, but does not exist.
    #[error("{}: No such file or directory", .0.display())]
    FileNotFound(PathBuf),

    /// Something in a folder that cannot be read. The folder's other work is sound.
    #[error("{cause}")]
    #[non_exhaustive]
    Unreadable {
        /// The board that it is about, if that is known, as a ledger's header names it.
        board: Option<String>,
        /// Why.
        cause: Box<Error>,
    },

    /// This CPU cannot run the kernel of this name.
    #[error("this CPU cannot run the {0} kernel; choose auto")]
    UnsupportedKernel(&'static str),

    /// A GPU was asked for, and there is none to use. The text names the likely causes.
    #[error("{0}")]
    NoGpu(String),

    /// The GPU stopped working. What had been finished is sound, and is saved if there is a ledger.
    #[error("{0}")]
    GpuFailed(String),

    /// The work does not fit in the memory allowed, even in its smallest pieces.
    #[error("this needs about {} of memory, but {} is available{}",
        rounded_up(*needed),
        ByteSize(*available),
        limit.map_or(String::new(), |limit| format!(" under `{limit}`"))
    )]
    #[non_exhaustive]
    Memory {
        /// Bytes needed.
        needed: u64,
        /// Bytes allowed.
        available: u64,
        /// The limit of the process that allows no more, such as `ulimit -v`, if it is one.
        limit: Option<&'static str>,
    },

    /// An estimate's budget is too short for a usable sample.
    #[error("the budget is too small; it needs about {}s", needed.as_secs() + 1)]
    #[non_exhaustive]
    Budget {
        /// About how long it needs.
        needed: Duration,
    },

    /// The run was cancelled, or reached its time limit, before it had an answer.
    #[error("stopped before the end")]
    Stopped,

    /// One of several boards reached the time limit that each has. The others go on.
    #[error("not finished within the time limit for each board")]
    TimedOut,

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
    pub(crate) fn cannot_open(path: &Path, cause: &io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::NotFound => Self::FileNotFound(path.to_owned()),
            _ => Self::in_file(path, cause),
        }
    }

    pub(crate) fn invalid(cause: impl Into<String>) -> Self {
        Self::Invalid(cause.into())
    }

    pub(crate) fn io(context: impl Into<String>, source: io::Error) -> Self {
        Self::Io { context: context.into(), source }
    }

    /// A file that was named as input but cannot serve as one.
    pub(crate) fn in_file(path: &Path, cause: impl fmt::Display) -> Self {
        Self::Invalid(format!("{}: {cause}", path.display()))
    }
}
