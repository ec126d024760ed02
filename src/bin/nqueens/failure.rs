//! The ways a command can end early, and their exit codes.

use std::io;

use nqueens::Error;

pub type Fallible<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The reader has all that it wants.
    ClosedPipe,
    Failed(String),
    BadInput(String),
    Unfinished(String),
}

impl Failure {
    pub fn on_stdout(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Failed(format!("cannot write to stdout: {cause}")),
        }
    }

    /// Converts an error, and gives a stopped run this message.
    pub fn if_stopped(message: impl Into<String>) -> impl FnOnce(Error) -> Self {
        |error| {
            if matches!(error, Error::Stopped) {
                Self::Unfinished(message.into())
            } else {
                error.into()
            }
        }
    }

    /// With the name of what it is about in front.
    pub fn about(mut self, name: &str) -> Self {
        if let Self::Failed(text) | Self::BadInput(text) | Self::Unfinished(text) = &mut self {
            *text = format!("{name}: {text}");
        }
        self
    }

    pub fn cause(&self) -> &str {
        match self {
            Self::ClosedPipe => "the output was closed",
            Self::Failed(cause) | Self::BadInput(cause) | Self::Unfinished(cause) => cause,
        }
    }

    /// Of several failures, the one with the highest gives the exit code. So a closed pipe hides no
    /// verdict.
    pub fn gravity(&self) -> u8 {
        match self {
            Self::ClosedPipe => 0,
            Self::Unfinished(_) => 1,
            Self::BadInput(_) => 2,
            Self::Failed(_) => 3,
        }
    }

    /// The exit code, and the line for stderr.
    pub fn explain(&self) -> (u8, Option<String>) {
        match self {
            Self::ClosedPipe => (0, None),
            Self::Failed(cause) => (1, Some(format!("error: {cause}"))),
            Self::BadInput(cause) => (2, Some(format!("error: {cause}"))),
            Self::Unfinished(state) => (3, Some(format!("unfinished: {state}"))),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match &error {
            Error::Stopped | Error::TimedOut => Self::Unfinished(error.to_string()),
            Error::Io { source, .. } if source.kind() == io::ErrorKind::BrokenPipe => {
                Self::ClosedPipe
            }
            Error::Io { .. } | Error::Mismatch(_) | Error::GpuFailed(_) => {
                Self::Failed(error.to_string())
            }
            _ => Self::BadInput(error.to_string()),
        }
    }
}

pub fn bad_input<T>(cause: impl Into<String>) -> Fallible<T> {
    Err(Failure::BadInput(cause.into()))
}
