//! What can go wrong.

use std::path::Path;
use std::{fmt, io};

use bytesize::ByteSize;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no answer.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A size, option, board or ledger that cannot be used. The text names the cause.
    Invalid(String),

    /// The work does not fit in the memory allowed, even in its smallest pieces.
    #[non_exhaustive]
    Memory {
        /// Bytes needed.
        needed: u64,
        /// Bytes allowed.
        available: u64,
    },

    /// An estimate's budget is too short for a usable sample.
    #[non_exhaustive]
    Budget {
        /// The time allowed.
        given: std::time::Duration,
        /// About how long it needs.
        needed: std::time::Duration,
    },

    /// The run was cancelled, or reached its time limit, before it had an answer.
    Stopped,

    /// Two results that must be equal differ, so neither can be trusted.
    Mismatch(String),

    /// The system refused a read, a write or a thread.
    #[non_exhaustive]
    Io {
        /// What was being done.
        context: String,
        /// The system's reason.
        source: io::Error,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(cause) | Self::Mismatch(cause) => f.write_str(cause),
            Self::Memory { needed, available } => write!(
                f,
                "this needs about {} of memory, but {} is available",
                crate::system::rounded_up(*needed),
                ByteSize(*available)
            ),
            Self::Budget { given, needed } => write!(
                f,
                "a budget of {} is too small; it needs about {}s",
                humantime::format_duration(*given),
                needed.as_secs() + 1
            ),
            Self::Stopped => f.write_str("stopped before the end"),
            Self::Io { context, source } => write!(f, "{context}: {source}"),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        if let Self::Io { source, .. } = self { Some(source) } else { None }
    }
}

/// What kind of [`Error`] it is. It tells apart some causes that share [`Error::Invalid`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Another process is writing the ledger. Trying again later may work.
    LedgerLocked,
    /// A file that was named as input does not exist.
    FileNotFound,
    /// This CPU cannot run the chosen kernel.
    UnsupportedKernel,
    /// Any other [`Error::Invalid`].
    Invalid,
    /// [`Error::Memory`].
    Memory,
    /// [`Error::Stopped`].
    Stopped,
    /// [`Error::Mismatch`].
    Mismatch,
    /// [`Error::Io`].
    Io,
}

// Callers match on `Invalid(String)`, so it can hold nothing but its text. These endings are the
// record of its kind: one constant both writes and recognises each.
const LOCKED: &str = ": another process is writing this ledger";
const NOT_FOUND: &str = ": No such file or directory";
const UNSUPPORTED: &str = " kernel; choose auto";

impl Error {
    /// The kind of this error.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Invalid(text) if text.ends_with(LOCKED) => ErrorKind::LedgerLocked,
            Self::Invalid(text) if text.ends_with(NOT_FOUND) => ErrorKind::FileNotFound,
            Self::Invalid(text) if text.ends_with(UNSUPPORTED) => ErrorKind::UnsupportedKernel,
            Self::Invalid(_) | Self::Budget { .. } => ErrorKind::Invalid,
            Self::Memory { .. } => ErrorKind::Memory,
            Self::Stopped => ErrorKind::Stopped,
            Self::Mismatch(_) => ErrorKind::Mismatch,
            Self::Io { .. } => ErrorKind::Io,
        }
    }

    pub(crate) fn locked(path: &Path) -> Self {
        Self::Invalid(format!("{}{LOCKED}", path.display()))
    }

    pub(crate) fn cannot_open(path: &Path, cause: &io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::NotFound => Self::Invalid(format!("{}{NOT_FOUND}", path.display())),
            _ => Self::in_file(path, cause),
        }
    }

    pub(crate) fn unsupported_kernel(kernel: impl fmt::Display) -> Self {
        Self::Invalid(format!("this CPU cannot run the {kernel}{UNSUPPORTED}"))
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
