//! What a count would take, without finishing one: estimates from samples, and projections.
//! Also the sample that an audit takes.

pub(crate) mod draw;
pub(crate) mod estimate;
pub(crate) mod replay;
#[cfg(test)]
mod tests;
