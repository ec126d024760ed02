//! The file in which a folder keeps its questions. `docs/ledger.md` is the specification.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::question::Question;
use crate::board::text::decoded;
use crate::counter::MethodOptions;
use crate::error::{Error, Result};
use crate::ledger::format::{CUT_SHORT, board_fields, board_of, settings, verified, with_checksum};
use crate::ledger::read::{ledgers_in, read_header, refuse_special_file};

const FILE: &str = "queue.nqueens";
const START: &str = "nqueens-queue 1 ";

fn line(Question { board, shape, name, method }: &Question) -> String {
    let MethodOptions { algorithm, split_rows, symmetry, unique } = *method;
    let mut text = format!("{START}{} shape={shape} algorithm={algorithm}", board_fields(board));
    text.extend(split_rows.map(|rows| format!(" split-rows={rows}")));
    text.extend(
        symmetry.map(|symmetry| format!(" symmetry={}", if symmetry { "yes" } else { "no" })),
    );
    text.extend(unique.then_some(" unique=yes"));
    let encode = |byte: u8| match byte {
        b'!'..=b'~' if byte != b'%' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.extend(
        name.as_ref().map(|name| format!(" name={}", String::from_iter(name.bytes().map(encode)))),
    );
    with_checksum(text)
}

fn parse(line: &str) -> Option<Question> {
    let settings = settings(verified(line)?.strip_prefix(START)?.split(' '));
    let get = |name| settings.get(name).copied();
    let decode = |name: &str| {
        let (mut parts, mut bytes) = (name.split('%'), Vec::new());
        bytes.extend(parts.next()?.bytes());
        for part in parts {
            bytes.push(u8::from_str_radix(part.get(..2)?, 16).ok()?);
            bytes.extend(part[2..].bytes());
        }
        String::from_utf8(bytes).ok()
    };
    let method = MethodOptions {
        algorithm: get("algorithm")?.parse().ok()?,
        split_rows: get("split-rows").map(str::parse).transpose().ok()?,
        symmetry: get("symmetry").map(|word| word == "yes"),
        unique: get("unique") == Some("yes"),
    };
    let name = match get("name") {
        Some(name) => Some(decode(name)?),
        None => None,
    };
    Some(Question { board: board_of(&settings)?, shape: get("shape")?.parse().ok()?, name, method })
}

/// Adds the questions in `text`. One that is asked again takes the place of the first.
fn take(path: &Path, text: &str, questions: &mut Vec<Question>, damaged: &mut dyn FnMut(Error)) {
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let is_cut = line.trim().ends_with(CUT_SHORT.trim());
        let is_same = |a: &Question, b: &Question| {
            a.shape == b.shape && a.name == b.name && (a.name.is_some() || a.board == b.board)
        };
        match parse(line.trim()) {
            Some(new) => match questions.iter_mut().find(|old| is_same(old, &new)) {
                Some(old) => *old = new,
                None => questions.push(new),
            },
            None if is_cut || line.trim().is_empty() => {}
            None => damaged(Error::in_file(
                path,
                format!(
                    "line {number} is damaged, cut or of a newer format, so a job may be missing"
                ),
            )),
        }
    }
}

fn text_of(file: &File) -> io::Result<String> {
    let mut bytes = Vec::new();
    decoded(file).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub(super) fn read(folder: &Path, questions: &mut Vec<Question>, damaged: &mut dyn FnMut(Error)) {
    let path = folder.join(FILE);
    match refuse_special_file(&path).map(|()| File::open(&path).and_then(|file| text_of(&file))) {
        Ok(Ok(text)) => take(&path, &text, questions, damaged),
        Ok(Err(cause)) if cause.kind() == io::ErrorKind::NotFound => {}
        Ok(Err(cause)) => damaged(Error::in_file(&path, cause)),
        Err(error) => damaged(error),
    }
}

pub(super) fn add(folder: &Path, new: &[Question]) -> Result<()> {
    let (path, mut known) = (folder.join(FILE), Vec::new());
    refuse_special_file(&path)?;
    read(folder, &mut known, &mut drop);
    refuse_clashes(folder, &known, new)?;
    let lines: String = new.iter().filter(|question| !known.contains(question)).map(line).collect();
    let append = || {
        let mut file = File::options().read(true).append(true).create(true).open(&path)?;
        // Shards start together. Where there are no locks, each adds the same whole lines.
        let _ = file.lock();
        let text = text_of(&file)?;
        let end = match text.rsplit('\n').next() {
            None | Some("") => String::new(),
            Some(last) if parse(last.trim()).is_some() => "\n".to_owned(),
            Some(_) => format!("{CUT_SHORT}\n"),
        };
        if !text.ends_with(&lines) {
            file.write_all((end + &lines).as_bytes())?;
        }
        file.sync_data().or_else(|cause| {
            if crate::ledger::sync::cannot_sync(&cause) { Ok(()) } else { Err(cause) }
        })
    };
    if lines.is_empty() {
        return Ok(());
    }
    append().map_err(|cause| Error::io(format!("cannot write {}", path.display()), cause))
}

/// A member's name must not be that of another board, nor of a ledger that it could not go on with.
fn refuse_clashes(folder: &Path, known: &[Question], new: &[Question]) -> Result<()> {
    let mut members = HashMap::new();
    for member in new.iter().chain(known).flat_map(Question::members) {
        let first = members.entry(member.name.clone()).or_insert(member.clone());
        if first.board != member.board {
            return Err(Error::in_file(
                folder,
                format!(
                    "{} is another job here ({}); use another folder",
                    member.name, member.board
                ),
            ));
        }
    }
    let is_new: Vec<String> =
        new.iter().flat_map(Question::members).map(|member| member.name).collect();
    for path in ledgers_in(folder).map_err(|cause| Error::cannot_open(folder, &cause))? {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.split("-shard-").next().unwrap_or_default();
        if let (Some(member), Ok(header)) =
            (members.get(name).filter(|member| is_new.contains(&member.name)), read_header(&path))
        {
            member.counter().exact_board(true).allow_job(&path, &header.job)?;
        }
    }
    Ok(())
}
