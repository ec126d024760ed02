//! The file in which a folder keeps its questions. `docs/ledger.md` is the specification.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::question::Question;
use crate::board::text::whole_text;
use crate::engine::stop::Stop;
use crate::error::{Error, Result};
use crate::job::request::Request;
use crate::ledger::disk::{sync_data, sync_folder_of};
use crate::ledger::files::refuse_special_file;
use crate::ledger::format::{CUT_SHORT, board_fields, board_of, settings, verified, with_checksum};
use crate::ledger::lock::try_lock;

const FILE: &str = "queue.nqueens";
const START: &str = "nqueens-queue 1 ";
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%');
const LOCK_RETRY: Duration = Duration::from_millis(10);

fn line(Question { board, shape, name, file, method }: &Question) -> String {
    let Request { algorithm, split_rows, symmetry, unique } = *method;
    let mut text = format!("{START}{} shape={shape} algorithm={algorithm}", board_fields(board));
    text.extend(split_rows.map(|rows| format!(" split-rows={rows}")));
    text.extend(symmetry.map(|is_used| if is_used { " symmetry=yes" } else { " symmetry=no" }));
    if unique {
        text += " unique=yes";
    }
    text.extend(name.as_ref().map(|name| format!(" name={}", utf8_percent_encode(name, ESCAPED))));
    text.extend(file.as_ref().map(|file| format!(" file={}", utf8_percent_encode(file, ESCAPED))));
    with_checksum(text)
}

fn parse(line: &str) -> Option<Question> {
    let settings = settings(verified(line)?.strip_prefix(START)?.split(' '));
    let get = |name| settings.get(name).copied();
    let method = Request {
        algorithm: get("algorithm")?.parse().ok()?,
        split_rows: get("split-rows").map(str::parse).transpose().ok()?,
        symmetry: get("symmetry").map(|word| word == "yes"),
        unique: get("unique") == Some("yes"),
    };
    let text = |field| Some(percent_decode_str(get(field)?).decode_utf8_lossy().into_owned());
    let board = board_of(&settings)?;
    let shape = get("shape")?.parse().ok()?;
    Some(Question { board, shape, name: text("name"), file: text("file"), method })
}

/// Each question once: one that is asked again takes the place of the first.
///
/// A file is one question, whatever it holds and however its path is spelled. So are two of one
/// name, unless both their files and their boards differ: a folder of puzzles may have been moved.
pub(super) fn latest(asked: impl IntoIterator<Item = Question>) -> Vec<Question> {
    let mut questions = Vec::<Option<Question>>::new();
    let (mut by_name, mut by_file) = (HashMap::<_, Vec<usize>>::new(), HashMap::new());
    for new in asked {
        let board = new.name.is_none().then(|| new.board.clone());
        let alike =
            by_name.entry((new.shape, new.is_unique(), new.name.clone(), board)).or_default();
        let is_same = |old: &Question| {
            let are_two_files = old.file.is_some() && new.file.is_some() && old.file != new.file;
            let is_same_file = old.file.is_some() && old.file == new.file;
            is_same_file || old.name == new.name && (old.board == new.board || !are_two_files)
        };
        let of_file = new.file.as_ref().and_then(|file| by_file.get(file));
        let replaced = alike.iter().chain(of_file).copied();
        let replaced: BTreeSet<usize> =
            replaced.filter(|&place| questions[place].as_ref().is_some_and(is_same)).collect();
        replaced.iter().for_each(|&place| questions[place] = None);
        let place = replaced.first().copied().unwrap_or(questions.len());
        questions.resize(questions.len().max(place + 1), None);
        if !alike.contains(&place) {
            alike.push(place);
        }
        by_file.extend(new.file.clone().map(|file| (file, place)));
        questions[place] = Some(new);
    }
    questions.into_iter().flatten().collect()
}

/// Every line's question, in order. `faults` gets each line that cannot be read.
pub(super) fn read(folder: &Path, faults: &mut Vec<Error>) -> Vec<Question> {
    let path = folder.join(FILE);
    let text =
        refuse_special_file(&path).and_then(|()| match File::open(&path).and_then(whole_text) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(Error::in_file(&path, cause))
            }
            text => Ok(text.unwrap_or_default()),
        });
    let text = text.map_err(|fault| faults.push(fault)).unwrap_or_default();
    let mut questions = Vec::new();
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if let Some(question) = parse(line) {
            questions.push(question);
        } else if !line.is_empty() && !line.ends_with(CUT_SHORT.trim()) {
            let cause = "is damaged, cut or of a newer format, so a job may be missing";
            faults.push(Error::in_file(&path, format!("line {number} {cause}")));
        }
    }
    questions
}

pub(super) fn add(folder: &Path, new: &[Question], stop: &Stop) -> Result<()> {
    new.iter().try_for_each(Question::allow)?;
    let (path, new) = (folder.join(FILE), latest(new.to_vec()));
    let missing = |known: Vec<Question>| {
        let known: HashSet<String> = latest(known).iter().map(line).collect();
        new.iter().map(line).filter(|line| !known.contains(line)).collect::<String>()
    };
    // A folder that has them all may be read-only.
    refuse_special_file(&path)?;
    if missing(read(folder, &mut Vec::new())).is_empty() {
        return Ok(());
    }
    let failure = |cause| Error::io(format!("cannot write {}", path.display()), cause);
    let mut file =
        File::options().read(true).append(true).create(true).open(&path).map_err(failure)?;
    // Shards start together. Where there are no locks, each adds the same whole lines.
    while let Err(TryLockError::WouldBlock) = try_lock(&file) {
        stop.check_clock()?;
        std::thread::sleep(LOCK_RETRY);
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(failure)?;
    let text = whole_text(&*bytes).map_err(failure)?;
    let end = match text.rsplit('\n').next() {
        None | Some("") => String::new(),
        Some(last) if parse(last.trim()).is_some() => "\n".to_owned(),
        Some(_) => format!("{CUT_SHORT}\n"),
    };
    let lines = end + &missing(text.lines().map(str::trim).filter_map(parse).collect());
    // It stays in the encoding that an editor has given it.
    let lines: Vec<u8> = match bytes[..] {
        [0xFF, 0xFE, ..] => lines.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xFE, 0xFF, ..] => lines.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => lines.into(),
    };
    file.write_all(&lines).map_err(failure)?;
    sync_folder_of(&path);
    sync_data(&file, &path, &|_| {}).map_err(failure)
}
