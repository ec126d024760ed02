//! What every total must satisfy. `docs/long-runs.md` says how little that proves.

use super::published::{ALL, HALF_TURN, QUARTER_TURN, UNCONFIRMED_29};
use crate::board::Board;
use crate::error::{Error, Result};

/// Room for Q(n) / (n Q(n - 1)), which lies between 0.388 and 0.392 for n = 22 to 29.
const GROWTH: [f64; 2] = [0.36, 0.42];

/// A check that a total has been through. One that proves a total wrong is an [`Error::Mismatch`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Check {
    /// What was found, as a phrase such as "equals the published value".
    pub finding: String,
    /// How to take it.
    pub outcome: CheckOutcome,
}

/// How a [`Check`] came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CheckOutcome {
    /// As it must.
    Passed,
    /// The total confirms a value that had been computed only once.
    Confirms,
    /// The total differs from a value that has been computed only once. Either may be wrong.
    Disputes,
}

/// The sum of all units as a number of solutions, and the checks that it passed.
pub(crate) fn total(board: &Board, sum: i128) -> Result<(u128, Vec<Check>)> {
    let total = u128::try_from(sum)
        .map_err(|_| Error::Mismatch(format!("the units add up to {sum}, which is no count")))?;
    let (n, mut checks) = (board.size() as usize, Vec::new());
    let mut require = |holds: bool, finding: String, fault: String| {
        checks.push(Check { finding, outcome: CheckOutcome::Passed });
        if holds { Ok(()) } else { Err(mismatch(n, total, &fault)) }
    };
    let published = ALL.get(n).copied();
    if let Some(published) = published.filter(|_| !board.is_constrained()) {
        require(
            total == published,
            "equals the published value".into(),
            format!("the published value is {published}"),
        )?;
    }
    let orders = (1..=n as u128).fold(1, u128::saturating_mul);
    require(
        total <= orders,
        format!("is at most {n}!"),
        format!("no board of that size has more than {n}! solutions"),
    )?;

    let last = ALL.len() - 1;
    let [least, most] = GROWTH
        .map(|growth| (last + 1..=n).fold(ALL[last] as f64, |count, n| count * growth * n as f64));
    if board.is_constrained() {
        let most = published.unwrap_or(most as u128);
        require(
            total <= most,
            "is at most the count of the empty board".into(),
            format!("the empty board has at most {most}"),
        )?;
    } else if n >= 2 {
        let (half, quarter) = (HALF_TURN[n], QUARTER_TURN[n]);
        let rule = format!("Q + H + 2T = 0 (mod 8), with H = {half} and T = {quarter}");
        require(
            (total + half + 2 * quarter).is_multiple_of(8),
            format!("satisfies {rule}"),
            format!("symmetry requires {rule}"),
        )?;
        if published.is_none() {
            let band = format!("between {least:.2e} and {most:.2e}");
            let is_in_band = (least..=most).contains(&(total as f64));
            require(
                is_in_band,
                format!("lies {band}, as the known terms suggest"),
                format!("the known terms put it {band}"),
            )?;
        }
    }
    if n == 29 && !board.is_constrained() {
        let (outcome, verb) = match total {
            UNCONFIRMED_29 => (CheckOutcome::Confirms, "agrees with"),
            _ => (CheckOutcome::Disputes, "differs from"),
        };
        checks.push(Check {
            finding: format!(
                "is {total}, which {verb} the {UNCONFIRMED_29} that pnqueens alone has computed"
            ),
            outcome,
        });
    }
    Ok((total, checks))
}

/// Compares a count with its published value, if it has one. `what` says which solutions it counts.
pub(crate) fn against(
    published: Option<u128>,
    n: u32,
    (what, count): (&str, u128),
) -> Result<Option<Check>> {
    match published {
        Some(published) if published != count => Err(mismatch(
            n as usize,
            count,
            &format!("the published value for {what} is {published}"),
        )),
        Some(_) => Ok(Some(Check {
            finding: format!("has the published number of {what}"),
            outcome: CheckOutcome::Passed,
        })),
        None => Ok(None),
    }
}

fn mismatch(n: usize, count: u128, fault: &str) -> Error {
    Error::Mismatch(format!("mismatch: the count for n = {n} came to {count}, but {fault}"))
}
