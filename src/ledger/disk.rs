//! Writing what must outlast a power cut, on file systems that may be full or may not sync.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::error::Error;

/// A full disk is a failure. Any other cause is a bad choice of path.
pub fn cannot_create(path: &Path, cause: io::Error) -> Error {
    let context = format!("cannot write {}", path.display());
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Error::io(context, cause),
        _ => Error::Invalid(format!("{context}: {cause}")),
    }
}

/// A file system that cannot sync gets only a warning.
pub fn sync_data(file: &File, path: &Path, warn: &dyn Fn(&str)) -> io::Result<()> {
    match file.sync_data().or_else(|cause| plain_sync(file, cause)) {
        Err(cause) if cannot_sync(&cause) => {
            warn(&format!(
                "cannot sync {} ({cause}); a power cut may lose the latest work",
                path.display()
            ));
            Ok(())
        }
        synced => synced,
    }
}

/// On macOS, the standard library syncs with `F_FULLFSYNC`. SMB refuses that, but honours `fsync`.
fn plain_sync(_file: &File, cause: io::Error) -> io::Result<()> {
    #[cfg(unix)]
    if cannot_sync(&cause) {
        return Ok(rustix::fs::fsync(_file)?);
    }
    Err(cause)
}

/// Makes a new name last. Not every system can sync a folder.
pub fn sync_folder_of(path: &Path) {
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(".".as_ref());
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// Whether a sync failed only because the file system has none.
fn cannot_sync(cause: &io::Error) -> bool {
    #[cfg(unix)]
    if let Some(number) = rustix::io::Errno::from_io_error(cause) {
        use rustix::io::Errno;
        return [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOSYS, Errno::INVAL, Errno::NOTTY]
            .contains(&number);
    }
    cause.kind() == io::ErrorKind::Unsupported
}
