//! What may stand around boards. It is known by its shape, in any language.

use itertools::Itertools;
use nqueens::internal::{Cell, is_delimiter, is_frame, is_padding};

/// What programs print in place of a value. They are no words.
const BLANKS: [&str; 7] = ["none", "null", "nil", "nan", "undefined", "true", "false"];
/// Nor are those that end in one of these.
const FAILURES: [&str; 8] =
    ["error", "exception", "failed", "killed", "aborted", "traceback", "panicked", "dumped"];
pub const BRACKETS: [char; 6] = ['[', '(', '{', ']', ')', '}'];
const RULES: [char; 6] = ['-', '_', '=', '*', '#', '~'];
/// No text is longer, in bytes.
pub const LONGEST_TEXT: usize = 1000;

pub fn entries(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c| is_padding(c) || is_delimiter(c)).filter(|entry| !entry.is_empty())
}

/// Whether a line is three or more of one character, a frame, or only blanks and delimiters.
pub fn is_rule(text: &str) -> bool {
    let mut chars = text.chars().filter(|&c| !is_padding(c));
    let first = chars.next().filter(|first| RULES.contains(first));
    first.is_some_and(|first| chars.clone().count() >= 2 && chars.all(|c| c == first))
        || is_frame(text)
        || entries(text).next().is_none()
}

pub fn is_comment(text: &str) -> bool {
    let rest = text.trim_start_matches(['#', '%']);
    let is_marked = text.starts_with('%') || text != rest && !rest.starts_with(|c| !is_padding(c));
    let mut words = rest.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1);
    is_marked
        && (rest.is_empty()
            || words.any(|word| word.chars().any(|c| Cell::from_symbol(c).is_none())))
}

/// As in `3`, `#3`, `1/2`, `0.5s`, `8x8` and `8-queens`.
fn is_number(token: &str) -> bool {
    let rest = token.trim_start_matches(|c: char| c.is_ascii_digit() || "#./e+-%".contains(c));
    token.trim_start_matches('#').starts_with(|c: char| c.is_ascii_digit())
        && (rest.chars().all(char::is_alphabetic)
            || token.split_once('x').is_some_and(|(a, b)| a == b))
}

fn is_word(token: &str) -> bool {
    token.starts_with(char::is_alphabetic)
        && token.chars().all(|c| c.is_alphabetic() || "-_/.".contains(c))
        && (token.len() == 1 || token.chars().any(|c| Cell::from_symbol(c).is_none()))
        && !reports_failure(token)
}

pub fn reports_failure(text: &str) -> bool {
    let is_failure =
        |word: &str| BLANKS.contains(&word) || FAILURES.iter().any(|end| word.ends_with(end));
    text.to_lowercase().split(|c: char| !c.is_alphabetic()).any(is_failure)
}

/// If this is words and numbers, with a word between any two numbers: its words, and `#` for each
/// number.
pub fn wording(text: &str) -> Option<String> {
    let mut spaced = String::new();
    for c in Some(text).filter(|text| text.len() <= LONGEST_TEXT)?.to_lowercase().chars() {
        let is_mark = !c.is_ascii() && !c.is_alphanumeric() && Cell::from_symbol(c).is_none();
        // Some scripts leave no blank around a number.
        let is_apart = |a: char, b: char| a.is_ascii_digit() && !b.is_ascii() && b != 'µ';
        if spaced.ends_with(|last| is_apart(last, c) || is_apart(c, last)) {
            spaced.push(' ');
        }
        spaced.push(if is_mark || matches!(c, ':' | '=') { ' ' } else { c });
    }
    let tokens = entries(spaced.trim_matches(|c| is_padding(c) || RULES.contains(&c)));
    let tokens = tokens.map(|token| token.trim_end_matches(['.', '!', '?']));
    let shape = |token| if is_number(token) { Some("#") } else { is_word(token).then_some(token) };
    let shapes: Vec<&str> = tokens.map(shape).collect::<Option<_>>()?;
    let is_text =
        shapes.iter().any(|&shape| shape != "#") && !shapes.windows(2).any(|two| two == ["#"; 2]);
    // Boards are also numbered by letters, as in `Board A`.
    let is_serial = |i: usize| i > 0 && shapes[i].len() == 1;
    is_text.then(|| (0..shapes.len()).map(|i| if is_serial(i) { "#" } else { shapes[i] }).join(" "))
}

/// The wording of a label, and what follows it. A label is text up to the last `:` or `=` before
/// any bracket, or up to a bracket, or a serial number such as `3.`, `3)`, `#3`, `3:` or R's `[1]`.
pub fn label(text: &str) -> Option<(String, &str)> {
    let start = &text[..text.find(['[', '(', '{']).unwrap_or(text.len())];
    let marked =
        start.rmatch_indices([':', '=', '：']).next().map(|(at, mark)| (at, at + mark.len()));
    let (end, rest) = marked.unwrap_or((start.len(), start.len()));
    let worded = (end < text.len()).then(|| wording(&text[..end])).flatten();
    worded.map(|wording| (wording, &text[rest..])).or_else(|| {
        let (first, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
        let in_brackets =
            if entries(rest).nth(1).is_some() { first.strip_prefix('[') } else { None };
        let number = first
            .strip_suffix(['.', ')', ':'])
            .or(in_brackets.and_then(|first| first.strip_suffix(']')));
        let number = number.or(first.strip_prefix('#'))?.trim_start_matches('#');
        // In `0. 1. 0.` it is a fraction's point.
        let is_fraction =
            entries(rest).nth(1).is_some() && entries(rest).all(|entry| entry.ends_with('.'));
        (number.parse::<u64>().is_ok() && !is_fraction).then(|| ("#".to_owned(), rest))
    })
}

/// Prolog ends an answer with a full stop. In a row of a grid, that is a square.
pub fn without_full_stop(text: &str) -> &str {
    match text.trim_end().strip_suffix('.') {
        Some(rest) if rest.trim_end().ends_with([']', ')', '}']) => rest,
        Some(rest) if rest.contains(|c: char| c.is_ascii_digit()) && !rest.ends_with('.') => rest,
        _ => text,
    }
}
