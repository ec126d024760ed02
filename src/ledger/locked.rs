//! A run's hold on its own ledger.

use std::fs::{File, Metadata, TryLockError};
use std::io::{self, Seek};
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::disk::{cannot_create, sync_folder_of};
use super::files::refuse_special_file;
use super::format::Header;
use super::lock::try_lock;
use crate::error::{Error, Result};

const LOCK_TRIES: u32 = 6;
const LOCK_RETRY: Duration = Duration::from_millis(10);

/// A ledger file that no other process is writing.
pub(crate) struct Locked {
    pub path: PathBuf,
    pub file: File,
}

impl Locked {
    /// Locks the file, if there is one. It writes nothing.
    pub fn open(path: &Path, warn: &dyn Fn(&str)) -> Result<Option<Self>> {
        refuse_special_file(path)?;
        match File::options().read(true).append(true).open(path) {
            Ok(file) => Self::lock(path, file, warn).map(Some),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::in_file(path, cause)),
        }
    }

    pub fn create(path: &Path, warn: &dyn Fn(&str)) -> Result<Self> {
        let file = File::options().append(true).create(true).open(path);
        let locked = Self::lock(path, file.map_err(|cause| cannot_create(path, cause))?, warn)?;
        if locked.file.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            return Err(Error::in_file(path, "another process has just written this ledger"));
        }
        sync_folder_of(path);
        Ok(locked)
    }

    /// A file that ends within its header holds no work, and can start again. But if it names
    /// another board, it was probably given by mistake.
    pub fn allow(&self, header: &Header) -> Result<()> {
        let read = |mut file: &File| file.rewind().and_then(|()| io::read_to_string(file));
        let text = read(&self.file).map_err(|cause| Error::in_file(&self.path, cause))?;
        let board =
            text.trim_end_matches('\0').split_inclusive(" algorithm=").next().unwrap_or_default();
        let cause =
            "this holds the start of another job's header; delete it if that job is not wanted";
        if header.line().starts_with(board) {
            Ok(())
        } else {
            Err(Error::in_file(&self.path, cause))
        }
    }

    /// Fails if the path no longer names this file, or if that is not `len` bytes long.
    pub(super) fn verify(&self, len: u64) -> io::Result<()> {
        let (own, named) = (self.file.metadata()?, self.path.metadata());
        #[cfg(unix)]
        let identity = |file: &Metadata| (MetadataExt::dev(file), MetadataExt::ino(file));
        #[cfg(not(unix))]
        let identity = |file: &Metadata| file.len();
        match named {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                Err(io::Error::other("it was removed or renamed during the run"))
            }
            Ok(named) if identity(&named) != identity(&own) || own.len() != len => {
                Err(io::Error::other("it was replaced or changed during the run"))
            }
            named => named.map(drop),
        }
    }

    fn lock(path: &Path, file: File, warn: &dyn Fn(&str)) -> Result<Self> {
        // Where the lock is `flock`, a reader takes it for a moment, to learn whether a run holds it.
        for tries in 0..LOCK_TRIES {
            std::thread::sleep(LOCK_RETRY * tries);
            match try_lock(&file) {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => continue,
                // Some cluster file systems have no locks.
                Err(TryLockError::Error(cause)) => {
                    let name = path.display();
                    warn(&format!("cannot lock {name} ({cause}); run one process on it at a time"))
                }
            }
            return Ok(Self { path: path.to_owned(), file });
        }
        Err(Error::LedgerLocked(path.to_owned()))
    }
}
