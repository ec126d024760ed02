//! File systems that cannot sync.

use std::io;

/// Whether a sync failed only because the file system has none, as with macOS on SMB.
pub fn cannot_sync(cause: &io::Error) -> bool {
    #[cfg(unix)]
    if let Some(number) = rustix::io::Errno::from_io_error(cause) {
        use rustix::io::Errno;
        return [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOSYS, Errno::INVAL, Errno::NOTTY]
            .contains(&number);
    }
    cause.kind() == io::ErrorKind::Unsupported
}
