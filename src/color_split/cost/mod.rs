//! Expected time and memory, and samples for estimates. They choose how a table is filled and when,
//! so no count depends on them.

pub(crate) mod memory;
pub(crate) mod model;
pub(crate) mod sample;
