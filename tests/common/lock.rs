//! Stands in for another process that is writing a file.

use std::fs::File;
use std::path::Path;

/// Holds the lock that a run takes, until it is dropped.
pub fn held(path: &Path) -> File {
    let file = File::options().append(true).open(path).unwrap();
    #[cfg(target_os = "linux")]
    {
        use nix::libc::{F_WRLCK, flock};
        let all = flock { l_type: F_WRLCK as _, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };
        nix::fcntl::fcntl(&file, nix::fcntl::FcntlArg::F_OFD_SETLK(&all)).unwrap();
    }
    #[cfg(not(target_os = "linux"))]
    file.lock().unwrap();
    file
}
