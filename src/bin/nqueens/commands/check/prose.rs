//! The rule that tells text from boards: a line with a word is text, unless it reports a failure or
//! could be what is left of a board: two entries with no word between them, an open bracket, or a
//! board's label.

use itertools::Itertools;
use nqueens::internal::Cell;

use super::boards::Boards;
use super::forms::{self, is_wrapper, number, square};
use super::rules::{Form, Listed};
use super::text::{
    BRACKETS, LONGEST_TEXT, entries, label, reports_failure, without_full_stop, wording,
};

fn all_entries(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(BRACKETS).flat_map(entries)
}

fn is_symbols(entry: &str) -> bool {
    entry.chars().all(|c| Cell::from_symbol(c).is_some())
}

fn is_like_fen(entry: &str) -> bool {
    entry.contains('/')
        && entry.contains(['Q', 'q'])
        && entry.contains(|c: char| c.is_ascii_digit())
}

/// Whether a line is made of words, and not of boards. `rest` is what follows its `label`.
pub fn is_worded(text: &str, label: Option<&str>, rest: &str, boards: &Boards) -> bool {
    let has_word = text.len() > 1 && text.contains(char::is_alphabetic);
    if !has_word && label.is_none_or(|label| label == "#") || text.len() > LONGEST_TEXT {
        return false;
    }
    // Letters also name squares, but `row3` is none on a board of this few entries.
    let len = all_entries(rest).count();
    let is_of_board = |entry: &&str| {
        square(entry).is_some_and(|(file, _)| file <= len.max(boards.size) as i64)
            || is_symbols(entry)
            || is_like_fen(entry)
            || is_wrapper(entry)
            || number(entry).is_some()
    };
    let lettered = all_entries(rest).filter(|entry| entry.contains(char::is_alphabetic));
    let lettered = lettered.filter(|entry| entry.len() > 1 || !is_symbols(entry));
    if 2 * lettered.clone().filter(is_of_board).count() < lettered.count() {
        return true;
    }
    let Some(label) = label else { return false };
    if rest.contains(BRACKETS) {
        return is_remark(rest);
    }
    // By its shape, `Solution: 2413` is as `Nodes: 1234`. So one number is a board only if it is a
    // solution, or could be columns and has a serial number.
    let is_serial = label.ends_with('#') && !text.contains('=');
    let is_board = |listed: Listed| match listed.form {
        Form::Digits if len == 1 => {
            let are_columns = listed.queens.iter().all(|queen| queen.1 <= listed.size as i64);
            matches!(boards.form, None | Some(Form::Digits))
                && (is_serial && are_columns || listed.solves())
        }
        Form::Columns if len == 1 => boards.stated_size == Some(1) && listed.solves(),
        Form::Matrix if len == 1 => false,
        Form::Squares => true,
        _ => listed.size > 2 && !listed.queens.is_empty(),
    };
    !forms::read(without_full_stop(rest), boards.form)
        .is_some_and(|all| all.into_iter().all(is_board))
}

/// Whether text has one pair of brackets, and that holds one number or range, as in `(100%)` or
/// `(>= 4): 2`. No board is so short, but for that of size 1.
fn is_remark(text: &str) -> bool {
    let Some((_, inside, _)) = text.split(BRACKETS).collect_tuple() else { return false };
    let mut entries = entries(inside).filter(|entry| entry.contains(char::is_alphanumeric));
    let is_amount =
        |entry: &str| !entry.contains(char::is_alphabetic) && !matches!(number(entry), Some(0 | 1));
    entries.next().is_some_and(is_amount) && entries.next().is_none()
}

/// Whether a line of words could also be a board of this input, or what damage has left of one.
/// `is_above` says that it stands above the first board.
pub fn is_like_board(text: &str, is_above: bool, boards: &Boards) -> bool {
    // What stands in round brackets of its own is a remark.
    let mut remarks = without_full_stop(text).split(" (");
    let is_cut = text.matches(&BRACKETS[..3]).count() > text.matches(&BRACKETS[3..]).count();
    !has_word(text)
        || reports_failure(text)
        || remarks.any(|text| has_two_entries(text, boards))
        || is_cut
        || is_remains(text, is_above, boards)
}

/// A word is three letters or more without a digit, since damage makes shorter ones. Those will do
/// only in a line of nothing but words and numbers, such as `N = 8`, or in a label with at most a
/// remark behind it, such as `3.` or `Q(8) = 92`. The names in the header of a table, such as
/// `row1,row2`, are words too.
fn has_word(text: &str) -> bool {
    let is_word =
        |part: &str| part.len() > 2 && (!part.is_ascii() || !part.contains(char::is_numeric));
    let names = all_entries(text).map(|entry| entry.trim_end_matches(char::is_numeric));
    text.split(|c: char| !c.is_alphanumeric()).any(is_word)
        || wording(text).is_some()
        || label(text).is_some_and(|(_, rest)| rest.is_empty() || is_remark(rest))
        || names.clone().count() > 2 && names.clone().all_equal()
}

/// Whether two of the boards' entries have no word between them.
fn has_two_entries(text: &str, boards: &Boards) -> bool {
    let (mut entries, mut run, mut latest) = (all_entries(text).peekable(), 0, "");
    while let Some(entry) = entries.next().filter(|_| run < 2) {
        let letters = entry.trim_matches(|c: char| !c.is_alphanumeric());
        let is_word = letters.len() > 1 && !letters.contains(|c: char| c.is_ascii_digit());
        // A size may be given as `8 x 8`.
        let is_times = matches!(entry, "x" | "×") && entries.peek() == Some(&latest);
        run = match worth(entry, boards) {
            0 if is_word || is_times || entry == "=" => 0,
            worth => run + worth,
        };
        latest = entry;
    }
    run >= 2
}

/// How many of the boards' entries this is as good as.
fn worth(entry: &str, boards: &Boards) -> usize {
    let size = boards.size as i64;
    let digits = entry.bytes().filter(u8::is_ascii_digit).count();
    let symbols = entry.chars().filter_map(Cell::from_symbol).count();
    match boards.form {
        Some(Form::Digits) => 2 * usize::from(digits + 1 >= boards.least_size),
        Some(Form::Fen) => 2 * usize::from(is_like_fen(entry)),
        Some(Form::Squares) => 2 * usize::from(square(entry).is_some_and(|(file, _)| file <= size)),
        Some(Form::Grid)
            if entry.contains(['Q', '♛', '♕']) && 2 * symbols >= entry.chars().count() =>
        {
            symbols
        }
        Some(Form::Grid) => matches!(entry, "." | "_").into(),
        Some(_) => number(entry).is_some_and(|column| (0..=size).contains(&column)).into(),
        None => number(entry).is_some().into(),
    }
}

/// Where boards stand behind labels, a label with less than a board behind it is what is left of
/// one, as `Second: 2` and `Second: lost` are. Under another label, the size and the total are fair.
/// So is any number, if the boards' labels have serial numbers and this one has none.
fn is_remains(text: &str, is_above: bool, boards: &Boards) -> bool {
    let Some(first) = &boards.first_label else { return false };
    // The boards' own numbered label may have lost its colon, or have anything behind that.
    let start = text.split_once(':').map_or(text, |(start, _)| start);
    if first.contains('#')
        && !is_above
        && !text.ends_with(':')
        && wording(start).as_ref() == Some(first)
    {
        return true;
    }
    let Some((own, rest)) = label(text) else { return false };
    let rest = Vec::from_iter(entries(rest));
    let is_fair = |entry: &str| {
        [boards.least_size as u64, boards.count].iter().any(|fair| entry == fair.to_string())
            || first.contains('#') && !own.contains('#') && entry.parse::<u64>().is_ok()
    };
    let is_plain =
        |entry: &str| entry.chars().all(char::is_alphabetic) || entry.parse::<u64>().is_ok();
    if own == *first {
        !rest.is_empty() || is_above
    } else {
        first != "#" && matches!(rest[..], [one] if is_plain(one) && !is_fair(one))
    }
}
