//! What stands around solutions: labels, headings and rules.

use nqueens::internal::{Cell, is_delimiter, is_padding};

/// A line of words alone is a heading only with one of these, or above the first solution.
/// Elsewhere it is as likely to be an error message.
const KEYWORDS: [&str; 9] =
    ["solution", "board", "queen", "statistic", "satisfiable", "result", "answer", "total", "done"];

pub fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c| is_padding(c) || is_delimiter(c)).filter(|word| !word.is_empty())
}

fn tokens(text: &str) -> impl Iterator<Item = &str> + Clone {
    words(text)
        .flat_map(|word| word.split(['[', ']', '(', ')', '{', '}', ':', '=']))
        .filter(|token| !token.is_empty())
}

/// A square's file and rank, as in `b4`.
pub fn square(word: &str) -> Option<(i64, i64)> {
    let (file, rank) = word.split_at(word.bytes().take_while(u8::is_ascii_alphabetic).count());
    let rank = rank
        .parse::<u32>()
        .ok()
        .filter(|_| (1..=5).contains(&file.len()) && !rank.starts_with('+'))?;
    Some((
        file.bytes()
            .fold(0, |file, letter| 26 * file + i64::from(letter.to_ascii_lowercase() - b'a') + 1),
        rank.into(),
    ))
}

pub fn is_fen(word: &str) -> bool {
    word.contains('/')
        && word.contains(['Q', 'q'])
        && word.chars().all(|c| c.is_ascii_digit() || matches!(c, 'Q' | 'q' | '/'))
}

/// Names that Python and MiniZinc print around a list, and that mean nothing here.
pub fn is_wrapper(token: &str) -> bool {
    let is_index_set = token
        .split_once("..")
        .is_some_and(|(low, high)| low.parse::<u8>().is_ok() && high.parse::<u32>().is_ok());
    is_index_set
        || token.starts_with("dtype")
        || ["array", "np.array", "array1d", "array2d"].contains(&token)
}

fn is_symbols(token: &str) -> bool {
    token.chars().all(|c| Cell::from_symbol(c).is_some())
}

fn is_prose(token: &str) -> bool {
    let is_data = || {
        is_symbols(token)
            || square(token).is_some()
            || is_wrapper(token)
            || ["true", "false"].iter().any(|bit| token.eq_ignore_ascii_case(bit))
    };
    token.contains(char::is_alphabetic) && !is_data()
}

pub fn has_prose(text: &str) -> bool {
    text.contains(char::is_alphabetic)
        && !words(text).next().is_some_and(is_fen)
        && tokens(text).any(is_prose)
}

/// Whether a line holds enough of a solution to be a damaged one.
fn could_be_solution(text: &str) -> bool {
    let is_entry = |token: &&str| {
        token.parse::<i64>().is_ok()
            || square(token).is_some()
            || token.chars().count() == 1 && is_symbols(token)
    };
    let has_queen = |token: &str| token.chars().any(|c| Cell::from_symbol(c) == Some(Cell::Queen));
    let is_row = |token: &&str| {
        let symbols = token.chars().filter(|&c| Cell::from_symbol(c).is_some() || c == '/').count();
        has_queen(token) && symbols >= 3 && 2 * symbols > token.chars().count()
            || token.matches('/').count() >= 3 && has_queen(token)
    };
    let tokens: Vec<&str> = tokens(text).collect();
    let has_run = tokens.windows(3).any(|run| {
        run.iter().all(is_entry) && run.iter().any(|token| !is_symbols(token) || has_queen(token))
    });
    let entries = tokens
        .iter()
        .filter(|token| is_entry(token) && (!is_symbols(token) || has_queen(token)))
        .count();
    let is_garbled_digits = |token: &&str| {
        token.bytes().filter(u8::is_ascii_digit).count() >= 3
            && !token.contains('.')
            && token.contains(char::is_alphabetic)
    };
    has_run
        || tokens.iter().any(is_row)
        || entries >= 3 && 2 * entries > tokens.len()
        || tokens.len() == 1 && tokens.iter().all(is_garbled_digits)
}

pub fn is_heading(text: &str, is_above_all: bool) -> bool {
    let (lower, start) = (text.to_lowercase(), text.trim_start_matches(is_padding));
    let has_word = lower.split(|c: char| !c.is_alphabetic()).any(|word| word.chars().count() >= 3)
        || text.contains(['=', ':'])
        || start.starts_with('#');
    let is_marked = text.contains(|c: char| c.is_ascii_digit() || c == ':')
        || start.starts_with(['%', '#'])
        || KEYWORDS.iter().any(|word| lower.contains(word));
    has_word && (is_marked || is_above_all) && !could_be_solution(text)
}

/// Whether a line is three or more of one character, as in `----------`.
pub fn is_rule(text: &str) -> bool {
    let mut chars = text.chars().filter(|&c| !is_padding(c));
    chars.next().is_some_and(|first| {
        "-_=*#~".contains(first) && chars.clone().count() >= 2 && chars.all(|c| c == first)
    })
}

/// Splits off a label such as `q =`, `Solution 3:`, `3.` or R's `[1]`, if the line has one.
pub fn label(text: &str) -> Option<(&str, &str)> {
    let bracket = text.find(['[', '(', '{']);
    let before = &text[..bracket.unwrap_or(text.len())];
    let serial = || {
        let first = text.split_whitespace().next()?;
        let number = first
            .strip_suffix(['.', ')'])
            .or(first.strip_prefix('#'))
            .or(first.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')))?;
        let rest = text.trim_start().strip_prefix(first)?;
        // In `0. 1. 0.` it is a fraction's point.
        (number.parse::<u64>().is_ok()
            && !rest.trim_end().ends_with('.')
            && (!first.starts_with('[') || words(rest).count() > 1))
            .then_some((first, rest))
    };
    let split = before.rfind([':', '=']).map(|at| (&text[..at], &text[at + 1..]));
    let split = split
        .or_else(|| bracket.filter(|_| has_prose(before)).map(|at| text.split_at(at)))
        .or_else(serial);
    split.filter(|(label, _)| tokens(label).next().is_some() && !could_be_solution(label))
}

/// Whether a label promises a solution, and so not a total or a statistic.
pub fn names_solution(label: &str) -> bool {
    let label = label.to_lowercase();
    let is_name = |token: &str| {
        token.starts_with(|c: char| c.is_ascii_digit() || c == '#')
            || ["solution", "output", "q", "qs"].contains(&token)
    };
    tokens(&label).all(is_name)
}
