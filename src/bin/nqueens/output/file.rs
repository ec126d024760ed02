//! Files that a command writes. A regular file is replaced only by a whole one; a pipe, a device or
//! an open descriptor is written through. No ledger is written over, nor an input of the command.

use std::fs::{self, File, Metadata};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nqueens::internal::{cannot_create, holds_work, sync_data, sync_folder_of};
use tempfile::TempPath;

use crate::failure::{Failure, Fallible, bad_input};
use crate::output::{console, permissions};
use crate::signals;

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;

/// Endings that promise what no output is.
const FOREIGN: [&str; 14] = [
    "png", "jpg", "jpeg", "gif", "pdf", "eps", "xlsx", "xls", "ods", "gz", "bz2", "xz", "zst",
    "zip",
];

pub struct Output {
    name: String,
    file: File,
    /// Dropping it removes the draft.
    draft: Option<Draft>,
    /// Whether a ledger there has been found to be of no further use.
    replaces_ledger: bool,
}

struct Draft {
    path: TempPath,
    target: PathBuf,
    replaces: Option<Metadata>,
}

impl Output {
    /// Leaves any file at `path` as it is. Once there is a draft, signals only set the stop flag.
    pub fn open(path: &Path, inputs: &[&Path]) -> Fallible<Self> {
        refuse_picture(path)?;
        Self::open_beside_ledgers(path, inputs)
    }

    fn open_beside_ledgers(path: &Path, inputs: &[&Path]) -> Fallible<Self> {
        if holds_work(path) {
            return not_replaced(path, "a ledger");
        }
        Self::open_any(path, inputs).map(|output| Self { replaces_ledger: false, ..output })
    }

    /// Likewise for a picture.
    pub fn open_svg(path: &Path, inputs: &[&Path]) -> Fallible<Self> {
        let (output, end) = (Self::open_beside_ledgers(path, inputs)?, ending(path));
        if !["", "svg"].contains(&&*end) && end.chars().all(char::is_alphabetic) {
            return bad_input(format!("pictures are SVG, so {} should end in .svg", output.name));
        }
        Ok(output)
    }

    /// For a caller that has checked the ledger.
    pub fn open_over_ledger(path: &Path, inputs: &[&Path]) -> Fallible<Self> {
        refuse_picture(path)?;
        Self::open_any(path, inputs)
    }

    /// Among `inputs`, `-` is stdin.
    fn open_any(path: &Path, inputs: &[&Path]) -> Fallible<Self> {
        let mut inputs =
            inputs.iter().map(|&input| if input == "-" { "/dev/stdin".as_ref() } else { input });
        let (name, end) = (path.display().to_string(), ending(path));
        if path == "-" {
            return bad_input("stdout carries the result, so - is no output file here");
        } else if path.is_file() && inputs.any(|input| are_same_file(path, input)) {
            return not_replaced(path, "an input of this command");
        } else if FOREIGN.contains(&&*end) {
            return bad_input(format!(
                "nqueens writes text and SVG, not .{end} files; choose another name"
            ));
        }
        let (file, draft) = open(path).map_err(|cause| cannot_create(path, cause))?;
        Ok(Self { name, file, draft, replaces_ledger: true })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn is_draft(&self) -> bool {
        self.draft.is_some()
    }

    pub fn failure(&self, cause: impl std::fmt::Display) -> Failure {
        Failure::Failed(format!("cannot write {}: {cause}", self.name))
    }

    /// Writes a whole picture.
    pub fn publish_svg(mut self, svg: Result<String, impl std::fmt::Display>) -> Fallible {
        let svg = svg.map_err(|cause| self.failure(cause))?;
        io::Write::write_all(&mut self.file, svg.as_bytes())
            .map_err(|cause| self.failure(cause))?;
        self.publish()
    }

    /// Gives the draft its name. Later writes still reach it.
    pub fn publish(&mut self) -> Fallible {
        let Some(Draft { path, target, replaces }) = self.draft.take() else { return Ok(()) };
        sync_data(&self.file, &target, &console::warn).map_err(|cause| self.failure(cause))?;
        // A file system without permissions may refuse, which leaves the file private.
        let _ = replaces.map(|old| permissions::take(&self.file, &target, &old));
        let (path, cause) = if !self.replaces_ledger && holds_work(&target) {
            (path, "it has become a ledger".to_owned())
        } else if let Err(failed) = path.persist(&target) {
            (failed.path, failed.error.to_string())
        } else {
            sync_folder_of(&target);
            return Ok(());
        };
        // A mount point, or another user's file in a sticky folder, can be opened but not replaced.
        let kept = path.keep().map(|path| format!("; the output is kept in {}", path.display()));
        Err(self.failure(cause + &kept.unwrap_or_default()))
    }
}

fn refuse_picture(path: &Path) -> Fallible {
    if ending(path) == "svg" {
        return bad_input(format!(
            "this output is text, so {} should not end in .svg",
            path.display()
        ));
    }
    Ok(())
}

fn not_replaced<T>(path: &Path, what: &str) -> Fallible<T> {
    bad_input(format!("{} is {what}, so it is not replaced; choose another name", path.display()))
}

pub fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Whether two paths lead to one file, which need not exist yet.
pub fn are_same_file(a: &Path, b: &Path) -> bool {
    #[cfg(unix)]
    if let (Ok(a), Ok(b)) = (a.metadata(), b.metadata()) {
        return (a.dev(), a.ino()) == (b.dev(), b.ino());
    }
    matches!((resolve(a), resolve(b)), (Ok(a), Ok(b)) if a == b)
}

/// Follows links as far as a file, a descriptor, or a name that is still free.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let (Some(folder), Some(name), false) =
            (path.parent(), path.file_name(), path.to_string_lossy().ends_with('/'))
        else {
            return Err(io::ErrorKind::IsADirectory.into());
        };
        let folder = folder.canonicalize()?;
        path = folder.join(name);
        match fs::read_link(&path) {
            Ok(link) if !is_descriptor(&path) => path = folder.join(link),
            _ => return Ok(path),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn is_descriptor(path: &Path) -> bool {
    path.parent().is_some_and(|folder| {
        folder.ends_with("fd") && (folder.starts_with("/proc") || folder == "/dev/fd")
    })
}

fn open(path: &Path) -> io::Result<(File, Option<Draft>)> {
    let target = resolve(path)?;
    #[cfg(unix)]
    if let Some(file) = own_descriptor(&target) {
        return Ok((file?, None));
    }
    // Opening an existing file without truncating it shows whether it may be replaced.
    let replaces = match File::options().append(true).open(&target) {
        Ok(file) if is_descriptor(&target) || !file.metadata()?.is_file() => {
            return Ok((file, None));
        }
        Ok(file) => Some(file.metadata()?),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
        Err(cause) => return Err(cause),
    };
    signals::stop_flag();
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    options.mode(if replaces.is_some() { 0o600 } else { 0o666 });
    let folder = target.parent().unwrap_or(&target);
    let (file, path) = tempfile::Builder::new()
        .prefix(".nqueens-")
        .make_in(folder, |path| options.open(path))?
        .into_parts();
    Ok((file, Some(Draft { path, target, replaces })))
}

/// A copy shares its position with the shell's descriptor, which a file opened anew would not.
#[cfg(unix)]
#[allow(unsafe_code)]
fn own_descriptor(path: &Path) -> Option<io::Result<File>> {
    let own = [PathBuf::from(format!("/proc/{}", std::process::id())), PathBuf::from("/dev/fd")];
    let is_own = is_descriptor(path) && own.iter().any(|folder| path.starts_with(folder));
    if !is_own || path.symlink_metadata().is_err() {
        return None;
    }
    let number = path.file_name()?.to_str()?.parse().ok()?;
    // SAFETY: the system has just listed the descriptor as open, and no other thread closes any.
    let descriptor = unsafe { std::os::fd::BorrowedFd::borrow_raw(number) };
    Some(descriptor.try_clone_to_owned().map(File::from))
}
