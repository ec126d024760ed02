//! Results go to stdout; progress and notes go to stderr, whose failures are ignored.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::sync::Once;
use std::time::{SystemTime, UNIX_EPOCH};

use itertools::Itertools;
use nqueens::internal::GPU_IS_IDLE;
use nqueens::{CheckOutcome, Count};

use crate::failure::{Failure, Fallible};

pub fn print(line: impl Display) -> Fallible {
    let mut stdout = io::stdout().lock();
    writeln!(stdout, "{line}").and_then(|()| stdout.flush()).map_err(Failure::on_stdout)
}

/// All of stderr goes through here, so users' text in a message is always one line of plain text.
pub fn note(line: &str) {
    let _ = io::stderr().write_all(format!("{}\n", escaped(line)).as_bytes());
}

pub fn warn(warning: &str) {
    static IS_TOLD: Once = Once::new();
    // A batch may have thousands of boards that a GPU does not help with.
    if warning == GPU_IS_IDLE {
        IS_TOLD.call_once(|| note(&format!("note: {warning}")));
    } else {
        note(&format!("warning: {warning}"));
    }
}

/// Says why something failed, and returns the exit code for it.
pub fn report(failure: &Failure) -> u8 {
    let (code, message) = failure.explain();
    if let Some(message) = message {
        note(&message);
    }
    code
}

/// Passes on what the checks of a total have to say.
pub fn note_checks(count: &Count) {
    for check in &count.checks {
        match check.outcome {
            CheckOutcome::Passed => {}
            CheckOutcome::Confirms => note(&format!("note: the total {}", check.finding)),
            _ => warn(&format!("the total {}", check.finding)),
        }
    }
}

/// On one line.
pub fn escaped(text: &str) -> String {
    if !text.contains(char::is_control) {
        return text.to_owned();
    }
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().collect() } else { c.to_string() })
        .collect()
}

/// As in ` (popcount 93%, search 7%)`, or nothing.
pub fn fillers(fillers: &[(&str, f64)]) -> String {
    let shown = fillers.iter().filter(|(_, share)| *share >= 0.005);
    let each = shown.map(|(name, share)| format!("{name} {:.0}%", 100.0 * share));
    if fillers.is_empty() { String::new() } else { format!(" ({})", each.format(", ")) }
}

/// A number with its noun.
pub fn counted(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// The first few of some names, and how many more there are.
pub fn some_of(names: impl IntoIterator<Item: Display>, most: usize, joint: &str) -> String {
    let mut names = names.into_iter();
    let first = names.by_ref().take(most).join(joint);
    let more = names.count();
    if more > 0 { format!("{first}{joint}and {more} more") } else { first }
}

/// A time to two or three figures, in the unit that suits it.
pub fn brief(seconds: f64) -> String {
    let units = [(365.25 * 86400.0, "years"), (86400.0, "days"), (3600.0, "h"), (60.0, "min")];
    match units.into_iter().find(|&(length, _)| seconds >= 2.0 * length) {
        Some((length, unit)) if seconds >= 1e6 * length => {
            format!("{:.1e} {unit}", seconds / length)
        }
        Some((length, unit)) => format!("{:.1} {unit}", seconds / length),
        None if seconds < 1.0 => format!("{:.0} ms", 1000.0 * seconds),
        None => format!("{seconds:.1} s"),
    }
}

/// As in `2026-12-25T08:00:00Z`, for the years that can be written so.
pub fn timestamp(time: SystemTime) -> Option<String> {
    let mut text = String::new();
    (time >= UNIX_EPOCH && write!(text, "{}", humantime::format_rfc3339_seconds(time)).is_ok())
        .then_some(text)
}

/// A share, rounded down so that only the whole reads 100%. A small one gets two figures, so that
/// it can be seen to grow.
pub fn percent(share: f64) -> String {
    let percent = 100.0 * share;
    let decimals =
        if percent > 0.0 { (1.0 - percent.log10().floor()).clamp(1.0, 8.0) } else { 1.0 };
    let scale = 10_f64.powf(decimals);
    format!("{:.*}%", decimals as usize, (scale * percent).floor() / scale)
}

/// Values, each with its name.
pub type Row = Vec<(&'static str, String)>;

/// A line for each value.
pub fn page(values: &Row) -> String {
    aligned(Vec::from_iter(values.iter().map(|(name, value)| vec![*name, value])), 2)
}

/// A line for each row, under the names of the longest.
pub fn table(rows: impl IntoIterator<Item = Row>, left: usize) -> String {
    let rows = Vec::from_iter(rows);
    let longest = rows.iter().max_by_key(|row| row.len());
    let names = longest.map(|row| row.iter().map(|(name, _)| *name).collect());
    let rows = rows.iter().map(|row| row.iter().map(|(_, value)| &**value).collect());
    aligned(names.into_iter().chain(rows).collect(), left)
}

/// The first `left` columns are aligned left, and the others right.
fn aligned(lines: Vec<Vec<&str>>, left: usize) -> String {
    let width = |i: usize| lines.iter().filter_map(|line| Some(line.get(i)?.chars().count())).max();
    let widths = Vec::from_iter((0..).map_while(width));
    let pad = |(column, cell): (usize, &&str)| match widths[column] {
        width if column < left => format!("{cell:<width$}"),
        width => format!("{cell:>width$}"),
    };
    let line = |line: &Vec<&str>| line.iter().enumerate().map(pad).join("  ").trim_end().to_owned();
    lines.iter().map(line).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_share_can_be_seen_to_grow_and_only_the_whole_is_100() {
        let shown = [0.0, 0.000_001_25, 0.000_875, 0.125, 0.999_99, 1.0].map(percent);
        assert_eq!(shown, ["0.0%", "0.00012%", "0.087%", "12.5%", "99.9%", "100.0%"]);
    }
}
