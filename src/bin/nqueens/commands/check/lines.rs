//! The input as lines of text, in bounded memory.

use std::io::{BufRead, BufReader, Read};

use nqueens::internal::decoded;

/// A line longer than this comes in parts, each of which ends with a closing bracket.
const LONG: usize = 1 << 16;
/// No part is longer than this, which holds a solution of a million rows.
pub const LONGEST: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Newline,
    /// The line goes on in the next part.
    Part,
    /// The input ends without a newline.
    Input,
}

/// Says on which line reading failed, unless the cause begins by naming a line.
pub fn at_line(number: u64, cause: String) -> String {
    if cause.starts_with("line ") { cause } else { format!("line {number}: {cause}") }
}

/// Calls `visit` with each line's number, text and end. An error comes back with the line's number.
pub fn each(
    file: impl Read,
    mut visit: impl FnMut(u64, &str, End) -> Result<(), String>,
) -> Result<(), String> {
    let mut file = BufReader::with_capacity(LONG, decoded(file));
    let mut number = 1;
    let mut text = Vec::new();
    let mut follows_return = false;
    loop {
        let bytes = file.fill_buf().map_err(|cause| cause.to_string())?;
        if std::mem::take(&mut follows_return) && bytes.starts_with(b"\n") {
            file.consume(1);
            continue;
        }
        let is_long = text.len() >= LONG;
        let found = bytes.iter().position(|&byte| {
            matches!(byte, b'\n' | b'\r') || is_long && matches!(byte, b']' | b')')
        });
        let len = found.map_or(bytes.len(), |at| at + 1);
        text.extend(&bytes[..len]);
        file.consume(len);
        let end = match text.last() {
            _ if text.len() > LONGEST => {
                return Err(format!(
                    "line {number}: this is no list of solutions: it is over 16 MiB long"
                ));
            }
            None => return Ok(()),
            _ if len == 0 => End::Input,
            _ if found.is_none() => continue,
            Some(b']' | b')') => End::Part,
            Some(_) => {
                follows_return = text.pop() == Some(b'\r');
                End::Newline
            }
        };
        visit(number, &String::from_utf8_lossy(&text), end)
            .map_err(|cause| at_line(number, cause))?;
        number += u64::from(end == End::Newline);
        text.clear();
    }
}
