//! What must outlast a power cut, on file systems that may not sync.

use std::fs::File;
use std::io;
use std::path::Path;

/// Makes a new name last. Not every system can sync a folder.
pub fn sync_folder_of(path: &Path) {
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(".".as_ref());
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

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
