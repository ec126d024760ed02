//! Finding and opening ledgers, without reading more than their start.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use super::format::{Header, MAGIC, verified};
use super::lock::is_locked;
use super::scan::{first_line, pieces, read_line};
use crate::board::text::decoded;
use crate::error::{Error, Result};

pub(super) fn open(path: &Path) -> Result<File> {
    refuse_special_file(path)?;
    File::open(path).map_err(|cause| Error::cannot_open(path, &cause))
}

/// Opening a pipe or a device could wait, or read, for ever.
pub(crate) fn refuse_special_file(path: &Path) -> Result<()> {
    let is_special = path.metadata().is_ok_and(|metadata| !metadata.is_file());
    if is_special {
        Err(Error::in_file(path, "not a regular file, so not a ledger"))
    } else {
        Ok(())
    }
}

/// Reads no more of a ledger than its header, which is `None` if the file ends before that does.
pub(crate) fn read_header(path: &Path) -> Result<Option<Header>> {
    first_line(path, &mut BufReader::new(open(path)?), &mut Vec::new())
}

/// The header of a ledger that must have one.
#[cfg(feature = "cli")]
pub(crate) fn header_of(path: &Path) -> Result<Header> {
    read_header(path)?.ok_or_else(|| Error::invalid(holds_no_work(path)))
}

/// Whether a file starts as a ledger does.
fn looks_like_one(path: &Path) -> bool {
    let Ok(file) = open(path) else { return false };
    let mut start = Vec::new();
    let _ = read_line(&mut BufReader::new(file.take(64)), &mut start);
    pieces(&String::from_utf8_lossy(&start)).next().is_some_and(Header::is_one)
}

/// Whether a file holds work or is about to: it has a line of a ledger or of a queue near its
/// start, however it was saved or damaged, or a process has locked it.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub fn holds_work(path: &Path) -> bool {
    let Ok(file) = open(path) else { return false };
    let mut start = Vec::new();
    let _ = decoded((&file).take(1 << 16)).read_to_end(&mut start);
    start.retain(|&byte| byte != 0);
    let is_ours = |line: &str| {
        let line = line.trim_matches(|c: char| !c.is_ascii_graphic());
        line.starts_with(MAGIC) || verified(line).is_some_and(|text| text.contains(' '))
    };
    String::from_utf8_lossy(&start).split(['\n', '\r']).any(is_ours) || is_locked(&file)
}

pub(crate) fn holds_no_work(path: &Path) -> String {
    format!("{} has no complete header, so it holds no work", path.display())
}

/// What all spellings of a path have in common.
pub(crate) fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The ledgers in a folder, by name. Hidden files are drafts, or what some copying tools leave
/// beside each file.
pub(crate) fn ledgers_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_ledger = |path: &PathBuf| {
        let is_named = path.extension().is_some_and(|end| end == "ledger");
        !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".")
            && path.is_file()
            && (is_named || looks_like_one(path))
    };
    let paths = folder.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let paths: BTreeSet<PathBuf> = paths.map_err(|cause| Error::cannot_open(folder, &cause))?;
    Ok(paths.into_iter().filter(is_ledger).collect())
}
