//! The grammar of what may stand around solutions. `docs/formats.md` states it in full.

use nqueens::internal::{Cell, is_delimiter, is_frame, is_padding};

/// A label that ends in one of these names a solution.
const NAMES: [&str; 8] =
    ["solution", "board", "output", "answer", "result", "placement", "q", "qs"];
/// After one of these, a number is a figure and no serial number.
const FIGURES: [&str; 6] = ["total", "found", "solutions", "count", "size", "n"];
/// Below the first solution, a line of words alone needs one of these.
const TOPICS: [&str; 9] =
    ["solution", "board", "queen", "statistic", "satisfiable", "result", "answer", "total", "done"];
/// What programs print in place of a value. They are no words.
const BLANKS: [&str; 7] = ["none", "null", "nil", "nan", "undefined", "true", "false"];
/// Nor are those that end in one of these.
const FAILURES: [&str; 5] = ["error", "exception", "failed", "killed", "aborted"];
const UNITS: [&str; 11] = ["", "%", "s", "sec", "ms", "us", "µs", "ns", "min", "kb", "mb"];
const RULES: [char; 6] = ['-', '_', '=', '*', '#', '~'];
const BRACKETS: [char; 3] = ['[', '(', '{'];
/// No heading or label is longer, in bytes.
const LONGEST: usize = 1000;

pub fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c| is_padding(c) || is_delimiter(c)).filter(|word| !word.is_empty())
}

/// A square's file and rank, as in `b4`.
pub fn square(word: &str) -> Option<(i64, i64)> {
    let (file, rank) = word.split_at(word.bytes().take_while(u8::is_ascii_alphabetic).count());
    let rank = rank
        .parse::<u32>()
        .ok()
        .filter(|_| (1..=5).contains(&file.len()) && !rank.starts_with('+'))?;
    let letter = |letter: u8| i64::from(letter.to_ascii_lowercase() - b'a') + 1;
    Some((file.bytes().fold(0, |file, next| 26 * file + letter(next)), rank.into()))
}

/// Whether a line has none of the marks of a label or a heading, as most have not.
pub fn is_bare(text: &str) -> bool {
    let is_mark = |c: char| c.is_alphabetic() && Cell::from_symbol(c).is_none() || ":=".contains(c);
    !text.contains(is_mark) && serial(text).is_none()
}

pub fn is_comment(text: &str) -> bool {
    let text = text.trim_matches(is_padding);
    let (rest, clause) = (text.trim_start_matches(['#', '%']), || Clause::of(text));
    let is_marked =
        text.starts_with('%') || rest.len() < text.len() && !rest.starts_with(|c| !is_padding(c));
    let has_word =
        || rest.split(|c: char| !c.is_alphabetic()).any(|word| word.len() > 1 && is_word(word));
    is_marked
        && (rest.is_empty()
            || has_word() && !(clause().is_numbered && NAMES.contains(&&*clause().words)))
}

/// Whether a line is three or more of one character, a frame, or only delimiters.
pub fn is_rule(text: &str) -> bool {
    let mut chars = text.chars().filter(|&c| !is_padding(c));
    let is_run = chars.next().is_some_and(|first| {
        RULES.contains(&first) && chars.clone().count() >= 2 && chars.all(|c| c == first)
    });
    is_run || is_frame(text) || words(text).next().is_none()
}

/// In lower case, without a bullet or the rules at either end.
fn tokens(text: &str) -> Vec<String> {
    let text = text[..text.floor_char_boundary(LONGEST)]
        .trim_matches(|c| is_padding(c) || RULES.contains(&c));
    let tokens =
        words(text).flat_map(|word| word.split([':', '='])).filter(|token| !token.is_empty());
    tokens.map(|token| token.trim_end_matches(['.', '!']).to_lowercase()).collect()
}

fn is_number(token: &str) -> bool {
    let unit = token.trim_start_matches(|c: char| c.is_ascii_digit() || "#./:e+-".contains(c));
    token.trim_start_matches('#').starts_with(|c: char| c.is_ascii_digit()) && UNITS.contains(&unit)
}

fn is_word(token: &str) -> bool {
    // As in `8-queens` and `8x8`.
    let word =
        token.split_once('-').filter(|(size, _)| is_number(size)).map_or(token, |(_, word)| word);
    token.split_once('x').is_some_and(|(a, b)| a == b && is_number(a))
        || word.starts_with(char::is_alphabetic)
            && word.chars().all(|c| c.is_alphabetic() || "-_'’/".contains(c))
            && (word.len() == 1 || word.chars().any(|c| Cell::from_symbol(c).is_none()))
            && !BLANKS.contains(&word)
            && !FAILURES.iter().any(|end| word.ends_with(end))
}

/// Whether some text is words and numbers, with a word between any two numbers.
fn is_prose(text: &str) -> bool {
    let tokens = tokens(text);
    let is_apart = tokens.windows(2).all(|two| two.iter().any(|token| is_word(token)));
    text.len() <= LONGEST
        && is_apart
        && tokens.iter().all(|token| is_word(token) || is_number(token))
}

pub fn is_heading(text: &str, is_above_all: bool) -> bool {
    let tokens = tokens(text);
    let is_long = |token: &String| is_word(token) && (token.len() >= 3 || text.contains('='));
    let has_topic = tokens.iter().any(|token| TOPICS.iter().any(|topic| token.contains(topic)));
    let has_value = text.contains(':') || tokens.iter().skip(1).any(|token| is_number(token));
    let is_title = is_above_all && tokens.first().is_some_and(|first| is_word(first));
    is_prose(text) && tokens.iter().any(is_long) && (has_topic || has_value || is_title)
}

/// Splits off a serial number such as `3.`, `3)`, `#3` or R's `[1]`.
fn serial(text: &str) -> Option<(&str, &str)> {
    let first = text.split_whitespace().next()?;
    let in_brackets = first.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let number = first.strip_suffix(['.', ')']).or(first.strip_prefix('#')).or(in_brackets)?;
    let rest = text.trim_start().strip_prefix(first)?;
    // In `0. 1. 0.` it is a fraction's point.
    let is_serial =
        !rest.trim_end().ends_with('.') && (in_brackets.is_none() || words(rest).nth(1).is_some());
    (number.trim_end_matches(':').parse::<u64>().is_ok() && is_serial).then_some((first, rest))
}

/// Splits off a label: prose up to the last `:` or `=` before any bracket, or else up to a bracket.
pub fn label(text: &str) -> Option<(&str, &str)> {
    let (before, rest) = text.split_at(text.find(BRACKETS).unwrap_or(text.len()));
    let marked = before.rfind([':', '=']).map(|at| (&text[..at], &text[at + 1..]));
    let bare =
        Some((before, rest)).filter(|_| !rest.is_empty() && before.contains(char::is_alphabetic));
    marked
        .or(bare)
        .filter(|(label, _)| is_prose(label) && words(label).next().is_some())
        .or_else(|| serial(text))
}

/// The start of a label or heading, up to any `,` `:` `=` or bracket.
pub struct Clause {
    pub words: String,
    /// As in `q =`.
    pub is_named: bool,
    /// As in `Attempt 3`.
    pub is_numbered: bool,
}

impl Clause {
    pub fn of(text: &str) -> Self {
        let tokens = tokens(
            text.trim_start_matches(RULES)
                .split([',', ':', '=', '[', '(', '{'])
                .next()
                .unwrap_or_default(),
        );
        let (words, rest) =
            tokens.split_at(tokens.iter().take_while(|token| is_word(token)).count());
        let has_name =
            words.last().is_some_and(|last| NAMES.contains(&&**last) && words[0] != "no");
        let is_serial = |token: &String| {
            token.split('/').all(|part| part.trim_matches('#').parse::<u64>().is_ok())
        };
        let is_plain = rest.len() == 1 && !words.iter().any(|word| FIGURES.contains(&&**word));
        let has_serial =
            rest.first().is_some_and(is_serial) && rest.get(1).is_none_or(|next| next != "x");
        let is_numbered = has_serial && (has_name || is_plain) || serial(text).is_some();
        Self { words: words.join(" "), is_named: has_name && rest.is_empty(), is_numbered }
    }
}
