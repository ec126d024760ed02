//! Squares and their chess names.

use crate::error::{Error, Result};

/// A square of a board. Row 0 is the top row and column 0 the leftmost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Square {
    /// Counted from the top.
    pub row: u32,
    /// Counted from the left.
    pub column: u32,
}

impl Square {
    /// The square in that row and column.
    pub fn new(row: u32, column: u32) -> Self {
        Self { row, column }
    }

    /// Reads a chess name such as `b4` on a board of size `n`. The top row is rank `n`, and the
    /// files after `z` are `aa`, `ab` and so on.
    pub fn from_name(name: &str, n: u32) -> Result<Self> {
        let (file, rank) = name.split_at(name.bytes().take_while(u8::is_ascii_alphabetic).count());
        if file.is_empty() || rank.is_empty() || !rank.bytes().all(|b| b.is_ascii_digit()) {
            return Err(Error::invalid(format!("'{name}' is not a square; write one as in b4")));
        }
        let file = file.bytes().fold(0_u32, |file, letter| {
            file.saturating_mul(26)
                .saturating_add(u32::from(letter.to_ascii_lowercase() - b'a') + 1)
        });
        match rank.parse() {
            Ok(rank @ 1..) if rank <= n && file <= n => Ok(Self::new(n - rank, file - 1)),
            _ => Err(Error::invalid(format!("square {name} is off the {n} by {n} board"))),
        }
    }

    /// Reads one name, or a line of squares along a row, a column or a diagonal, such as `a1-h8`.
    pub fn from_line(text: &str, n: u32) -> Result<Vec<Self>> {
        let ends = text.split_once('-').filter(|(a, b)| !a.is_empty() && !b.is_empty());
        let (first, last) = ends.unwrap_or((text, text));
        let (first, last) = (Self::from_name(first, n)?, Self::from_name(last, n)?);
        if first != last && !first.attacks(last) {
            return Err(Error::invalid(format!(
                "{text} is not along a row, a column or a diagonal"
            )));
        }
        let toward =
            |from: u32, to: u32, steps| if to < from { from - steps } else { to.min(from + steps) };
        let steps = first.row.abs_diff(last.row).max(first.column.abs_diff(last.column));
        let at =
            |i| Self::new(toward(first.row, last.row, i), toward(first.column, last.column, i));
        Ok((0..=steps).map(at).collect())
    }

    /// The chess name of this square on a board of size `n`.
    pub fn name(self, n: u32) -> String {
        let mut name = (i64::from(n) - i64::from(self.row)).to_string();
        let mut file = Some(self.column);
        while let Some(rest) = file {
            name.insert(0, char::from(b'a' + (rest % 26) as u8));
            file = (rest / 26).checked_sub(1);
        }
        name
    }

    /// Whether two different squares share a row, a column or a diagonal.
    pub fn attacks(self, other: Self) -> bool {
        let (down, across) = (self.row.abs_diff(other.row), self.column.abs_diff(other.column));
        self != other && (down == 0 || across == 0 || down == across)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_follow_chess() {
        for (name, n, row, column) in [
            ("b4", 4, 0, 1),
            ("a1", 8, 7, 0),
            ("z1", 32, 31, 25),
            ("aa32", 32, 0, 26),
            ("af2", 32, 30, 31),
        ] {
            assert_eq!(Square::from_name(name, n).unwrap(), Square::new(row, column));
            assert_eq!(Square::from_name(&name.to_uppercase(), n).unwrap().name(n), name);
        }
    }

    #[test]
    fn lines_run_either_way() {
        let names = |text| {
            Square::from_line(text, 8)
                .map(|line| Vec::from_iter(line.iter().map(|square| square.name(8))).join(" "))
        };
        for (text, line) in [
            ("c3", "c3"),
            ("a1-c3", "a1 b2 c3"),
            ("c1-a3", "c1 b2 a3"),
            ("h8-h7", "h8 h7"),
            ("b2-a2", "b2 a2"),
        ] {
            assert_eq!(names(text).unwrap(), line);
        }
        assert!(
            ["a1-b3", "a1-", "-a1", "a1-i9", "a1-b2-c3"]
                .into_iter()
                .all(|text| names(text).is_err())
        );
    }

    #[test]
    fn bad_names_are_errors() {
        for name in
            ["", "b", "4", "4b", "b0", "b9", "i1", "b+4", "é4", "zzzzzzzzzzzz1", "a99999999999"]
        {
            assert!(Square::from_name(name, 8).is_err(), "{name}");
        }
    }
}
