//! `nqueens list`

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use nqueens::{Format, Kernel, Lister};

use crate::args::{self, Constraints, Workers, apply, choice};
use crate::console::ProgressLine;
use crate::failure::{Failure, Fallible, bad_input};
use crate::signals;

/// List the solutions, in lexicographic order
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nqueens list 4 --format leetcode
  nqueens list 30 --limit 3 --format algebraic
  nqueens list 8 --unique
  nqueens list 14 --format columns -o 14.txt")]
pub struct Args {
    /// The board's size, from 0 to 32
    #[arg(value_parser = args::size, allow_negative_numbers = true)]
    size: Option<u32>,
    /// How to write each solution
    #[arg(short, long, default_value = "grid", value_parser = choice(Format::ALL, Format::name))]
    format: Format,
    /// The number of the first column, in the columns and jsonl formats
    #[arg(long, value_name = "0|1", default_value = "0", value_parser = clap::value_parser!(u8).range(0..=1))]
    base: u8,
    /// Stop after K solutions
    #[arg(long, value_name = "K", allow_negative_numbers = true)]
    limit: Option<u64>,
    /// List only the least of each solution's rotations and reflections
    #[arg(long)]
    unique: bool,
    /// Write to this file, which appears only once the list is complete
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The instruction set; auto picks the best that this CPU has
    #[arg(long, default_value = "auto", value_parser = choice(Kernel::ALL, Kernel::name))]
    kernel: Kernel,
    #[command(flatten)]
    workers: Workers,
    #[command(flatten)]
    constraints: Constraints,
}

pub fn run(args: Args) -> Fallible {
    let lister = Lister::new(args.constraints.board(args.size)?);
    let lister = lister.kernel(args.kernel).unique(args.unique).one_based(args.base == 1);
    let lister =
        apply(apply(lister, args.limit, Lister::limit), args.workers.threads, Lister::threads);
    match args.output.filter(|path| path != "-") {
        Some(path) => write_file(lister, args.format, &path, args.workers.quiet),
        None => Ok(lister.write(args.format, io::stdout()).map(drop)?),
    }
}

/// Writes a new file beside `path`, and renames it once it is whole.
fn write_file(lister: Lister, format: Format, path: &Path, quiet: bool) -> Fallible {
    let cannot_write = |cause: io::Error| format!("cannot write {}: {cause}", path.display());
    // These name a descriptor, whose file is the shell's to create or to append to.
    let is_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
    // Opening an existing file without truncating it shows whether it may be replaced.
    let permissions = match File::options()
        .append(true)
        .open(path)
        .and_then(|file| Ok((file.metadata()?, file)))
    {
        Ok((metadata, _)) if metadata.is_file() && !is_descriptor => Some(metadata.permissions()),
        Ok((_, stream)) => return Ok(lister.write(format, stream).map(drop)?),
        Err(cause)
            if cause.kind() == io::ErrorKind::NotFound
                && !path.to_string_lossy().ends_with('/') =>
        {
            None
        }
        Err(cause) => return bad_input(cannot_write(cause)),
    };
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let Some(folder) = target.parent() else { return bad_input("the output file has no name") };

    let cancel = signals::stop_flag();
    let draft =
        tempfile::Builder::new().prefix(".nqueens-").make_in(folder, |path| File::create_new(path));
    let draft = draft.map_err(|cause| Failure::BadInput(cannot_write(cause)))?;
    let progress_line = ProgressLine::new(path.display().to_string(), quiet);
    let written = lister
        .cancel_on(cancel)
        .on_progress(progress_line.callback())
        .write(format, draft.as_file());
    written.map_err(|error| {
        Failure::if_stopped(error, || format!("stopped; {} was not written", path.display()))
    })?;
    permissions
        .map_or(Ok(()), |permissions| draft.as_file().set_permissions(permissions))
        .and_then(|()| draft.as_file().sync_all())
        .and_then(|()| Ok(draft.persist(&target).map(drop)?))
        .map_err(|cause| Failure::Failed(cannot_write(cause)))
}
