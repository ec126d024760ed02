//! Whole units of the sizes that people announce. Each count was confirmed once by the audit's
//! recount. `cargo test -- --ignored` runs the slow ones, and `NQUEENS_SIZE` or `NQUEENS_FILLER`
//! picks some.

use super::*;
use crate::color_split::pinned::{NARROW, Pins};

/// From anywhere.
const WIDE: &Pins = &[
    (23, &[(273015, 42518320)]),
    (24, &[(257235, 513172032), (493614, 1213782656)]),
    (25, &[(1023202, 32879752), (1963442, 23072644)]),
    (26, &[(974890, 82014884), (1870736, 22031354232)]),
    (27, &[(3826999, 115568885868), (7343701, 20687048108)]),
    (28, &[(3742757, 329423591896), (7182047, 680964616152)]),
    (29, &[(14680715, 305228037504), (28171103, 1251127356808)]),
    (30, &[(14406456, 1599023519716)]),
];

/// Holds fillers to the first `len` units of each wanted size. The popcount filler runs with every
/// kernel from `slowest` on, since each has a form of its own.
fn check(
    pins: &Pins,
    len: usize,
    slowest: usize,
    fillers: &[Filler],
    is_wanted: impl Fn(u32) -> bool,
) {
    for &(n, units) in pins.iter().filter(|&&(n, _)| is_wanted(n)) {
        let kernels = &kernels()[slowest.min(kernels().len() - 1)..];
        for (i, &isa) in kernels.iter().rev().enumerate() {
            let plan = term(&Board::new(n).unwrap(), isa);
            for &filler in fillers.iter().filter(|&&filler| i == 0 || filler == Filler::Popcount) {
                for &(unit, count) in units.iter().take(len) {
                    // With the next unit, the search fills a pair of tables, and a lane stores one.
                    let two = std::iter::once(unit..plan.layout.units().min(unit + 2)).collect();
                    let plan = plan.fitted(room(&two, 2, 8 << 30), Some(filler));
                    assert_eq!(
                        run_counts(&plan, &two, 2)[0],
                        count,
                        "{n}, {unit}, {filler}, {isa:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn every_filler_gives_the_quick_units() {
    check(NARROW, usize::MAX, 0, Filler::ALL, |n| n <= 22);
    check(NARROW, usize::MAX, 1, Filler::ALL, |n| (23..=24).contains(&n));
    check(NARROW, 1, 1, Filler::ALL, |n| [25, 26, 28, 30].contains(&n));
}

#[test]
#[ignore = "takes a minute or two"]
fn the_popcount_filler_gives_a_unit_of_the_largest_sizes() {
    check(NARROW, 1, 1, &[Filler::Popcount], |n| n >= 29);
}

#[test]
#[ignore = "takes from seconds to many minutes for each size"]
fn every_filler_gives_all_units() {
    let size = std::env::var("NQUEENS_SIZE").ok().map(|size| size.parse::<u32>().unwrap());
    let fillers = match std::env::var("NQUEENS_FILLER") {
        Ok(name) => vec![name.parse().unwrap()],
        Err(_) => Filler::ALL.to_vec(),
    };
    for pins in [NARROW, WIDE] {
        check(pins, usize::MAX, 1, &fillers, |n| size.is_none_or(|size| size == n));
    }
}
