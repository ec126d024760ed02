//! The parameter files of CSPLib. Problem 80 counts rows and columns from 1, and problem 79 from 0:
//!
//! ```text
//! letting n = 4
//! letting blocks = [[1,1], [2,3],]    $ 80: blocked squares
//! letting init = [[0,1]]              $ 79: placed queens
//! diags = [[3,1], [2,0]]              $ 79: excluded diagonals, and numdiags = 2
//! ```

use std::collections::HashMap;

use super::Board;
use super::place::{agree, at_line};
use super::square::Square;
use super::text::is_padding;
use crate::error::Result;

const NUMBERS: [&str; 2] = ["n", "numdiags"];
const LISTS: [&str; 3] = ["blocks", "init", "diags"];

pub(super) fn is_one(text: &str) -> bool {
    let is_statement = |line: &str| {
        let mut words = line.split(|c| is_padding(c) || c == '=').filter(|word| !word.is_empty());
        match words.next() {
            Some("letting") => {
                line.contains('=')
                    || words.next().is_some_and(|name| name == "n" || LISTS.contains(&name))
            }
            // A bare `n = 8` could be the title of a grid.
            first => {
                line.contains('=')
                    && first.is_some_and(|name| name == "numdiags" || LISTS.contains(&name))
            }
        }
    };
    text.lines().any(is_statement)
}

pub(super) fn parse(text: &str, size: Option<u32>) -> Result<Board> {
    let mut tokens = Tokens::of(text);
    let mut numbers = HashMap::new();
    let mut lists = HashMap::new();
    while !tokens.rest.is_empty() {
        tokens.rest.pop_if(|(_, token)| *token == "letting");
        let name = tokens.expect(&[&NUMBERS[..], &LISTS].concat())?;
        let line = tokens.line;
        tokens.expect(&["=", "be"])?;
        let is_repeat = if NUMBERS.contains(&name) {
            numbers.insert(name, (line, tokens.number()?)).is_some()
        } else {
            lists.insert(name, tokens.pairs()?).is_some()
        };
        if is_repeat {
            return Err(at_line(line, format!("{name} is given twice")));
        }
    }
    let n = numbers.get("n").map(|&(line, n)| agree(line, n as usize, size)).transpose()?;
    let (Some(n), false) = (n, lists.is_empty()) else {
        let lists = "`letting blocks = [[1,1], ...]`, or `init` or `diags`";
        return Err(at_line(tokens.line, format!("expected both `letting n = 8` and {lists}")));
    };
    let [blocks, init, diags] = LISTS.map(|name| lists.remove(name).unwrap_or_default());
    // An instance is the first `numdiags` entries.
    let (line, said) = numbers.get("numdiags").copied().unwrap_or((0, diags.len() as u32));
    let fault = at_line(line, format!("numdiags is {said}, but diags has {}", diags.len()));
    let diags = diags.get(..said as usize).ok_or(fault)?;

    let squares = |pairs: Vec<(usize, [u32; 2])>, first: u32| {
        let lines =
            format!("whose rows and columns run from {first} to {}", i64::from(first + n) - 1);
        let square = |(line, [row, column]): (usize, [u32; 2])| {
            let square = Square::new(row.wrapping_sub(first), column.wrapping_sub(first));
            let fault = || at_line(line, format!("[{row},{column}] is off the board, {lines}"));
            (square.row.max(square.column) < n).then_some(square).ok_or_else(fault)
        };
        pairs.into_iter().map(square).collect::<Result<Vec<_>>>()
    };
    let mut blocked = squares(blocks, 1)?;
    for &(line, [diagonal, way]) in diags {
        if diagonal >= (2 * n).saturating_sub(1) || way > 1 {
            let rule = "they run from 0 to 2n - 2, and their ways are 0 and 1";
            return Err(at_line(line, format!("[{diagonal},{way}] is no diagonal: {rule}")));
        }
        // Way 1 has row + column = diagonal, and way 0 is its mirror image.
        for row in diagonal.saturating_sub(n - 1)..=diagonal.min(n - 1) {
            let column = diagonal - row;
            blocked.push(Square::new(row, if way == 1 { column } else { n - 1 - column }));
        }
    }
    Board::constrained(n, squares(init, 0)?, blocked)
}

struct Tokens<'a> {
    /// With their lines. The next is last.
    rest: Vec<(usize, &'a str)>,
    /// Of the latest token.
    line: usize,
}

impl<'a> Tokens<'a> {
    /// A token is a word, a number or one other character. `$` starts a comment.
    fn of(text: &'a str) -> Self {
        let mut rest = Vec::new();
        for (text, line) in text.lines().zip(1..) {
            let mut text =
                text.split('$').next().unwrap_or_default().trim_start_matches(is_padding);
            while let Some(first) = text.chars().next()
                && !text.starts_with("language ")
            {
                let word = text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len());
                let (token, after) = text.split_at(word.max(first.len_utf8()));
                rest.push((line, token));
                text = after.trim_start_matches(is_padding);
            }
        }
        rest.reverse();
        Self { rest, line: 1 }
    }

    /// What `read` makes of the next token. If that is nothing, the error says what was `wanted`.
    fn next<T>(&mut self, wanted: &str, read: impl Fn(&'a str) -> Option<T>) -> Result<T> {
        let token = self.rest.pop().inspect(|&(line, _)| self.line = line).map(|(_, token)| token);
        token.and_then(read).ok_or_else(|| {
            let start = token.map(|token| format!("{:?}", format!("{token:.20}")));
            let found = start.unwrap_or("the end of the file".to_owned());
            at_line(self.line, format!("expected {wanted}, but found {found}"))
        })
    }

    fn expect(&mut self, choices: &[&str]) -> Result<&'a str> {
        let wanted = format!("`{}`", choices.join("` or `"));
        self.next(&wanted, |token| choices.contains(&token).then_some(token))
    }

    fn number(&mut self) -> Result<u32> {
        self.next("a small whole number", |token| token.parse().ok())
    }

    /// A list of pairs, each with its line. A comma may follow the last.
    fn pairs(&mut self) -> Result<Vec<(usize, [u32; 2])>> {
        let mut pairs = Vec::new();
        self.expect(&["["])?;
        while self.expect(&["[", "]"])? == "[" {
            let row = self.number()?;
            self.expect(&[","])?;
            let column = self.number()?;
            pairs.push((self.line, [row, column]));
            self.expect(&["]"])?;
            if self.expect(&[",", "]"])? == "]" {
                break;
            }
        }
        Ok(pairs)
    }
}
