//! Whether a board is a solution.

use super::boards::{Form, Listed};

/// By direction and line: the queen that stands on it.
#[derive(Default)]
pub struct Lines(Vec<Option<(i64, i64)>>);

impl Lines {
    /// What keeps this from being a solution, if anything does.
    pub fn fault(
        &mut self,
        &Listed { form, size, base, ref queens, .. }: &Listed,
    ) -> Option<String> {
        let n = size as i64;
        self.0.clear();
        self.0.resize(8 * size, None);
        for &(row, column) in queens {
            if !(0..n).contains(&column) || !(0..n).contains(&row) {
                let (what, at) =
                    if (0..n).contains(&row) { ("column", column) } else { ("row", row) };
                return Some(match form {
                    Form::Squares => {
                        format!("{} is off the {n} by {n} board", name(n, (row, column)))
                    }
                    _ => format!(
                        "{what} {} is off the board, whose {what}s run from {base} to {}",
                        at.saturating_add(base),
                        n - 1 + base
                    ),
                });
            }
            let lines = [
                (row, "row"),
                (column, "column"),
                (row + column, "diagonal"),
                (n + row - column, "diagonal"),
            ];
            for (direction, (line, what)) in lines.into_iter().enumerate() {
                if let Some(other) = self.0[4 * line as usize + direction].replace((row, column)) {
                    let (first, second) = (name(n, other), name(n, (row, column)));
                    let rows = format!("rows {} and {}", other.0 + base, row + base);
                    return Some(format!(
                        "the queens on {first} and {second} ({rows}) attack each other along a {what}"
                    ));
                }
            }
        }
        (queens.len() != size).then(|| format!("{} queens on a board of size {n}", queens.len()))
    }
}

/// The chess name of a square.
fn name(n: i64, (row, column): (i64, i64)) -> String {
    let rests = std::iter::successors(Some(column), |&rest| (rest >= 26).then_some(rest / 26 - 1));
    let letters: Vec<char> = rests.map(|rest| char::from(b'a' + (rest % 26) as u8)).collect();
    format!("{}{}", letters.iter().rev().collect::<String>(), n - row)
}
