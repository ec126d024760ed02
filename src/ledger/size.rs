//! The disk space that a job will take.

use super::write::LINE_UNITS;
use crate::engine::layout::{Layout, Strip};
use crate::engine::units::UnitSet;

/// About how large the ledgers of a job get, given its count and the real time of a modelled
/// second.
pub(crate) fn expected_bytes(
    layout: &Layout,
    todo: &UnitSet,
    count: f64,
    pace: f64,
    threads: usize,
) -> u64 {
    /// A record without its counts, and a share of a `wall` line.
    const LINE_BYTES: f64 = 36.0;
    const HEAD_BYTES: f64 = 300.0;
    let lines = |strip: &Strip| {
        let in_row = strip.grain.saved_together(pace * strip.unit_cost, threads);
        let in_row = in_row.clamp(1.0, LINE_UNITS as f64);
        todo.within(strip.units.clone())
            .map(|units| ((units.end - units.start) as f64 / in_row).ceil())
            .sum::<f64>()
    };
    let units = todo.len() as f64;
    let lines = layout.strips.iter().map(lines).sum::<f64>();
    (HEAD_BYTES + lines * LINE_BYTES + units * ((count / units).log10() + 1.0).max(2.0)) as u64
}
