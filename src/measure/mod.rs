//! What a count would take, without finishing one: estimates from samples, and projections.

pub(crate) mod estimate;
pub(crate) mod replay;
#[cfg(test)]
mod tests;
