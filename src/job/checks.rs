//! What every total must satisfy. `docs/trust.md` says how little that proves.

use super::published::{ALL, HALF_TURN, QUARTER_TURN, UNCONFIRMED_29, published_count};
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
    let (n, published) = (board.size() as usize, published_count(board.size()));
    let last = ALL.len() - 1;
    let [least, most] = GROWTH
        .map(|growth| (last + 1..=n).fold(ALL[last] as f64, |count, n| count * growth * n as f64));
    // Whether each rule holds, and how to say that it does, and that it does not.
    let mut rules = Vec::new();
    if let Some(published) = published
        && !board.is_constrained()
    {
        let fault = format!("the published value is {published}");
        rules.push((total == published, "equals the published value".into(), fault));
    }
    let orders = (1..=n as u128).fold(1, u128::saturating_mul);
    let fault = format!("no board of that size has more than {n}! solutions");
    rules.push((total <= orders, format!("is at most {n}!"), fault));
    if board.is_constrained() {
        let most = published.unwrap_or(most as u128);
        let fault = format!("the empty board has at most {most}");
        rules.push((total <= most, "is at most the count of the empty board".into(), fault));
    } else if n >= 2 {
        let (half, quarter) = (HALF_TURN[n], QUARTER_TURN[n]);
        let rule = format!("Q + H + 2T = 0 (mod 8), with H = {half} and T = {quarter}");
        let holds = (total + half + 2 * quarter).is_multiple_of(8);
        rules.push((holds, format!("satisfies {rule}"), format!("symmetry requires {rule}")));
        if published.is_none() {
            let band = format!("between {least:.2e} and {most:.2e}");
            let finding = format!("lies {band}, as the known terms suggest");
            let holds = (least..=most).contains(&(total as f64));
            rules.push((holds, finding, format!("the known terms put it {band}")));
        }
    }
    let rules = rules.into_iter().map(|rule| require(board.size(), total, rule));
    let mut checks = rules.collect::<Result<Vec<_>>>()?;
    if n == 29 && !board.is_constrained() {
        let (outcome, verb) = match total {
            UNCONFIRMED_29 => (CheckOutcome::Confirms, "agrees with"),
            _ => (CheckOutcome::Disputes, "differs from"),
        };
        let finding = format!(
            "is {total}, which {verb} the {UNCONFIRMED_29} that pnqueens alone has computed"
        );
        checks.push(Check { finding, outcome });
    }
    Ok((total, checks))
}

/// Compares a count with its published value, if it has one. `what` says which solutions it counts.
pub(crate) fn against(
    published: Option<u128>,
    n: u32,
    what: &str,
    count: u128,
) -> Result<Option<Check>> {
    let Some(published) = published else { return Ok(None) };
    let fault = format!("the published value for {what} is {published}");
    require(n, count, (published == count, format!("has the published number of {what}"), fault))
        .map(Some)
}

fn require(n: u32, count: u128, (holds, finding, fault): (bool, String, String)) -> Result<Check> {
    if !holds {
        return Err(Error::Mismatch(format!(
            "mismatch: the count for n = {n} came to {count}, but {fault}"
        )));
    }
    Ok(Check { finding, outcome: CheckOutcome::Passed })
}
