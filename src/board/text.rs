//! What the text of a grid means: its encoding, symbols, separators and frame.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

pub const SYMBOLS: &str = "Q for a queen, . - _ for open and X # * for blocked";
pub const HAS_NUL: &str = "there is a NUL byte; if the file is UTF-16, save it as UTF-8";
const BARS: [char; 4] = ['|', '│', '┃', '║'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Queen,
    Blocked,
    Open,
    /// Nothing between two delimiters.
    Empty,
}

impl Cell {
    pub fn from_symbol(symbol: char) -> Option<Self> {
        match symbol {
            'Q' | 'q' | '♛' | '♕' => Some(Self::Queen),
            'X' | 'x' | '#' | '*' => Some(Self::Blocked),
            '.' | '-' | '_' => Some(Self::Open),
            _ => None,
        }
    }
}

/// The bytes of a file in UTF-8, or in UTF-16 with a byte-order mark, as UTF-8 without one.
pub fn decoded(file: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().strip_bom(true).build(file)
}

/// Blanks, quotes, and the invisible marks that editors leave.
pub fn is_padding(c: char) -> bool {
    c.is_whitespace()
        || matches!(c, '"' | '\'' | '\u{feff}' | '\u{200b}' | '\u{1a}' | '\u{fe0e}' | '\u{fe0f}')
}

pub fn is_delimiter(c: char) -> bool {
    matches!(c, ',' | ';' | '\t') || BARS.contains(&c)
}

/// Whether a line only draws a frame, as `+---+---+` and `|---|---|` do. A line of dashes alone
/// could be a row, and is left to the caller.
pub fn is_frame(line: &str) -> bool {
    let is_drawing = |c: char| matches!(c, '+' | '=' | '─'..='╿') && !BARS.contains(&c);
    let is_ruled =
        || line.matches(BARS).count() > 2 && line.split(BARS).any(|part| part.contains("--"));
    line.chars()
        .all(|c| is_drawing(c) || is_padding(c) || matches!(c, '-' | ':') || BARS.contains(&c))
        && (is_ruled() || line.contains(is_drawing))
}

/// Whether a row has bars on both sides, or between its cells.
pub fn has_bars(line: &str) -> bool {
    line.contains(BARS)
}

/// What stands between the delimiters of a line, with its padding, and without a frame.
pub fn fields(line: &str) -> impl Iterator<Item = &str> {
    let framed =
        line.trim_matches(is_padding).strip_prefix(BARS).and_then(|rest| rest.strip_suffix(BARS));
    let line = framed.unwrap_or(line);
    // Beside other delimiters, a tab is only padding.
    let has_others = line.contains(|c| c != '\t' && is_delimiter(c));
    line.split(move |c| is_delimiter(c) && (c != '\t' || !has_others))
}

/// Whether three different letters that are no symbols stand together.
pub fn has_word(text: &str) -> bool {
    let letters: Vec<char> = text.chars().collect();
    let is_letter = |c: &char| c.is_alphabetic() && Cell::from_symbol(*c).is_none();
    letters.windows(3).any(|w| w.iter().all(is_letter) && w[0] != w[1] && w[1] != w[2])
}

/// All of a file that is [`decoded`], with any line ends as newlines.
pub fn whole_text(file: impl Read) -> io::Result<String> {
    let mut bytes = Vec::with_capacity(1 << 10);
    decoded(io::BufReader::new(file)).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n"))
}
