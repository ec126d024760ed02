//! What a batch has read already. It reads its folder to learn the questions, and each run then
//! reads its own ledgers under a lock. For a large job, the second reading would double the wait.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use crate::error::Result;

/// File systems note the time of a change only this exactly. So a file that was changed more
/// recently could change again, and keep its time.
const CLOCK_STEP: Duration = Duration::from_secs(2);

/// A file's length, and when it was last changed.
type Stamp = (u64, SystemTime);

/// By path: what was read from a file, and its stamp at the time.
#[derive(Debug)]
pub(crate) struct Remembered<T>(Mutex<HashMap<PathBuf, (Stamp, T)>>);

impl<T: Clone> Remembered<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// What `read` gave for this file before, if it has not changed since, or else gives now.
    pub(super) fn get_or_read(
        &self,
        path: &Path,
        file: &File,
        read: impl FnOnce() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let Some(stamp) = settled_stamp(file) else { return read() };
        let known = || self.0.lock().expect("nothing panics under this lock");
        if let Some((_, ledger)) = known().get(path).filter(|(before, _)| *before == stamp) {
            return Ok(Some(ledger.clone()));
        }
        let ledger = read()?;
        known().extend(ledger.clone().map(|ledger| (path.to_owned(), (stamp, ledger))));
        Ok(ledger)
    }
}

/// The file's stamp, if any later change is sure to give it another.
fn settled_stamp(file: &File) -> Option<Stamp> {
    let metadata = file.metadata().ok()?;
    let changed = metadata.modified().ok()?;
    (changed.elapsed().ok()? > CLOCK_STEP).then_some((metadata.len(), changed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_again_unless_it_is_sure_to_be_the_same() {
        let (file, remembered, mut readings) =
            (tempfile::tempfile().unwrap(), Remembered::new(), 0);
        let mut reading = |len: u64, changed: SystemTime| {
            file.set_len(len).unwrap();
            file.set_modified(changed).unwrap();
            let read = || {
                readings += 1;
                Ok(Some(readings))
            };
            remembered.get_or_read(Path::new("file"), &file, read).unwrap().unwrap()
        };
        let hour = Duration::from_secs(3600);
        let (old, unsettled) = (SystemTime::now() - hour, SystemTime::now() + hour);
        let steps = [(1, old), (1, old), (2, old), (2, old - hour), (2, unsettled), (2, unsettled)];
        assert_eq!(steps.map(|(len, changed)| reading(len, changed)), [1, 1, 2, 3, 4, 5]);
    }
}
