//! The lock that a run holds on its ledger, and that a folder's record is written under.
//!
//! On Linux it is the lock of `fcntl` that belongs to an open file, which NFS shares between
//! machines. Elsewhere it is `flock`.

use std::fs::{File, TryLockError};

/// Locks a file that is open for writing, until it is closed.
pub(crate) fn try_lock(file: &File) -> Result<(), TryLockError> {
    #[cfg(target_os = "linux")]
    {
        use nix::errno::Errno;
        use nix::fcntl::{FcntlArg, fcntl};
        match fcntl(file, FcntlArg::F_OFD_SETLK(&whole_file())) {
            Ok(_) => Ok(()),
            Err(Errno::EAGAIN | Errno::EACCES) => Err(TryLockError::WouldBlock),
            Err(cause) => Err(TryLockError::Error(cause.into())),
        }
    }
    #[cfg(not(target_os = "linux"))]
    file.try_lock()
}

/// Whether another open file holds the lock.
pub(super) fn is_locked(file: &File) -> bool {
    #[cfg(target_os = "linux")]
    {
        use nix::fcntl::{FcntlArg, fcntl};
        let mut lock = whole_file();
        fcntl(file, FcntlArg::F_OFD_GETLK(&mut lock)).is_ok()
            && i32::from(lock.l_type) != nix::libc::F_UNLCK
    }
    // The test takes a shared lock for a moment, which a writer that is just starting waits for.
    #[cfg(not(target_os = "linux"))]
    matches!(file.try_lock_shared().map(|()| file.unlock()), Err(TryLockError::WouldBlock))
}

#[cfg(target_os = "linux")]
fn whole_file() -> nix::libc::flock {
    use nix::libc::{F_WRLCK, SEEK_SET, flock};
    flock { l_type: F_WRLCK as _, l_whence: SEEK_SET as _, l_start: 0, l_len: 0, l_pid: 0 }
}
