//! Blocked squares as CSPLib's problem 80 gives them, with rows and columns counted from 1:
//!
//! ```text
//! letting n = 4
//! letting blocks = [[1,1], [2,3],]
//! ```

use super::Board;
use super::place::{agree, at_line};
use super::square::Square;
use super::text::is_padding;
use crate::error::{Error, Result};

pub(super) fn is_one(text: &str) -> bool {
    let is_statement = |line: &str| {
        let mut words = line.split(|c| is_padding(c) || c == '=').filter(|word| !word.is_empty());
        words.next() == Some("letting")
            && (line.contains('=') || matches!(words.next(), Some("n" | "blocks")))
    };
    text.lines().any(is_statement)
}

pub(super) fn parse(text: &str, size: Option<u32>) -> Result<Board> {
    let mut tokens = Tokens::of(text);
    let (mut n, mut blocks) = (None, None);
    while !tokens.rest.is_empty() {
        tokens.expect(&["letting"])?;
        let name = tokens.expect(&["n", "blocks"])?;
        let line = tokens.line;
        tokens.expect(&["=", "be"])?;
        let is_repeat = match name {
            "n" => n.replace((line, agree(line, tokens.number()? as usize, size)?)).is_some(),
            _ => blocks.replace(tokens.pairs()?).is_some(),
        };
        if is_repeat {
            return Err(at_line(line, format!("{name} is given twice")));
        }
    }
    let (Some((line, n)), Some(blocks)) = (n, blocks) else {
        return Err(at_line(
            tokens.line,
            "expected both `letting n = 8` and `letting blocks = [[1,1], ...]`",
        ));
    };
    let square = |(line, [row, column]): (usize, [u32; 2])| match (1..=n).contains(&row)
        && (1..=n).contains(&column)
    {
        true => Ok(Square::new(row - 1, column - 1)),
        false => Err(at_line(
            line,
            format!("[{row},{column}] is off the board, whose rows and columns run from 1 to {n}"),
        )),
    };
    let blocked = blocks.into_iter().map(square).collect::<Result<Vec<_>>>()?;
    Board::constrained(n, [], blocked).map_err(|cause| at_line(line, cause))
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
            while let Some(first) = text.chars().next().filter(|_| !text.starts_with("language ")) {
                let word = text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len());
                let (token, after) = text.split_at(word.max(first.len_utf8()));
                rest.push((line, token));
                text = after.trim_start_matches(is_padding);
            }
        }
        rest.reverse();
        Self { rest, line: 1 }
    }

    fn next(&mut self) -> Option<&'a str> {
        let token;
        (self.line, token) = self.rest.pop()?;
        Some(token)
    }

    fn unexpected(&self, token: Option<&str>, wanted: &str) -> Error {
        let found = token.map_or("the end of the file".to_owned(), |token| {
            format!("{:?}", String::from_iter(token.chars().take(20)))
        });
        at_line(self.line, format!("expected {wanted}, but found {found}"))
    }

    fn expect(&mut self, choices: &[&str]) -> Result<&'a str> {
        let token = self.next();
        token
            .filter(|token| choices.contains(token))
            .ok_or_else(|| self.unexpected(token, &format!("`{}`", choices.join("` or `"))))
    }

    fn number(&mut self) -> Result<u32> {
        let token = self.next();
        token
            .and_then(|token| token.parse().ok())
            .ok_or_else(|| self.unexpected(token, "a small whole number"))
    }

    /// A list of pairs, each with its line. A comma may follow the last.
    fn pairs(&mut self) -> Result<Vec<(usize, [u32; 2])>> {
        let mut pairs = Vec::new();
        self.expect(&["["])?;
        while self.expect(&["[", "]"])? == "[" {
            let (row, _, column) = (self.number()?, self.expect(&[","])?, self.number()?);
            pairs.push((self.line, [row, column]));
            self.expect(&["]"])?;
            if self.expect(&[",", "]"])? == "]" {
                break;
            }
        }
        Ok(pairs)
    }
}
