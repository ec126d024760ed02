//! The text of a solution.

use super::square::Square;
use crate::names::named;

/// A way to write solutions. All show the same picture, from the top row down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Lines of `.` and `Q`, with a blank line between boards.
    #[default]
    Grid,
    /// The whole list on one line: `[[".Q..","...Q","Q...","..Q."],...]`.
    Leetcode,
    /// A JSON array of columns per line: `[1,3,0,2]`.
    Jsonl,
    /// `1 3 0 2`.
    Columns,
    /// `b4 d3 a2 c1`.
    Algebraic,
    /// `1,3,0,2`, with no header.
    Csv,
}

named!(Format, "format": Grid "grid", Leetcode "leetcode", Jsonl "jsonl", Columns "columns", Algebraic "algebraic", Csv "csv");

/// A piece is copied as a fixed number of bytes, which takes a few instructions: as `SHORT` if all
/// pieces fit in that, and otherwise as `LONG`.
const SHORT: usize = 48;
const LONG: usize = 80;

/// A format for one board size, with the text of every queen prepared.
///
/// A solution uses each row and column once, so all records have the same length.
pub(crate) struct Notation {
    /// Goes before the first solution, in place of its separator.
    pub opening: &'static str,
    /// Starts every record.
    pub separator: &'static str,
    pub closing: &'static str,
    /// By row and column: the padded text and its length.
    pieces: Vec<[([u8; LONG], u8); 64]>,
    /// The record of a board with no rows.
    empty: Vec<u8>,
    /// The bytes in a record.
    pub len: usize,
}

impl Notation {
    pub fn new(format: Format, n: u32, one_based: bool) -> Self {
        let picture =
            |column| String::from_iter((0..n).map(|c| if c == column { 'Q' } else { '.' }));
        let (solutions, queens) = match format {
            Format::Grid => (["", "\n", ""], [""; 3]),
            Format::Leetcode => (["[", ",", "]\n"], ["[", ",", "]"]),
            Format::Jsonl => ([""; 3], ["[", ",", "]\n"]),
            Format::Columns | Format::Algebraic => ([""; 3], ["", " ", "\n"]),
            Format::Csv => ([""; 3], ["", ",", "\n"]),
        };
        Self::build(n, solutions, queens, |queen| match format {
            Format::Grid => picture(queen.column) + "\n",
            Format::Leetcode => format!("\"{}\"", picture(queen.column)),
            Format::Jsonl | Format::Columns | Format::Csv => {
                (queen.column + u32::from(one_based)).to_string()
            }
            Format::Algebraic => queen.name(n),
        })
    }

    /// One byte per row, holding its column.
    pub fn raw(n: u32) -> Self {
        Self::build(n, [""; 3], [""; 3], |queen| char::from(queen.column as u8).into())
    }

    /// The two arrays give what comes before, between and after solutions, and likewise queens.
    fn build(
        n: u32,
        [opening, separator, closing]: [&'static str; 3],
        [before, between, after]: [&str; 3],
        queen: impl Fn(Square) -> String,
    ) -> Self {
        let mut pieces = bytemuck::zeroed_vec::<[([u8; LONG], u8); 64]>(n as usize);
        for (row, column) in itertools::iproduct!(0..n, 0..n) {
            let start = if row == 0 { [separator, before] } else { [between, ""] };
            let end = if row + 1 == n { after } else { "" };
            let (text, len) = &mut pieces[row as usize][column as usize];
            for part in [start[0], start[1], &queen(Square::new(row, column)), end] {
                text[usize::from(*len)..][..part.len()].copy_from_slice(part.as_bytes());
                *len += part.len() as u8;
            }
        }
        let empty =
            if n == 0 { [separator, before, after].concat().into_bytes() } else { Vec::new() };
        let len = empty.len()
            + pieces.iter().enumerate().map(|(i, row)| usize::from(row[i].1)).sum::<usize>();
        Self { opening, separator, closing, pieces, empty, len }
    }

    #[inline]
    pub fn append(&self, columns: &[u8], out: &mut Vec<u8>) {
        if columns.is_empty() {
            return out.extend(&self.empty);
        }
        match self.pieces.len() {
            ..=32 => self.copy_pieces::<SHORT>(columns, out),
            _ => self.copy_pieces::<LONG>(columns, out),
        }
    }

    #[inline]
    fn copy_pieces<const PIECE: usize>(&self, columns: &[u8], out: &mut Vec<u8>) {
        let mut end = out.len();
        out.resize(end + self.len + PIECE, 0);
        for (pieces, &column) in self.pieces.iter().zip(columns) {
            let (text, len) = &pieces[usize::from(column) % 64];
            out[end..][..PIECE].copy_from_slice(&text[..PIECE]);
            end += usize::from(*len);
        }
        out.truncate(end);
    }
}
